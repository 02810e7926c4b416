"""The arguments that give a command many texts, from a file or from standard input."""

import argparse
import io
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import cast

from viz_attn.charts.labels import printable
from viz_attn.commands import table
from viz_attn.errors import InputError
from viz_attn.files.tables.grid import check_limit, read_grid
from viz_attn.files.tables.layout import find_layout
from viz_attn.files.tables.table import second_of, take, text_of
from viz_attn.files.texts import Row, file_lines, is_table, piped_lines
from viz_attn.settings import limit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    meaning = "one text a line, or a table; with neither this nor TEXT, standard input is read"
    parser.add_argument("--file", help=meaning)
    table.add_arguments(parser, labels=False)


def read(options: argparse.Namespace, missing: str) -> Iterator[list[Row]]:
    """In batches, as they come. How they were read goes to standard error."""
    o, path = options, None if options.file in (None, "-") else Path(options.file)
    if not path and not (o.file or o.subject) and sys.stdin.isatty():
        raise InputError(missing)
    name, stdin = path.name if path else "stdin", cast(io.BufferedReader, sys.stdin.buffer)
    try:
        source = path.open("rb") if path else nullcontext(stdin)
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}. Check the path.") from error
    with source as stream:
        told = o.text_column or o.second_column or o.sheet or o.header is not None
        columns = told or is_table(name, stream.peek(64))
        if not columns and not (path and path.is_file()):
            yield from piped_lines(stream, o.encoding)
            return
        data = stream.read(limit("upload_mb") * 10**6 + 1)
    check_limit(name, len(data), "bytes")
    if columns or is_table(name, data):  # its first lines may all have one label
        layout = find_layout(read_grid(name, data, o.encoding, o.sheet), o.header)
        second = second_of(layout, o.second_column)
        found = take(layout, text_of(layout, o.text_column, None, second), None, second=second)
        rows = list(zip(found.rows, found.texts, strict=True))
        notes = [f"{name}: the texts are in “{found.text_column}”.", *found.notes]
    else:
        rows, notes = file_lines(name, data, o.encoding)
    for note in notes:
        print(printable(note), file=sys.stderr)
    yield rows
