"""What the label cells of each row say: one name, a list of names, or nothing."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import chain, compress

from viz_attn.errors import InputError
from viz_attn.files.tables.columns import FLAGS, Column
from viz_attn.files.tables.layout import Row
from viz_attn.text.labels import Label, label_key, names_of, usual_spellings
from viz_attn.text.wording import counted, joined, listed

ITEM = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s,]+""")


def from_column(cells: Sequence[str]) -> list[Label]:
    """Cells such as `["rude", "spam"]` are lists, if all of them are."""
    distinct = {cell for cell in cells if cell}
    if not all(re.fullmatch(r"""\[\s*(["'\d].*)?\]""", cell, re.DOTALL) for cell in distinct):
        return [cell or None for cell in cells]
    lists = {cell: [*map(unquoted, ITEM.findall(cell[1:-1]))] for cell in distinct}
    lengths, names = {*map(len, lists.values())}, {name for x in lists.values() for name in x}
    if len(lengths) == 1 and lengths != {1} and {*map(label_key, names)} == {"0", "1"}:
        raise InputError(
            f"The labels are rows of 0 and 1, such as {listed([min(lists)])}, which name no class. "
            "Give each label a column of its own, or write each text's classes by name."
        )
    return [lists.get(cell) for cell in cells]


def unquoted(item: str) -> str:
    """As JSON or Python writes a string."""
    try:
        return str(ast.literal_eval(item)) if item[0] in "'\"" else item
    except (SyntaxError, ValueError):
        return item


def from_flags(columns: Sequence[Column], cells: Sequence[Row], rows: list[int]) -> list[Label]:
    """The names of the columns that say yes. `cells` is (columns, rows)."""
    said = zip(*map(partial(flags_in, rows), columns, cells), strict=True)
    names = [column.name for column in columns]
    return [None if None in row else [*compress(names, row)] for row in said]


def flags_in(rows: list[int], column: Column, cells: Row) -> list[bool | None]:
    """A blank is a no, unless the column spells those out. Then it is not known."""
    meanings = {cell: FLAGS.get(label_key(cell)) for cell in dict.fromkeys(cells) if cell}
    for cell, meaning in meanings.items():
        if meaning is None:
            raise InputError(
                f"Row {rows[cells.index(cell)]:,} has {listed([cell])} in “{column.name}”. With "
                "one column for each label, a cell holds 0 or 1. Correct it, or choose one column."
            )
    blank = None if False in meanings.values() else False
    return [meanings.get(cell, blank) for cell in cells]


def spelled_alike(labels: list[Label]) -> tuple[list[Label], list[str]]:
    """Each name in its commonest spelling, and a note if any had another."""
    counts = Counter(chain.from_iterable(map(names_of, labels)))
    usual = usual_spellings(counts)
    if not (odd := Counter({name: n for name, n in counts.items() if usual[name] != name})):
        return labels, []
    pairs = joined([f"{listed([name])} as {listed([usual[name]])}" for name in odd], most=4)
    alike: list[Label] = [
        [usual[name] for name in label] if isinstance(label, list) else label and usual[label]
        for label in labels
    ]
    return alike, [f"{counted(odd.total(), 'label')} had another spelling: read {pairs}."]
