"""The words that a classifier relies on, over a whole table."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.evaluation.table_pass import TablePass, as_texts
from viz_attn.explain.classifier import Classifier

TOP_WORDS = 3  # of each text


@dataclass(frozen=True, eq=False)
class ReliedWord:
    word: str
    score: float  # its mean contribution in the class's texts, less that in all other texts
    rows: IntArray = field(repr=False)  # the class's texts that have it, where it did most first
    elsewhere: int  # how many other texts have it


class Reliance(TablePass):
    """What each word added to the margin of each text. A text belongs to its predicted class."""

    characters = 150_000
    OVERHEAD = 60

    def __init__(self, classifier: Classifier, texts: Sequence[str]) -> None:
        super().__init__(classifier, texts)
        self.top_words: list[tuple[str, ...]] = [()] * len(texts)
        self._predicted = np.full(len(texts), -1)
        self._numbers: dict[str, int] = {}
        self._entries: list[tuple[IntArray, IntArray, FloatArray]] = []  # row, word, contribution

    def work(self, rows: IntArray, texts: list[str]) -> None:
        numbers, owners, words, values = self._numbers, list[int](), list[int](), list[float]()
        for row, found in zip(rows.tolist(), self.classifier.explain_many(texts), strict=True):
            if found is None:
                continue
            self._predicted[row] = best = found.probabilities.argmax()
            sign = 1 if found.prediction == found.class_names[best] else -1  # it was "not spam"
            sums: dict[str, float] = defaultdict(float)
            parts = (sign * found.by_word(found.contributions)).tolist()
            for (start, end), part in zip(found.word_spans, parts, strict=True):
                sums[found.text[start:end].strip().lower()] += part
            sums.pop("", None)  # added tokens, and white space
            ranked = sorted(sums, key=sums.__getitem__, reverse=True)[:TOP_WORDS]
            self.top_words[row] = tuple(word for word in ranked if sums[word] > 0)
            owners += [row] * len(sums)
            words += [numbers.setdefault(word, len(numbers)) for word in sums]
            values += sums.values()
        arrays = np.array(owners, np.int32), np.array(words, np.int32), np.array(values, np.float32)
        self._entries.append(arrays)

    def words(self, count: int = 10) -> dict[str, list[ReliedWord]]:
        """Each class's words, strongest first, from the texts that are done.

        A word such as “the” takes a little credit whatever the answer, so what it does for other
        classes is taken off.
        """
        rows, words, values = map(np.concatenate, zip(*self._entries[:], strict=True))
        spelled, classes = list(self._numbers), self._predicted[rows]
        predicted = self._predicted[np.flatnonzero(np.bincount(rows))]  # not a round under way
        read = len(predicted)
        totals, counts = np.bincount(words, values), np.bincount(words)
        found: dict[str, list[ReliedWord]] = {}
        for number, name in enumerate(self.classifier.class_names):
            own, size = np.flatnonzero(classes == number), np.sum(predicted == number)
            own_words = words[own]
            sums = np.bincount(own_words, values[own], len(totals))
            scores = sums / max(1, size) - np.maximum(0, totals - sums) / max(1, read - size)
            found[name] = []
            for word in np.argsort(-scores, kind="stable")[:count]:
                if scores[word] > 0:
                    places = own[own_words == word]
                    texts = rows[places[np.argsort(-values[places], kind="stable")]]
                    score, others = float(scores[word]), int(counts[word]) - len(texts)
                    found[name].append(ReliedWord(spelled[word], score, texts, others))
        return found


def relied_words(
    classifier: Classifier, texts: Iterable[str], count: int = 10
) -> dict[str, list[ReliedWord]]:
    """For each class, the words that do most to make the model choose it, strongest first."""
    return Reliance(classifier, as_texts(texts)).finish().words(count)
