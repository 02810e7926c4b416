"""From a file's bytes to rows of cells, whatever the format. It is known by its content."""

import gzip
import io
import json
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from viz_attn.errors import InputError
from viz_attn.files.contents import blame
from viz_attn.files.decoding import NO_TABLE, decoded
from viz_attn.files.gather import BY_CONTENT, REFUSALS
from viz_attn.files.tables.delimited import records, separator_of
from viz_attn.settings import limit
from viz_attn.text.wording import listed, rows_that

WORKBOOK = [sys.executable, "-P", str(Path(__file__).with_name("workbook.py"))]
JSON_START = re.compile(r'((```|#|//).*\n)*\s*(\[\s*)?\{\s*"')  # even if a comment spoils it
ABOVE_THE_DATA = 20  # rows: a title and the header are looked for among these


@dataclass(frozen=True, eq=False)
class Grid:
    name: str
    rows: list[list[str]]  # empty ones too, so that they are numbered as in a spreadsheet
    notes: tuple[str, ...] = ()
    separator: str = ","
    keys: tuple[str, ...] | None = None  # JSON names its columns outside the rows
    sheets: tuple[str, ...] = ()  # a workbook's, the one that was read first


def read_grid(
    name: str, data: bytes, encoding: str | None = None, sheet: str | None = None
) -> Grid:
    if data.startswith(b"\x1f\x8b"):
        with blame(name), gzip.open(io.BytesIO(data)) as stream:
            data = stream.read(limit("upload_mb") * 10**6 + 1)
    check_size(name, len(data))
    for kind in ("empty", "pointer", "page"):
        if re.match(BY_CONTENT[kind], data[:64]):
            raise InputError(f"{name} {REFUSALS[kind]}")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return from_workbook(name, data, sheet)
    if sheet:
        raise InputError(f"{name} is not a workbook, so it has no sheet {sheet!r}.")
    text, notes = decoded(name, data, encoding)
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if JSON_START.match(text):
        return from_json(name, text, notes)
    separator, stray = separator_of(text), list[int]()
    check_cells(name, text.count(separator) + text.count("\n"))
    rows = few_enough(name, records(name, text, separator, stray))
    if stray:
        notes.append(rows_that(stray, "had quotes that don't pair up, which were kept as text"))
    return Grid(name, rows, tuple(notes), separator)


def from_json(name: str, text: str, notes: list[str]) -> Grid:
    """One object a line, or a list of them."""
    keys: dict[str, None] = {}
    found = few_enough(name, objects(name, text))
    for number, record in enumerate(found, 1):
        if not isinstance(record, dict):
            raise InputError(f'Row {number:,} of {name} is not an object such as {{"text": "…"}}.')
        keys |= dict.fromkeys(record)
    check_cells(name, len(keys) * len(found))
    rows = [[as_cell(record.get(key)) for key in keys] for record in found]
    halved = [i for i, row in enumerate(rows, 1) if re.search("[\ud800-\udfff]", "".join(row))]
    for number in halved:
        rows[number - 1] = list(map(mended, rows[number - 1]))
    if halved:
        notes.append(rows_that(halved, "had half of a character, which was replaced by “?”"))
    return Grid(name, rows, tuple(notes), keys=tuple(map(mended, keys)))


def objects(name: str, text: str) -> Iterator[Any]:
    decoder, something, place = json.JSONDecoder(strict=False), re.compile(r"\S"), 0
    while start := something.search(text, place):
        try:
            value, place = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, start.start()) + 1
            raise InputError(
                f"The JSON that begins on line {line:,} of {name} is cut off or is not valid. "
                "Write one whole object on each line."
            ) from error
        yield from value if isinstance(value, list) else [value]


def as_cell(value: Any) -> str:
    if value is None or value != value:  # pandas writes a missing value as NaN
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def mended(text: str) -> str:
    return text.encode("utf-8", "replace").decode()


def from_workbook(name: str, data: bytes, sheet: str | None) -> Grid:
    if data.startswith(b"PK"):
        with blame(name), zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(name, sum(member.file_size for member in archive.infolist()))
            if not re.search(r"(?m)^(xl/|content\.xml)", "\n".join(archive.namelist())):
                raise InputError(NO_TABLE.format(name) + " If a table is inside it, unpack it.")
    try:
        program = [*WORKBOOK, str(limit("table_cells")), sheet or ""]
        run = subprocess.run(
            program, input=data, capture_output=True, timeout=limit("reading_seconds"), check=True
        )
    except subprocess.SubprocessError as error:
        raise InputError(
            f"{name} can't be read: it is damaged, needs a password, or has a cell far outside "
            "its table. Save it as CSV."
        ) from error
    book = json.loads(run.stdout)
    if sheet and sheet.casefold() != book["sheet"].casefold():
        raise InputError(f"{name} has no sheet {sheet!r}. Choose {listed(book['sheets'], 'or')}.")
    check_cells(name, book["cells"])
    others = [other for other in book["sheets"] if other != book["sheet"]]
    note = f"Its longest sheet, “{book['sheet']}”, was read, and not {listed(others, 'or')}."
    notes = (note,) if others and not sheet else ()
    return Grid(name, few_enough(name, book["rows"]), notes, sheets=(book["sheet"], *others))


def few_enough(name: str, rows: Iterable[Any]) -> list[Any]:
    """Stops early. The exact count is checked once the header is known."""
    most = 2 * limit("table_rows") + ABOVE_THE_DATA  # some files have an empty row after each
    kept = list(islice(rows, most + 1))
    if len(kept) > most:
        check_rows(name, len(kept))
    return kept


def check_rows(name: str, count: int) -> None:
    if count > (most := limit("table_rows")):
        raise past_limit(f"{name} has more than {most:,} rows", "TABLE_ROWS")


def check_cells(name: str, count: int) -> None:
    if count > (most := limit("table_cells")):
        raise past_limit(f"{name} has more than {most:,} cells", "TABLE_CELLS")


def check_size(name: str, size: int) -> None:
    if size > (most := limit("upload_mb")) * 10**6:
        raise past_limit(f"{name} holds more than {most:,} MB", "UPLOAD_MB")


def past_limit(found: str, setting: str) -> InputError:
    return InputError(f"{found}, the limit. Give a part of it, or raise VIZ_ATTN_MAX_{setting}.")
