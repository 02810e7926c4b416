"""The arguments that say how to read a table, for the commands that take one."""

import argparse
import sys

from viz_attn.files.tables.table import Table, read_table

READING = ("text_column", "second_column", "encoding", "sheet", "header")  # as read_table has them


def add_arguments(parser: argparse.ArgumentParser, labels: bool = True, pairs: bool = True) -> None:
    group = parser.add_argument_group("reading the table", "Each is found by itself, when clear.")
    group.add_argument("--text-column", metavar="NAME", help="its name, or its number from 1")
    if pairs:
        group.add_argument("--second-column", metavar="NAME", help="the second texts of pairs")
    if labels:
        meaning = "the same, or '' for no labels; repeat it for one 0/1 column for each label"
        group.add_argument("--label-column", action="append", metavar="NAME", help=meaning)
    group.add_argument("--encoding", help="such as cp1251 or shift_jis")
    group.add_argument("--sheet", metavar="NAME", help="or a JSON split; by default the longest")
    group.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="whether a row names the columns"
    )


def read(path: str, options: argparse.Namespace, unlabelled: bool = False) -> Table:
    """The table. How it was read goes to standard error."""
    names, how = options.label_column, {k: v for k, v in vars(options).items() if k in READING}
    labels = names[0] if names and not names[1:] else names
    table = read_table(path, label_column=labels, unlabelled=unlabelled, **how)
    print(f"{table.name}: {table.summary}.", *table.notes, sep="\n", file=sys.stderr)
    return table
