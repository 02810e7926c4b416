"""Running a classifier over a table, and setting its answers beside the labels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import add

import numpy as np

from viz_attn.arrays import IntArray
from viz_attn.errors import InputError
from viz_attn.evaluation.scores import NO_CLASS, Evaluation, Mapped, SeveralLabels, as_read
from viz_attn.evaluation.table_pass import TablePass, as_texts
from viz_attn.explain.classifier import UNCHECKED, Classifier, Coverage
from viz_attn.text.labels import Label, as_label, match_labels, names_of
from viz_attn.text.wording import counted, listed

RULES = {
    False: "The likeliest counts as its prediction.",
    True: "It gives those over 50%, and a text is right if all its labels are.",
}


class Scoring(TablePass):
    """The probabilities of every text."""

    characters = 300_000

    def __init__(self, classifier: Classifier, texts: Sequence[str]) -> None:
        super().__init__(classifier, texts)
        self.probabilities = np.zeros((len(texts), len(classifier.class_names)))
        self.learned = np.zeros(len(texts), bool)
        self._coverage = [Coverage(0, 0, 0, Counter())]  # and then each round's

    def work(self, rows: IntArray, texts: list[str]) -> None:
        self.probabilities[rows], coverage = self.classifier.predict_with_coverage(texts)
        self.learned[rows] = self.classifier.learned.among(texts)
        self._coverage.append(coverage)

    def evaluation(self, labels: Sequence[Label] | None, given: Mapped | None = None) -> Evaluation:
        """Of the texts that are done. `given` is as the `mapping` of `evaluate`."""
        names, rows, labels = self.classifier.class_names, self.rows, labels or []
        if scores := self.classifier.model.activation == "linear":
            labels, given = [], None
        mapping = match_labels(labels, names, given)
        independent = self.classifier.independent_labels
        numbers = {label: names.index(name) for label, name in mapping.items() if name}
        said = [labels[row] for row in rows.tolist()] if labels else [None] * len(rows)
        several = independent and any(isinstance(label, list) for label in labels)
        truth = sets_of(said, numbers, len(names)) if several else classes_of(said, numbers)
        read = Coverage(*(reduce(add, counts) for counts in zip(*self._coverage[:], strict=True)))
        notes = [*label_notes(labels, mapping, names, several), *text_notes(read)]
        notes += ["This model gives a score, not a class, so no label can judge it."] * scores
        notes += [UNCHECKED] * self.classifier.unchecked
        if independent:
            notes.append(f"This model gives independent labels. {RULES[several]}")
        found = self.probabilities[rows], truth, self.learned[rows]
        kind = SeveralLabels if several else Evaluation
        unknown = read.unknown / max(1, read.tokens)
        return kind(names, rows, *found, mapping, unknown, tuple(notes), scores)


def text_notes(read: Coverage) -> Iterable[str]:
    if read.unknown > read.tokens / 2:
        yield "Most words here are unknown to the model, so its answers mean little."
    if read.unread:
        yield f"In {counted(read.unread, 'text')} the model knows nothing, and can only guess."
    for part, count in read.cut_off.items():
        yield f"Of {counted(count, 'text')}, the model read only {part}."


def classes_of(labels: Sequence[Label], numbers: dict[str, int]) -> IntArray:
    """(texts,) each text's class, if it has just one label."""
    each = map(names_of, labels)
    return np.array([numbers.get(x[0], NO_CLASS) if len(x) == 1 else NO_CLASS for x in each], int)


def sets_of(labels: Sequence[Label], numbers: dict[str, int], classes: int) -> IntArray:
    """(texts, classes). Of a class that it never names, the table says nothing."""
    truth, tested = np.full((len(labels), classes), NO_CLASS, np.int8), list(numbers.values())
    for row, label in zip(truth, labels, strict=True):
        if label is not None:
            row[tested] = 0
            row[[numbers[name] for name in names_of(label) if name in numbers]] = 1
    return truth


def label_notes(
    labels: Sequence[Label], mapping: Mapped, classes: Sequence[str], several: bool
) -> Iterable[str]:
    counts = Counter(name for label in labels for name in names_of(label))
    if left := [label for label, name in mapping.items() if name is None]:
        unmatched = counted(sum(map(counts.__getitem__, left)), "label" if several else "text")
        yield (
            f"{unmatched} can't be judged: the model's classes are {listed(classes)}, and none is "
            f"matched to {listed(left, 'or')}."
        )
    if several and (untested := [name for name in classes if name not in mapping.values()]):
        yield f"No label stands for {listed(untested, 'or')}, which the scores leave out."
    if not several and (odd := sum(isinstance(x, list) and len(x) != 1 for x in labels)):
        yield (
            f"{counted(odd, 'text')} with several labels or none can't be judged: this model "
            "always picks one class."
        )
    renamed = {k: name for k, name in mapping.items() if name and k.casefold() != name.casefold()}
    if renamed:
        yield f"The labels are read with {as_read(renamed)}."
    if len(counts) == 1 and not several:
        yield f"Every text is labelled {listed(list(counts))}, so only that class is tested."


def evaluate(
    classifier: Classifier,
    texts: Iterable[str],
    labels: Iterable[object] | None = None,
    mapping: Mapped | None = None,
) -> Evaluation:
    """Predictions for all the texts, and scores if there are labels.

    A label is a name, a number, a list of several, or None. `mapping` says which class a label
    stands for, where its name doesn't. None leaves it out.
    """
    rows = as_texts(texts)
    names = [None] * len(rows) if labels is None else list(map(as_label, labels))
    if len(names) != len(rows):
        raise InputError(f"There are {counted(len(rows), 'text')}, but {len(names):,} labels.")
    match_labels(names, classifier.class_names, mapping)  # refuses before the long work
    return Scoring(classifier, rows).finish().evaluation(names, mapping)
