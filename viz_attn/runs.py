"""What a transformer asks of whatever runs it, be that our own network or PyTorch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from viz_attn.arrays import BoolArray, FloatArray, IntArray

NEARLY_SHUT, STEEPNESS = 1e-30, 10.0  # of a gate


class Inputs(NamedTuple):
    ids: IntArray  # (T,)
    positions: IntArray  # (T,)
    segments: IntArray  # (T,)
    visible: BoolArray  # (T, T)
    q_mask: BoolArray  # (T,)
    head_mask: BoolArray  # (layers, heads)

    @property
    def all_speak(self) -> bool:
        """Whether every query sees a key, and has its output kept."""
        return bool(self.q_mask.all() and self.visible.any(axis=1).all())

    def without_each_head(self, layer: int) -> Iterator["Inputs"]:
        for head in range(self.head_mask.shape[1]):
            (on := self.head_mask.copy())[layer, head] = False
            yield self._replace(head_mask=on)


class Question(NamedTuple):
    inputs: Inputs
    read: int | slice  # the position that the task head reads, or all


class Found(NamedTuple):
    """For one text."""

    logits: FloatArray  # (outputs,)
    weights: FloatArray  # (layers, heads, T); those of the query that is read
    slopes: FloatArray | None = None  # (T,)


@dataclass(frozen=True, eq=False)
class HeadVectors:
    """One head's scores are `queries @ keys.T * scale`. Any rotation has been applied."""

    queries: FloatArray  # (tokens, head_size)
    keys: FloatArray  # (tokens, head_size)
    values: FloatArray  # (tokens, head_size)
    scale: float


class Looking(Protocol):
    """The attention over one text."""

    megabytes: float
    block_parameters: int  # outside the tables of words and positions

    def weights(self, fed: Inputs) -> tuple[FloatArray, BoolArray]:
        """(layers, heads, T, T), and what was visible: (T, T), or (layers, T, T)."""

    def vectors(self, fed: Inputs, layer: int, head: int) -> HeadVectors: ...

    def output(self, fed: Inputs, layer: int) -> FloatArray:
        """What one layer's attention returns: (T, width)."""

    def rows(self, path: str, numbers: IntArray) -> FloatArray:
        """Some rows of the table "words" or "positions"."""


class Answers(Protocol):
    """What the task head says. A margin is logits · direction."""

    def logits(self, question: Question) -> FloatArray:
        """Under any masks. The other methods need inputs in which `all_speak`."""

    def read(self, questions: Sequence[Question]) -> Iterator[Found]: ...

    def contributions(
        self, questions: Sequence[Question], aim: Callable[[FloatArray], FloatArray]
    ) -> Iterator[Found]:
        """Slopes are weight × ∂margin/∂weight, summed over all that looks at each token.

        That is the gradient for one factor on the token's values in every head, so no weights
        need be kept. `aim` gives the direction for a text's logits.
        """

    def gated(
        self, question: Question, words: BoolArray, scales: FloatArray, direction: FloatArray
    ) -> Iterator[Found]:
        """With the `words` (T,) partly hidden, at each scale. Slopes are ∂margin/∂(its scale).

        A gate multiplies a key's share before the softmax. It opens from 0 to 1 by equal factors,
        since an answer changes about as much with each.
        """

    def head_effects(self, question: Question, direction: FloatArray) -> Iterator[FloatArray]:
        """For each layer, how far the margin falls with each head off: (heads,)."""


def gated_parts(question: Question, words: BoolArray) -> tuple[FloatArray, BoolArray]:
    """Which cells (T, T) have a gate, and whose vector (T,) fades.

    Where a word is itself read, as in a causal model, it must always see itself, and fades instead.
    """
    fading = np.zeros_like(words)
    fading[question.read] = words[question.read]
    return 1 - np.eye(len(words), dtype=np.float32) * fading.any(), fading
