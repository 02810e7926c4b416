"""A table's predictions beside its labels: how many are right, and which are wrong."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from viz_attn.arrays import BoolArray, FloatArray, IntArray
from viz_attn.text.wording import counted, joined, listed

NO_CLASS = -1
Mapped = Mapping[str, str | None]


@dataclass(frozen=True)
class ClassScores:
    """A score is None where it would divide by zero."""

    labelled: int
    predicted: int
    precision: float | None
    recall: float | None
    f1: float | None

    @property
    def scores(self) -> tuple[float | None, ...]:
        return self.precision, self.recall, self.f1


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Scores leave out the texts that the model learned from, unless there are no others."""

    class_names: tuple[str, ...]
    rows: IntArray = field(repr=False)  # (texts,) their places in the table; all, unless stopped
    probabilities: FloatArray = field(repr=False)  # (texts, classes)
    truth: IntArray = field(repr=False)  # (texts,) each label's class, or NO_CLASS
    learned: BoolArray = field(repr=False)  # (texts,) the model was trained on it
    mapping: dict[str, str | None]  # label → class
    unknown_share: float  # of the tokens
    remarks: tuple[str, ...] = field(repr=False)  # on the labels and the texts
    linear: bool = False  # its probabilities are scores

    @cached_property
    def predicted(self) -> IntArray:
        return self.probabilities.argmax(-1)

    def answer(self, place: int) -> str:
        return self.class_names[self.predicted[place]]

    @cached_property
    def known(self) -> BoolArray:
        """Which texts have a label that stands for a class."""
        return self.truth != NO_CLASS

    @cached_property
    def right(self) -> BoolArray:
        return self.truth == self.predicted

    @cached_property
    def scored(self) -> BoolArray:
        unseen = self.known & ~self.learned
        return unseen if unseen.any() else self.known

    @property
    def judged(self) -> int:
        """How many texts the scores are of."""
        return int(self.scored.sum())

    @property
    def subject(self) -> str:
        """The texts that the scores are of, in words."""
        if not self.learned[self.known].any():
            return counted(self.judged, "text")
        if self.learned[self.scored].any():
            return f"{counted(self.judged, 'text')} that it learned from"
        return counted(self.judged, "unseen text")

    @property
    def accuracy(self) -> float | None:
        return share(self.right[self.scored].sum(), self.judged)

    @property
    def learned_accuracy(self) -> float | None:
        seen = self.known & self.learned
        return share(self.right[seen].sum(), seen.sum())

    @cached_property
    def baseline(self) -> float | None:
        """The accuracy of always answering with the commonest label."""
        _, counts = np.unique(self.truth[self.scored], axis=0, return_counts=True)
        return share(counts.max(initial=0), self.judged)

    @property
    def notes(self) -> tuple[str, ...]:
        seen = self.known & self.learned
        if not seen.any():
            return self.remarks
        if self.learned[self.scored].any():
            note = "The model learned from all these texts, so on new ones it will do worse."
        else:
            note = (
                f"The scores leave out {counted(seen.sum(), 'text')} that the model learned "
                f"from, where it gets {rate(self.learned_accuracy)} right."
            )
        return note, *self.remarks

    @cached_property
    def confusion(self) -> IntArray:
        """Counts of texts: (labelled as, predicted as)."""
        count = len(self.class_names)
        cells = (self.truth * count + self.predicted)[self.scored]
        return np.bincount(cells, minlength=count**2).reshape(count, count)

    @property
    def outcomes(self) -> tuple[str, ...]:
        """The columns of `confusion`."""
        return self.class_names

    def is_right(self, row: Any, column: Any) -> Any:
        return row == column

    def cell_name(self, row: int, column: int) -> str:
        return f"labelled {self.class_names[row]}, predicted {self.class_names[column]}"

    def in_cell(self, row: int, column: int) -> BoolArray:
        return (self.truth == row) & (self.predicted == column)

    @property
    def tallies(self) -> IntArray:
        """For each class, how many texts: (have it and got it, have it, got it)."""
        return np.c_[self.confusion.diagonal(), self.confusion.sum(1), self.confusion.sum(0)]

    @cached_property
    def by_class(self) -> dict[str, ClassScores]:
        return {
            name: ClassScores(n, m, share(right, m), share(right, n), share(2 * right, n + m))
            for name, (right, n, m) in zip(self.class_names, self.tallies.tolist(), strict=True)
        }

    @cached_property
    def swap(self) -> tuple[dict[str, str | None], float] | None:
        """If the labels look swapped: the mapping that fits far better, and its accuracy."""
        from scipy.optimize import linear_sum_assignment  # slow to import

        matrix = self.confusion
        staying = np.eye(len(matrix)) / (2 * len(matrix))  # wins ties, and nothing else
        _, better = linear_sum_assignment(matrix + staying, maximize=True)
        right = matrix[np.arange(len(matrix)), better].sum()
        moved = matrix[better != np.arange(len(matrix))].sum()
        # Beyond chance, and better than a model that gives one answer could do.
        if right - matrix.trace() <= 2.5 * moved**0.5 or right <= matrix.sum(1).max():
            return None
        others = {name: self.class_names[better[i]] for i, name in enumerate(self.class_names)}
        mapping = {label: name and others[name] for label, name in self.mapping.items()}
        return mapping, float(right / self.judged)

    @property
    def swap_note(self) -> str | None:
        if self.swap is None:
            return None
        mapping, accuracy = self.swap
        moved = {label: name for label, name in mapping.items() if name != self.mapping[label]}
        return f"The labels look swapped: with {as_read(moved)}, {accuracy:.1%} would be right."

    def find(self, truth: int | None = None, predicted: int | None = None) -> IntArray:
        """Places in `rows` of one cell's texts, or else of all mistakes. The surest come first."""
        if predicted is None:
            chosen = self.scored & ~self.right
        elif truth is None:
            chosen = self.predicted == predicted
        else:
            chosen = self.scored & self.in_cell(truth, predicted)
        places = np.flatnonzero(chosen)
        return places[np.argsort(-self.sureness(places, truth), kind="stable")]

    def sureness(self, places: IntArray, row: int | None) -> FloatArray:
        return self.probabilities[places].max(-1)


class SeveralLabels(Evaluation):
    """Independent labels against a list for each text. A text is right if all its labels are.

    `truth` is (texts, classes): 1, 0 or NO_CLASS. `confusion` is (classes, outcomes).
    """

    outcomes = ("found", "missed", "wrongly given")
    swap = None

    @cached_property
    def given(self) -> BoolArray:
        return self.probabilities > 0.5

    def answer(self, place: int) -> str:
        return ", ".join(self.class_names[i] for i in np.flatnonzero(self.given[place]))

    @cached_property
    def known(self) -> BoolArray:
        return (self.truth != NO_CLASS).any(-1)

    @cached_property
    def right(self) -> BoolArray:
        return (self.truth != ~self.given).all(-1)

    @cached_property
    def confusion(self) -> IntArray:
        counts = [self.in_cell(slice(None), i)[self.scored].sum(0) for i in range(3)]
        return np.stack(counts, -1)

    def is_right(self, row: Any, column: Any) -> Any:
        return column == 0

    def cell_name(self, row: int, column: int) -> str:
        return f"with {self.class_names[row]} {self.outcomes[column]}"

    def in_cell(self, row: int | slice, column: int) -> BoolArray:
        has, got = [(1, True), (1, False), (0, True)][column]
        return (self.truth[:, row] == has) & (self.given[:, row] == got)

    @property
    def tallies(self) -> IntArray:
        found, missed, wrongly = self.confusion.T
        return np.c_[found, found + missed, found + wrongly]

    def sureness(self, places: IntArray, row: int | None) -> FloatArray:
        """Of that label, or else of the surest wrong one."""
        sure = abs(self.probabilities[places] - 0.5)
        wrong = self.truth[places] == ~self.given[places]
        return (sure * wrong).max(-1) if row is None else sure[:, row]


def as_read(mapping: Mapped) -> str:
    return joined([f"{listed([label])} as {name}" for label, name in mapping.items()], most=5)


def share(part: Any, whole: int) -> float | None:
    return float(part / whole) if whole else None


def rate(value: float | None) -> str:
    """Never rounded up to perfect."""
    return "–" if value is None else f"{min(value, 0.999) if value < 1 else 1:.1%}"
