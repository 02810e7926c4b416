"""What the label cells of each row say: one name, a list of names, or nothing."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache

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


def from_flags(columns: Sequence[Column], rows: dict[int, Row]) -> list[Label]:
    """The names of the columns that say yes. A blank is a no, unless its column spells those."""
    key, said = cache(label_key), []
    for number, cells in rows.items():
        for column, cell in zip(columns, cells, strict=True):
            if cell and key(cell) not in FLAGS:
                raise InputError(
                    f"Row {number:,} has {listed([cell])} in “{column.name}”. With one column for "
                    "each label, a cell holds 0 or 1. Correct it, or choose one label column."
                )
        said.append([FLAGS.get(key(cell)) for cell in cells])
    spelled = [i for i in range(len(columns)) if any(row[i] is False for row in said)]
    return [
        None
        if any(row[i] is None for i in spelled)
        else [column.name for column, yes in zip(columns, row, strict=True) if yes]
        for row in said
    ]


def spelled_alike(labels: Sequence[Label]) -> tuple[list[Label], list[str]]:
    """Each name in its commonest spelling, and a note if any had another."""
    names = [name for label in labels for name in names_of(label)]
    usual = usual_spellings(names)
    odd = Counter(name for name in names if usual[name] != name)
    pairs = joined([f"{listed([name])} as {listed([usual[name]])}" for name in odd], most=4)
    alike: list[Label] = [
        [usual[name] for name in label] if isinstance(label, list) else label and usual[label]
        for label in labels
    ]
    note = f"{counted(odd.total(), 'label')} had another spelling: read {pairs}."
    return alike, [note] if odd else []
