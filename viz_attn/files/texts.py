"""Many texts from a file or a pipe: one a line, or a table's text column."""

import codecs
import json
import re
from collections.abc import Iterator
from io import BufferedIOBase

from viz_attn.errors import InputError
from viz_attn.files.decoding import binary, decoded
from viz_attn.files.tables.grid import GZIP, PARQUET, WORKBOOKS
from viz_attn.files.tables.json_rows import JSON_START
from viz_attn.files.tables.tagged import tagged
from viz_attn.settings import limit

Row = tuple[int, str]  # a text, after its line's number from 1

CHUNK = 1 << 16  # bytes
TABLE_NAMES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".ndjson", ".gz")


def is_table(name: str, start: bytes) -> bool:
    """A CSV is known only by its name: texts have commas too."""
    text = start.decode(json.detect_encoding(start), "replace")
    if name.lower().endswith(TABLE_NAMES) or start.startswith((GZIP, PARQUET, *WORKBOOKS)):
        return True
    return bool(JSON_START.match(text) or tagged(text.splitlines()))


def file_lines(name: str, data: bytes, encoding: str | None) -> tuple[list[Row], list[str]]:
    """The lines that are not blank, and a note if the encoding is a guess."""
    text, notes = decoded(name, data, encoding)
    return numbered(re.split(r"\r\n?|\n", text), 1), notes


def piped_lines(stream: BufferedIOBase, encoding: str | None) -> Iterator[list[Row]]:
    """The lines that have arrived, as they arrive, so that a slow pipe gets its answers at once."""
    chunk, rest, number, after_return = stream.read1(CHUNK), "", 1, False
    encoding = encoding or json.detect_encoding(chunk)
    try:
        decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
    except LookupError as error:
        raise InputError(f"There is no encoding {encoding!r}. Try utf-8 or cp1252.") from error
    if binary(chunk.decode(encoding, "replace")):
        raise InputError("The input is not text. Give one text a line, or a table.")
    while True:
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeError as error:
            raise not_in(encoding, f"The input after line {number - 1:,}") from error
        if text:  # a Windows line end can be cut in two
            text, after_return = text.removeprefix("\n" * after_return), text.endswith("\r")
        *lines, rest = re.split(r"\r\n?|\n", rest + text + "\n" * (not chunk))
        rows = numbered(lines, number)
        for at, (bad, line) in enumerate(rows):
            if re.search("[\udc80-\udcff]", line):
                yield rows[:at]
                raise not_in(encoding, f"Line {bad:,}")
        yield rows
        number += len(lines)
        if len(rest) > 10 * limit("text_characters"):  # a shorter one is reported, and passed over
            raise InputError(f"Line {number:,} has no end in sight. Give one text a line.")
        if not chunk:
            return
        chunk = stream.read1(CHUNK)


def numbered(lines: list[str], first: int) -> list[Row]:
    stripped = (line.lstrip("\ufeff").strip() for line in lines)
    return [(number, line) for number, line in enumerate(stripped, first) if line]


def not_in(encoding: str, where: str) -> InputError:
    return InputError(f"{where} is not {encoding} text. Name its encoding: --encoding cp1252.")
