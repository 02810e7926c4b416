"""What a model offers. The measures, the verdict and the pages are written on this alone."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from typing import Any, NamedTuple, Protocol

import numpy as np

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.results.maps import AttentionMaps
from viz_attn.results.stages import Stages
from viz_attn.settings import limit
from viz_attn.text.tokens import Tokenizer, Tokens

PADDING = -1  # the place of a position that holds no token
Aim = Callable[[FloatArray], FloatArray]  # logits → a direction; the margin is logits · direction
Progress = Callable[[float], object] | None  # is told the share done


class Attended(NamedTuple):
    """One row of ids, in the T positions that it takes alone, any padding included."""

    places: IntArray  # (T,) where in the row each position's id stands, or PADDING
    logits: FloatArray  # (outputs,)
    direction: FloatArray  # (outputs,)
    weights: Sequence[FloatArray]  # (..., T) a layer; of the last, the queries that are read out
    slopes: Sequence[FloatArray]  # ∂margin/∂weight, in the same shapes
    bias: float | None = None  # its part in the margin, if contributions add up to the rest
    contributions: FloatArray | None = None  # (T,) Σ weight × slope, in place of the slopes


class Model(Protocol):
    """A kind of model subclasses this. It gets rows of ids whole, and cuts and pads them itself."""

    tokenizer: Tokenizer
    outputs: int  # how many logits it gives
    activation: str  # "softmax" or "sigmoid", which makes them probabilities, or "linear"
    description: str = ""  # how it computes its answer, in Markdown
    layers: int = 1  # of attention, any of which may colour the text
    self_attention: bool = False  # whether its `maps` have a query for each token
    trained_to_agree: bool = False  # its attention was trained toward leave-one-out
    pairs: bool = False  # whether it reads a pair of texts
    staged: bool = False  # whether it has `stages`
    cost: float = 1  # of a token, in time, beside a bundled BiRNN's
    baseline: str = "its value at zero embeddings"  # where `path_gradients` starts
    path_steps: tuple[int, int] = (32, 512)  # along that path: at a time, and at most
    suffix: str = ".keras"  # of the file that `save` writes

    @abstractmethod
    def logits(self, rows: Sequence[IntArray]) -> FloatArray:
        """Rows of any lengths, even 0 → (rows, outputs)."""

    @abstractmethod
    def attend(self, rows: Sequence[IntArray], aim: Aim) -> Iterable[Attended]:
        """Each row's attention, with its gradient for the margin that `aim` picks.

        The rows come longest first, so that neighbours make good batches.
        """

    @abstractmethod
    def path_gradients(
        self, row: IntArray, scales: FloatArray, direction: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """With the embeddings scaled: margins (S,), and embedding·∂margin/∂embedding (S, T)."""

    # The rest is optional.

    def kept(self, row: IntArray) -> IntArray:
        """The places of the ids that are not cut off."""
        return np.arange(min(len(row), limit("classifier_tokens")))

    def width(self, length: int) -> int:
        """How many positions a row of this length takes, which is what a run costs."""
        return max(1, min(length, limit("classifier_tokens")))

    def faults(self, length: int) -> Iterable[str]:
        """Sentences on what bends its attention, for a text of so many tokens."""
        return ()

    def without_each(self, row: IntArray, owners: IntArray, words: IntArray) -> FloatArray | None:
        """A faster route to the logits with each of `words` deleted, or None where it has none.

        `owners` is each id's word.
        """
        return None

    def glance(self, rows: Sequence[IntArray], aim: Aim) -> Iterable[Attended]:
        """As `attend`, but it may leave out the gradients to be quicker."""
        return self.attend(rows, aim)

    def prepare_for_typing(self) -> None:
        """Spend a moment now, if that makes each of many single texts quicker."""
        return None

    def head_effects(self, row: IntArray, direction: FloatArray, progress: Progress) -> FloatArray:
        """The fall in margin with each head's output at zero: (layers, heads)."""
        raise InputError("This kind of model has no heads to switch off.")

    def parameters(self) -> Iterable[FloatArray]:
        """For a checksum, by which a link notices that they have changed."""
        return ()

    def maps(self, tokens: Tokens) -> AttentionMaps:
        """Every layer's and head's weights."""
        raise InputError("This model has one row of attention, which `explain` gives.")

    def stages(self, row: IntArray) -> Stages:
        """What each stage of a recurrent network made of this row, for its diagram."""
        raise InputError("This kind of model has no diagram.")

    def coloured_by(self, layer: int) -> "Model":
        """The same model, with this one of its `layers` in the place of the last."""
        return self

    def evenly(self) -> "Model":
        """The same model with a mean in place of its attention."""
        raise InputError("This kind of model can't spread its attention evenly.")

    def save(self, path: str | PathLike[str], facts: dict[str, Any]) -> None:
        """Write one self-contained file, which also holds these JSON values."""
        raise InputError("This kind of model can't be saved.")
