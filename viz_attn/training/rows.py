"""The rows to learn from: checked, and split into training and validation."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from viz_attn.arrays import BoolArray, IntArray
from viz_attn.errors import InputError
from viz_attn.settings import limit
from viz_attn.text.labels import as_label, folded, names_of
from viz_attn.text.tokens import checked
from viz_attn.text.wording import counted, listed

if TYPE_CHECKING:
    from scipy.sparse import csr_array

FEWEST_ROWS = 20


class RareClasses(InputError):
    """Some classes have one text each. Leaving them out would let training go ahead."""


@dataclass(frozen=True, eq=False)
class Rows:
    texts: list[str]
    targets: "csr_array"  # (rows, classes), 1 where a row has that label
    class_names: tuple[str, ...]
    several: bool  # a row may have any number of labels
    groups: IntArray  # (rows,), equal for repeats of a text
    notes: list[str]


def usable_rows(texts: Iterable[Any], labels: Iterable[Any] | None, drop_rare: bool) -> Rows:
    """The rows that have a text and a label. Refuses a table that nothing could be learned from."""
    given, notes = paired(texts, labels), []
    several = any(isinstance(label, list) for _, label in given)
    rows = [
        (readable(text, number), frozenset(names_of(label)))
        for number, (text, label) in enumerate(given, 1)
        if not missing(text) and label is not None
    ]
    if skipped := len(given) - len(rows):
        notes.append(f"Skipped {counted(skipped, 'row')} with no text or no label.")
    check_size(len(rows))
    distinct = {(folded(text), name) for text, names in rows for name in names}
    sizes = Counter(name for _, name in distinct)
    if rare := rare_classes(sizes, len(rows), drop_rare):
        before, rows = len(rows), [row for row in rows if rare.isdisjoint(row[1])]
        notes.append(
            f"Skipped {counted(before - len(rows), 'row')} of a class with only one text: "
            f"{listed(sorted(rare))}."
        )
        check_size(len(rows))
    class_names = tuple(sorted({name for _, names in rows for name in names}, key=natural))
    if len(class_names) < 2:
        found = f"Every row has the label {listed(class_names)}" if class_names else "No labels"
        raise InputError(
            f"{found}: with only one class there is nothing to tell apart. "
            "Add rows of another class, or choose another label column."
        )
    places = {name: i for i, name in enumerate(class_names)}
    targets = incidence([[places[name] for name in names] for _, names in rows], len(places))
    seen: dict[str, int] = {}
    groups = np.array([seen.setdefault(folded(text), len(seen)) for text, _ in rows])
    return Rows([text for text, _ in rows], targets, class_names, several, groups, notes)


def paired(texts: Any, labels: Any) -> list[tuple[Any, Any]]:
    if labels is None:
        raise InputError("There are no labels to learn from. Choose a label column.")
    if any(isinstance(x, str | bytes) or not isinstance(x, Iterable) for x in (texts, labels)):
        raise InputError("train takes a list of texts, and a list with a label for each.")
    texts, labels = list(texts), list(labels)
    if len(texts) != len(labels):
        raise InputError(f"There are {len(texts):,} texts but {len(labels):,} labels.")
    if len(texts) > (most := limit("table_rows")):
        raise InputError(f"There are {len(texts):,} rows, and the limit is {most:,}. Use a sample.")
    return list(zip(texts, map(as_label, labels), strict=True))


def missing(cell: Any) -> bool:
    """None, blank, or the NaN or NA of a data frame."""
    if isinstance(cell, str):
        return not cell.strip()
    return cell is None or str(cell) in ("nan", "<NA>")


def readable(text: Any, number: int) -> str:
    """No model reads as far as the limit on characters, so a longer text loses nothing here."""
    try:
        return checked(text[: limit("text_characters")] if isinstance(text, str) else text)
    except InputError as error:
        raise InputError(f"Row {number:,}: {error}") from error


def check_size(count: int) -> None:
    if count < FEWEST_ROWS:
        raise InputError(
            f"There are too few rows to train on: {count} with a text and a label. "
            f"Training needs {FEWEST_ROWS}, and starts to work well from about 200."
        )


def rare_classes(sizes: Counter[str], rows: int, drop: bool) -> set[str]:
    """The classes that can't be both learned and checked. `sizes` counts different texts."""
    if len(sizes) > rows / 2:
        raise InputError(
            f"The labels look like free text or ids, not classes: {len(sizes):,} different ones in "
            f"{rows:,} rows, such as {listed([min(sizes)])}. Choose another label column."
        )
    if len(sizes) > (most := limit("classes")):
        raise InputError(
            f"There are {len(sizes):,} classes, and the limit is {most:,}. "
            "If the labels are free text or ids, choose another label column."
        )
    rare = {name for name, size in sizes.items() if size == 1}
    if rare and not drop and len(sizes) > 1:
        names = listed(sorted(rare))
        subject = f"class {names} has" if len(rare) == 1 else f"classes {names} each have"
        raise RareClasses(
            f"The {subject} only one row, not counting repeats. A class needs one to learn from "
            "and one to be checked on. Correct the label, add rows, or drop rare classes."
        )
    return rare


def held_out(rows: Rows, share: float | None, random: np.random.Generator) -> BoolArray:
    """Which rows are for validation: some of each class, with all repeats of a text on one side."""
    _, firsts = np.unique(rows.groups, return_index=True)
    count = len(firsts)
    share = share or min(max(0.1, min(0.2, 200 / count)), 4_000 / count)
    rarity = 1 / rows.targets.sum(0)
    strata = np.asarray((rows.targets[firsts] * rarity).tocsr().argmax(1))  # a row's rarest label
    chosen = np.zeros(count, bool)
    for stratum in np.unique(strata):
        members = random.permutation(np.flatnonzero(strata == stratum))
        chosen[members[: min(max(1, round(share * len(members))), len(members) - 1)]] = True
    if not chosen.any():
        raise InputError(f"There are only {count} different texts. Choose another text column.")
    return chosen[rows.groups]


def incidence(members: Sequence[Any], columns: int) -> "csr_array":
    """A sparse (rows, columns) matrix that counts each row's members."""
    from scipy.sparse import csr_array

    ends = np.cumsum([0, *map(len, members)])
    flat = np.concatenate([np.asarray(row, np.int32) for row in members])
    matrix = csr_array((np.ones(len(flat), np.float32), flat, ends), (len(members), columns))
    matrix.sum_duplicates()
    return matrix


def natural(name: str) -> tuple[int, str]:
    """Sorts 2 before 10."""
    return len(name) if name.isdecimal() else 100, name
