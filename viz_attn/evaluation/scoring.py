"""How well a classifier does on a table, and where it goes wrong."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.evaluation.resumable import Rounds, as_texts
from viz_attn.explain.classifier import Classifier
from viz_attn.text.labels import match_labels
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
    class_names: tuple[str, ...]
    rows: IntArray = field(repr=False)  # (texts,) their places in the table; all, unless stopped
    probabilities: FloatArray = field(repr=False)  # (texts, classes)
    truth: IntArray = field(repr=False)  # (texts,) each label's class, or NO_CLASS
    mapping: dict[str, str | None]  # label → class
    unknown_share: float  # of the tokens
    notes: tuple[str, ...]

    @cached_property
    def predicted(self) -> IntArray:
        return self.probabilities.argmax(-1)

    @cached_property
    def confusion(self) -> IntArray:
        """Counts of texts: (labelled as, predicted as)."""
        count, known = len(self.class_names), self.truth != NO_CLASS
        cells = self.truth[known] * count + self.predicted[known]
        return np.bincount(cells, minlength=count**2).reshape(count, count)

    @property
    def judged(self) -> int:
        """How many texts have a label that stands for a class."""
        return int(self.confusion.sum())

    @property
    def accuracy(self) -> float | None:
        return share(self.confusion.trace(), self.judged)

    @property
    def baseline(self) -> float | None:
        """The accuracy of always answering with the commonest label."""
        return share(self.confusion.sum(1).max(), self.judged)

    @cached_property
    def by_class(self) -> dict[str, ClassScores]:
        matrix = self.confusion
        counts = zip(matrix.diagonal(), matrix.sum(1).tolist(), matrix.sum(0).tolist(), strict=True)
        scores = [
            ClassScores(n, m, share(right, m), share(right, n), share(2 * right, n + m))
            for right, n, m in counts
        ]
        return dict(zip(self.class_names, scores, strict=True))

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
        others = {
            name: self.class_names[i] for name, i in zip(self.class_names, better, strict=True)
        }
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
            chosen = (self.truth != NO_CLASS) & (self.truth != self.predicted)
        else:
            chosen = (self.predicted == predicted) & (truth is None or self.truth == truth)
        places = np.flatnonzero(chosen)
        return places[np.argsort(-self.probabilities[places].max(-1), kind="stable")]


class Scoring(Rounds):
    """The probabilities of every text."""

    characters = 300_000

    def __init__(self, classifier: Classifier, texts: Sequence[str]) -> None:
        super().__init__(classifier, texts)
        self.probabilities = np.zeros((len(texts), len(classifier.class_names)))
        self.tokens = self.unknown = self.cut_off = self.unread = 0

    def work(self, rows: IntArray, texts: list[str]) -> None:
        classifier = self.classifier
        encoded, most = classifier.tokenizer.encode_many(texts), classifier.most_tokens
        self.probabilities[rows] = classifier.output.probabilities(classifier.logits(encoded.rows))
        self.tokens += encoded.tokens
        self.unknown += encoded.unknown
        self.cut_off += sum(len(ids) > most for ids in encoded.rows)
        self.unread += sum(len(ids) == 0 for ids in encoded.rows)

    def evaluation(self, labels: Sequence[str] | None, mapping: Mapped | None = None) -> Evaluation:
        """Of the texts that are done."""
        names, rows = self.classifier.class_names, self.rows
        found = match_labels(labels or [], names, mapping)
        numbers = {label: NO_CLASS if n is None else names.index(n) for label, n in found.items()}
        truth = np.full(len(rows), NO_CLASS)
        if labels:
            truth[:] = [numbers[labels[row]] for row in rows.tolist()]
        unknown = self.unknown / max(1, self.tokens)
        notes = (*label_notes(Counter(labels or []), found, names), *self.notes(unknown))
        return Evaluation(names, rows, self.probabilities[rows], truth, found, unknown, notes)

    def notes(self, unknown: float) -> Iterable[str]:
        classifier = self.classifier
        if unknown > 0.5:
            yield "Most words here are unknown to the model, so its answers mean little."
        if self.unread:
            yield f"In {counted(self.unread, 'text')} the model knows nothing, and can only guess."
        if self.cut_off:
            side = "first" if classifier.truncating == "post" else "last"
            yield (
                f"Of {counted(self.cut_off, 'text')}, the model read only the {side} "
                f"{classifier.most_tokens:,} tokens."
            )
        if classifier.independent_labels:
            yield "This model gives independent labels. The likeliest counts as its prediction."
        if classifier.unchecked:
            yield "This model is unchecked: no example has confirmed the settings it was given."


def label_notes(counts: Counter[str], mapping: Mapped, classes: Sequence[str]) -> Iterable[str]:
    if left := [label for label, name in mapping.items() if name is None]:
        yield (
            f"{counted(sum(counts[label] for label in left), 'text')} can't be judged: the model's "
            f"classes are {listed(classes)}, and none is matched to {listed(left, 'or')}."
        )
    renamed = {k: name for k, name in mapping.items() if name and k.casefold() != name.casefold()}
    if renamed:
        yield f"The labels are read with {as_read(renamed)}."
    if len(counts) == 1:
        yield f"Every text is labelled {listed(list(counts))}, so only that class is tested."


def as_read(mapping: Mapped) -> str:
    return joined([f"{listed([label])} as {name}" for label, name in mapping.items()], most=5)


def share(part: Any, whole: int) -> float | None:
    return float(part / whole) if whole else None


def evaluate(
    classifier: Classifier,
    texts: Iterable[str],
    labels: Iterable[object] | None = None,
    mapping: Mapped | None = None,
) -> Evaluation:
    """Predictions for all the texts, and scores if there are labels.

    `mapping` says which class a label stands for, where its name doesn't. None leaves it out.
    """
    rows = as_texts(texts)
    names = None if labels is None else [str(label) for label in labels]
    if names is not None and len(names) != len(rows):
        raise InputError(f"There are {counted(len(rows), 'text')}, but {len(names):,} labels.")
    match_labels(names or [], classifier.class_names, mapping)  # refuses before the long work
    return Scoring(classifier, rows).finish().evaluation(names, mapping)
