"""Texts and labels from a file, with an account of every row that was not taken as it stood."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Literal

from viz_attn.errors import InputError
from viz_attn.files.tables.columns import Column, chosen, find_label, find_text
from viz_attn.files.tables.grid import check_size, read_grid
from viz_attn.files.tables.layout import Layout, find_layout, reach
from viz_attn.settings import limit
from viz_attn.text.labels import usual_spellings
from viz_attn.text.wording import counted, joined, listed, rows_that

Choice = str | int | None
JOINED = "spilled into columns with no name, and had the text put together again"
BEYOND = "had cells beyond the last column, which were not read"


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    texts: list[str] = field(repr=False)
    labels: list[str] | None = field(repr=False)
    rows: list[int] = field(repr=False)  # each text's row in the file, as a spreadsheet counts
    text_column: str
    label_column: str | None
    skipped: dict[str, list[int]] = field(repr=False)  # the reason → the rows
    notes: tuple[str, ...]  # all that was guessed, skipped, joined or merged, in sentences

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def summary(self) -> str:
        labels = f"labels in “{self.label_column}”" if self.label_column else "no labels"
        return f"{counted(len(self), 'text')} in “{self.text_column}”, {labels}"


def read_table(
    path: str | PathLike[str],
    text_column: Choice = None,
    label_column: Choice | Literal[False] = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
) -> Table:
    """Read CSV, TSV, Excel or JSON Lines, gzipped or not. What is not given is found, if clear.

    A column is given by name, or by number from 1. `label_column=False` reads no labels.
    """
    file = Path(path)
    try:
        check_size(file.name, file.stat().st_size)
        data = file.read_bytes()
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}. Check the path.") from error
    layout = find_layout(read_grid(file.name, data, encoding, sheet), header)
    text = text_of(layout, text_column, label_column)
    return take(layout, text, label_of(layout, text, label_column))


def text_of(layout: Layout, wanted: Choice, label: Choice = None) -> Column:
    file, columns = layout.grid.name, layout.columns
    if wanted is not None:
        return chosen(file, columns, wanted)
    taken = chosen(file, columns, label) if label else None
    if taken and taken.free:
        raise free_text(taken)
    return find_text(file, [column for column in columns if column != taken] or columns)


def label_of(layout: Layout, text: Column, wanted: Choice) -> Column | None:
    file, columns = layout.grid.name, layout.columns
    if wanted is None:
        return find_label(file, [column for column in columns if column != text])
    return None if wanted is False or wanted == "" else chosen(file, columns, wanted)


def free_text(column: Column) -> InputError:
    return InputError(
        f"“{column.name}” can't be the label column: it holds free text or ids, with "
        f"{column.distinct:,} different values in {counted(column.count, 'row')} looked at. "
        "Choose a column whose values repeat."
    )


def take(layout: Layout, text: Column, label: Column | None) -> Table:
    if label and label.free:
        raise free_text(label)
    if label == text:
        raise InputError(f"“{text.name}” can't hold both the texts and the labels. Choose another.")
    at, width, most = layout.columns.index(text), len(layout.columns), limit("text_characters")
    label_at = layout.columns.index(label) if label else None
    texts, labels, rows = [], [], []
    skipped, changed = defaultdict(list, layout.skipped), defaultdict(list)
    for number in layout.numbers:
        cells = layout.row(number)
        if len(cells) > width and (extra := reach(cells) - width) > 0:
            # A spreadsheet makes all rows as long as the header. There, it may be a side note.
            if spilled := at == width - 1 or len(cells) > len(layout.header or cells[:width]):
                whole = layout.grid.separator.join(cells[at : at + extra + 1])
                cells = [*cells[:at], whole, *cells[at + extra + 1 :]]
            if width > 1:
                changed[JOINED if spilled else BEYOND].append(number)
        name = "" if label_at is None else cells[label_at].strip()
        if not (written := cells[at].strip()):
            skipped["had no text"].append(number)
        elif len(written) > most:
            skipped[f"had a text of over {most:,} characters"].append(number)
        elif label and not name:
            skipped["had no label"].append(number)
        else:
            texts.append(written)
            labels.append(name)
            rows.append(number)
    reasons = {reason: numbers for reason, numbers in skipped.items() if numbers}
    notes = [rows_that(numbers, what) for what, numbers in changed.items()]
    for reason, numbers in reasons.items():
        notes.append(
            rows_that(numbers, f"{reason}, and {'were' if numbers[1:] else 'was'} skipped")
        )
    if not texts:
        raise InputError(" ".join([f"{layout.grid.name} has no row that can be used.", *notes]))
    usual = usual_spellings(labels)
    return Table(
        layout.grid.name,
        texts,
        [usual[name] for name in labels] if label else None,
        rows,
        text.name,
        label.name if label else None,
        reasons,
        (*layout.notes, *notes, *merged(labels, usual)),
    )


def merged(labels: list[str], usual: dict[str, str]) -> list[str]:
    odd = Counter(label for label in labels if usual[label] != label)
    pairs = joined([f"{listed([label])} as {listed([usual[label]])}" for label in odd], most=4)
    return [f"{counted(odd.total(), 'label')} had another spelling: read {pairs}."] if odd else []
