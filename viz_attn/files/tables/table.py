"""Texts and labels from a file, with an account of every row that was not taken as it stood."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from operator import not_
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

from viz_attn.errors import InputError
from viz_attn.files.tables import labelling
from viz_attn.files.tables.columns import Column, chosen, find_label, find_text
from viz_attn.files.tables.grid import check_limit, read_grid
from viz_attn.files.tables.layout import Layout, Row, find_layout, reach
from viz_attn.settings import limit
from viz_attn.text.labels import Label
from viz_attn.text.wording import counted, listed, rows_that

Choice = str | int | None
LabelChoice = Choice | Literal[False] | Sequence[str | int]
JOINED = "spilled into columns with no name, and had the text put together again"
BEYOND = "had cells beyond the last column, which were not read"


class Sheet(NamedTuple):
    """The whole file, to be given back with more columns."""

    rows: list[Row]
    header: int | None  # the row that names the columns, from 1
    names: Sequence[str]  # of the columns, for a file with no such row


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    texts: list[Any] = field(repr=False)  # strings, or pairs if there is a second column
    labels: list[Label] | None = field(repr=False)
    rows: list[int] = field(repr=False)  # each text's row in the file, as a spreadsheet counts
    text_column: str
    label_column: str | list[str] | None
    skipped: dict[str, list[int]] = field(repr=False)  # the reason → the rows
    notes: tuple[str, ...]  # all that was guessed, skipped, joined or merged, in sentences
    sheet: Sheet | None = field(default=None, repr=False)  # a shared table has none
    second_column: str | None = None

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def summary(self) -> str:
        columns = [self.label_column] if isinstance(self.label_column, str) else self.label_column
        labels = f"labels in {listed(columns)}" if columns else "no labels"
        second = f" and “{self.second_column}”" if self.second_column else ""
        count = counted(len(self), "pair" if second else "text")
        return f"{count} in “{self.text_column}”{second}, {labels}"


def read_table(
    path: str | PathLike[str],
    text_column: Choice = None,
    label_column: LabelChoice = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    unlabelled: bool = False,
    second_column: Choice = None,
) -> Table:
    """Read CSV, TSV, Excel, Parquet or JSON, gzipped or not. What is not given is found, if clear.

    A column is given by name, or by number from 1. `label_column=False` reads no labels, and a
    list reads one 0/1 column for each label. `unlabelled` keeps rows with no label, as None.
    With a `second_column`, each text is a pair.
    """
    file = Path(path)
    try:
        check_limit(file.name, file.stat().st_size, "bytes")
        data = file.read_bytes()
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}. Check the path.") from error
    layout = find_layout(read_grid(file.name, data, encoding, sheet), header)
    second = second_of(layout, second_column)
    text = text_of(layout, text_column, label_column, second)
    return take(layout, text, label_of(layout, text, label_column, second), unlabelled, second)


def second_of(layout: Layout, wanted: Choice) -> Column | None:
    return None if wanted is None else chosen(layout.grid.name, layout.columns, wanted)


def text_of(
    layout: Layout, wanted: Choice, label: LabelChoice = None, second: Column | None = None
) -> Column:
    file, columns = layout.grid.name, layout.columns
    if wanted is not None:
        return chosen(file, columns, wanted)
    taken = [*checked(named(layout, label)), second]
    return find_text(file, [column for column in columns if column not in taken] or columns)


def label_of(
    layout: Layout, text: Column, wanted: LabelChoice, second: Column | None = None
) -> Column | list[Column] | None:
    others = [column for column in layout.columns if column not in (text, second)]
    return find_label(layout.grid.name, others) if wanted is None else named(layout, wanted)


def named(layout: Layout, wanted: LabelChoice) -> Column | list[Column] | None:
    file, columns = layout.grid.name, layout.columns
    if wanted is None or wanted is False or wanted == "":
        return None
    if isinstance(wanted, str | int):
        return chosen(file, columns, wanted)
    return list(dict.fromkeys(chosen(file, columns, each) for each in wanted)) or None


def checked(label: Column | list[Column] | None) -> list[Column]:
    columns = [label] if isinstance(label, Column) else label or []
    for column in columns:
        if column.free:
            raise InputError(
                f"“{column.name}” can't be the label column: it holds free text or ids, with "
                f"{column.distinct:,} different values in {counted(column.count, 'row')} looked "
                "at. Choose a column whose values repeat."
            )
    return columns


def take(
    layout: Layout,
    text: Column,
    label: Column | list[Column] | None,
    unlabelled: bool = False,
    second: Column | None = None,
) -> Table:
    if text in (columns := checked(label)):
        raise InputError(f"“{text.name}” can't hold both the texts and the labels. Choose another.")
    if second in (text, *columns):
        raise InputError("The second texts need a column of their own. Choose another.")
    second_at = [layout.columns.index(second)] if second else []
    at, *label_at = map(layout.columns.index, [text, *columns])
    width, most, whole = len(layout.columns), limit("text_characters"), list(layout.grid.rows)
    texts, rows, kept = list[Any](), list[int](), list[Row]()
    skipped, changed = defaultdict(list, layout.skipped), defaultdict(list)
    for number in layout.numbers:
        cells = layout.row(number)
        if len(cells) > width and reach(cells) > width:
            if rejoined := layout.rejoined(number, at):
                whole[number - 1] = cells = rejoined
            if width > 1 or not rejoined:
                changed[JOINED if rejoined else BEYOND].append(number)
        written = cells[at].strip()
        other = cells[second_at[0]].strip() if second_at else ""
        if not written or (second_at and not other):
            skipped["had no text"].append(number)
        elif len(written) + len(other) + bool(other) > most:
            skipped[f"had a text of over {most:,} characters"].append(number)
        else:
            texts.append((written, other) if other else written)
            rows.append(number)
            kept.append(cells)
    said = [[cells[i].strip() for cells in kept] for i in label_at]
    labels, respelled = labelling.spelled_alike(
        labelling.from_flags(label, said, rows)
        if isinstance(label, list)
        else labelling.from_column(said[0] if said else [])
    )
    if None in labels:
        known = [name is not None for name in labels]
        (changed if unlabelled else skipped)["had no label"] = [*compress(rows, map(not_, known))]
        if not unlabelled:
            texts, rows = [*compress(texts, known)], [*compress(rows, known)]
            labels = [*compress(labels, known)]
    reasons = {reason: numbers for reason, numbers in skipped.items() if numbers}
    notes = [rows_that(numbers, what) for what, numbers in changed.items()]
    for reason, numbers in reasons.items():
        verb = "were" if numbers[1:] else "was"
        notes.append(rows_that(numbers, f"{reason}, and {verb} skipped"))
    if not texts:
        raise InputError(" ".join([f"{layout.grid.name} has no row that can be used.", *notes]))
    return Table(
        layout.grid.name,
        texts,
        labels if label else None,
        rows,
        text.name,
        label.name if isinstance(label, Column) else [column.name for column in columns] or None,
        reasons,
        (*layout.notes, *notes, *respelled),
        Sheet(whole, layout.header, [column.name for column in layout.columns]),
        second.name if second else None,
    )
