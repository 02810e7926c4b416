"""One pass over a table, in short rounds, so that it can show progress, be stopped and go on."""

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self, TypeVar

import numpy as np

from viz_attn.arrays import IntArray
from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.text.tokens import as_one


class TablePass:
    """Texts are taken in a random order, so those that are done are a fair sample at any time."""

    characters: int  # in one round: under a second's work
    OVERHEAD = 30  # characters that a text costs by being there
    most: int | None = None  # texts, if a sample will do

    def __init__(self, classifier: Classifier, texts: Sequence[Any]) -> None:
        self.classifier, self.texts, self.done = classifier, texts, 0
        self._order = np.random.default_rng(0).permutation(len(texts))[: self.most]
        least = 4 * classifier.model.width(1)  # characters: a model may read all its padding
        lengths = np.array([len(as_one(texts[row])) for row in self._order.tolist()], int)
        costs = np.maximum(lengths + self.OVERHEAD, least)
        self._costs = np.cumsum([0, *costs]) * classifier.model.cost
        self._lock = threading.Lock()  # a new job may begin before the stopped one has ended

    def __len__(self) -> int:
        return len(self._order)

    @property
    def finished(self) -> bool:
        return self.done == len(self)

    @property
    def rows(self) -> IntArray:
        """The numbers of the texts that are done, rising."""
        return np.sort(self._order[: self.done])

    def advance(self) -> None:
        """Do one more round, if any is left."""
        with self._lock:
            if not self.finished:
                fitting = np.searchsorted(self._costs, self._costs[self.done] + self.characters)
                rows = self._order[self.done : fitting]
                self.work(rows, [self.texts[row] for row in rows])
                self.done += len(rows)

    def finish(self, progress: Callable[[int], object] | None = None) -> Self:
        """`progress` is told how many texts each round did."""
        while not self.finished:
            before = self.done
            self.advance()
            if progress:
                progress(self.done - before)
        return self

    def work(self, rows: IntArray, texts: list[str]) -> None:
        raise NotImplementedError


Pass = TypeVar("Pass", bound=TablePass)


def as_texts(texts: Iterable[Any]) -> list[Any]:
    if isinstance(texts, str) or not (found := list(texts)):
        raise InputError("Give a list of texts, with at least one in it.")
    return found
