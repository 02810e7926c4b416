"""The arguments that say how to read a table, for the commands that take one."""

import argparse
import sys

from viz_attn.files.tables.table import Table, read_table


def add_arguments(parser: argparse.ArgumentParser, labels: bool = True) -> None:
    group = parser.add_argument_group("reading the table", "Each is found by itself, when clear.")
    group.add_argument("--text-column", metavar="NAME", help="its name, or its number from 1")
    if labels:
        group.add_argument("--label-column", metavar="NAME", help="the same, or '' for no labels")
    group.add_argument("--encoding", help="such as cp1251 or shift_jis")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook; by default its longest")
    group.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether a row names the columns"
    )


def read(path: str, options: argparse.Namespace) -> Table:
    """The table. How it was read goes to standard error."""
    o = options
    table = read_table(path, o.text_column, o.label_column, o.encoding, o.sheet, o.header)
    print(f"{table.name}: {table.summary}.", *table.notes, sep="\n", file=sys.stderr)
    return table
