"""From a file's bytes to rows of cells, whatever the format. It is known by its content."""

import gzip
import io
import json
import re
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from viz_attn.errors import InputError
from viz_attn.files import child
from viz_attn.files.contents import blame
from viz_attn.files.decoding import NO_TABLE, decoded
from viz_attn.files.gather import BY_CONTENT, REFUSALS
from viz_attn.files.tables import delimited, json_rows
from viz_attn.files.tables.tagged import tagged
from viz_attn.settings import limit
from viz_attn.text.wording import listed, rows_that

GZIP, PARQUET, WORKBOOKS = b"\x1f\x8b", b"PAR1\x15", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
LIMITS = {"rows": ("table_rows", 1), "cells": ("table_cells", 1), "bytes": ("upload_mb", 10**6)}
ABOVE_THE_DATA = 20  # rows: a title and the header are looked for among these


@dataclass(frozen=True, eq=False)
class Grid:
    name: str
    rows: list[list[str]]  # empty ones too, so that they are numbered as in a spreadsheet
    notes: tuple[str, ...] = ()
    separator: str | None = None  # None where a text can't spill out of its cell
    keys: tuple[str, ...] | None = None  # the names of the columns, if they are outside the rows
    sheets: tuple[str, ...] = ()  # a workbook's, or JSON's splits; the one that was read first
    decoded: bool = False  # from text, so that it has an encoding


def read_grid(
    name: str, data: bytes, encoding: str | None = None, sheet: str | None = None
) -> Grid:
    if data.startswith(GZIP):
        with blame(name), gzip.open(io.BytesIO(data)) as stream:
            data = stream.read(limit("upload_mb") * 10**6 + 1)
    check_limit(name, len(data), "bytes")
    for kind in ("empty", "pointer", "page"):
        if re.match(BY_CONTENT[kind], data[:64]):
            raise InputError(f"{name} {REFUSALS[kind]}")
    if data.startswith(WORKBOOKS):
        grid = from_workbook(name, data, sheet)
    elif data.startswith(PARQUET):
        grid = from_json(name, parsed(name, "parquet", data, limit("table_rows")), None)
    else:
        text, notes = decoded(name, data, encoding)
        grid = from_text(name, text, sheet)
        grid = replace(grid, notes=(*notes, *grid.notes), decoded=True)
    if sheet and not grid.sheets:
        raise InputError(f"{name} is not a workbook, so it has no sheet {sheet!r}.")
    if sheet and sheet.casefold() != grid.sheets[0].casefold():
        raise InputError(f"{name} has no sheet {sheet!r}. Choose {listed(grid.sheets, 'or')}.")
    lone = grid.keys is None and not any(any(row[1:]) for row in grid.rows)
    if lone and (found := tagged(["".join(row) for row in grid.rows])):  # via a spreadsheet
        return replace(grid, rows=found[0], keys=found[1], separator=None)
    return grid


def from_text(name: str, text: str, sheet: str | None) -> Grid:
    text = text.lstrip("\ufeff")
    if "\r" in text:  # looking is ten times faster than replacing nothing
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if json_rows.JSON_START.match(text):
        return from_json(name, text, sheet)
    lines = text.split("\n", limit("table_cells") + 1)
    check_limit(name, ends := len(lines) - 1, "cells")
    if found := tagged(lines := lines[:-1] if text.endswith("\n") else lines):
        return Grid(name, few_enough(name, found[0]), keys=found[1])
    separator = delimited.separator_of(text)
    check_limit(name, text.count(separator) + ends, "cells")
    with delimited.long_cells():
        rows = few_enough(name, delimited.records(name, text, lines, separator))
    rows, notes = delimited.without_swallowed(rows)
    return Grid(name, rows, tuple(notes), separator)


def from_json(name: str, text: str, wanted: str | None) -> Grid:
    splits = json_rows.splits_in(few_enough(name, json_rows.values_in(name, text)) or [[]])
    named = (split for split in splits if wanted and split.casefold() == wanted.casefold())
    split = next(named, max(splits, key=lambda split: len(splits[split])))
    others = [other for other in splits if other != split]
    found, notes = few_enough(name, splits[split]), longest("split", split, others, wanted)
    keys = json_rows.keys_of(name, found)
    check_limit(name, sum(map(len, found)) if keys is None else len(keys) * len(found), "cells")
    rows = [[*map(json_rows.as_cell, row if keys is None else map(row.get, keys))] for row in found]
    halved = [i for i, row in enumerate(rows, 1) if json_rows.HALF.search("".join(row))]
    for number in halved:
        rows[number - 1] = list(map(json_rows.mended, rows[number - 1]))
    if halved:
        notes += (rows_that(halved, "had half of a character, which was replaced by “?”"),)
    names = None if keys is None else tuple(map(json_rows.mended, keys))
    return Grid(name, rows, notes, keys=names, sheets=(split, *others) if split else ())


def from_workbook(name: str, data: bytes, sheet: str | None) -> Grid:
    if data.startswith(b"PK"):
        with blame(name), zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_limit(name, sum(member.file_size for member in archive.infolist()), "bytes")
            if not re.search(r"(?m)^(xl/|content\.xml)", "\n".join(archive.namelist())):
                raise InputError(NO_TABLE.format(name) + " If a table is inside it, unpack it.")
    book = json.loads(parsed(name, "workbook", data, sheet or ""))
    check_limit(name, book["cells"], "cells")
    notes = longest("sheet", book["sheet"], book["others"], sheet)
    sheets = book["sheet"], *book["others"]
    return Grid(name, few_enough(name, book["rows"]), notes, sheets=sheets)


def parsed(name: str, module: str, data: bytes, argument: object) -> str:
    """The JSON that `read`, in a module beside this one, makes of it in a process of its own."""
    cells, reader = limit("table_cells"), f"{__package__}.{module}:read"
    seconds, room = limit("reading_seconds"), 2_000 + 80 * cells // 10**6
    failed = (
        f"{name} can't be read: it is damaged, needs a password, or has a cell far outside its "
        "table. Save it as CSV."
    )
    made = child.call(reader, data, cells, argument, seconds=seconds, megabytes=room, failed=failed)
    check_limit(name, len(made), "bytes")
    return made.decode()


def longest(kind: str, read: str, others: Sequence[str], wanted: str | None) -> tuple[str, ...]:
    note = f"Its longest {kind}, “{read}”, was read, and not {listed(others, 'or')}."
    return (note,) if others and not wanted else ()


def few_enough(name: str, rows: Iterable[Any]) -> list[Any]:
    """Stops early. The exact count is checked once the header is known."""
    most = 2 * limit("table_rows") + ABOVE_THE_DATA  # some files have an empty row after each
    kept = list(islice(rows, most + 1))
    if len(kept) > most:
        check_limit(name, len(kept), "rows")
    return kept


def check_limit(name: str, count: int, unit: str) -> None:
    setting, each = LIMITS[unit]
    if count > (most := limit(setting)) * each:
        raise InputError(
            f"{name} has more than {most:,} {'MB' if each > 1 else unit}, the limit. Give a part "
            f"of it, or raise VIZ_ATTN_MAX_{setting.upper()}."
        )
