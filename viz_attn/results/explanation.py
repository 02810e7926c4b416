"""What a classifier made of a text: plain, frozen data."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from viz_attn.arrays import BoolArray, FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.text.tokens import Span, word_numbers, word_spans

if TYPE_CHECKING:
    from viz_attn.charts.export.figure import Figure

Verdict = Literal["yes", "partly", "no", "undecided", "too short"]


@dataclass(frozen=True, eq=False)
class Explanation:
    text: str
    tokens: tuple[str, ...]  # the non-padding ids that were fed, as typed
    spans: tuple[Span, ...]  # (start, end) in the text; an added token's is empty
    unknown: BoolArray  # (tokens,)
    read: Span  # the text outside it was cut off
    class_names: tuple[str, ...]
    probabilities: FloatArray  # (classes,)
    prediction: str  # the class that is explained; "not spam" for an independent label that is off
    confidence: float  # its probability
    logits: FloatArray  # (outputs,)
    direction: FloatArray  # (outputs,); the margin is logits · direction
    margin: float
    attention: FloatArray  # (tokens,); adds up to 1 with padding_attention
    padding_attention: float
    contributions: FloatArray  # (tokens,); positive supports the prediction
    padding_contribution: float
    bias: float

    @property
    def leftover(self) -> float:
        """The part of the margin that nothing accounts for: 0 with a linear or ReLU head."""
        return self.margin - float(self.contributions.sum()) - self.padding_contribution - self.bias

    @cached_property
    def word_numbers(self) -> IntArray:
        """Which word each token is a piece of: (tokens,)."""
        return word_numbers(self.text, self.spans)

    @cached_property
    def word_spans(self) -> tuple[Span, ...]:
        return word_spans(self.spans, self.word_numbers)

    @cached_property
    def words(self) -> tuple[str, ...]:
        firsts = np.unique(self.word_numbers, return_index=True)[1]
        pairs = zip(self.word_spans, firsts, strict=True)
        return tuple(self.text[start:end] or self.tokens[i] for (start, end), i in pairs)

    def by_word(self, values: FloatArray | BoolArray) -> FloatArray:
        """Sum over each word's pieces: (tokens,) → (words,)."""
        return np.asarray(np.bincount(self.word_numbers, values), float)

    def scores(self, measure: str) -> FloatArray:
        """Each word's attention or contribution: (words,)."""
        if measure not in ("attention", "contribution"):
            raise InputError(
                f"An explanation has attention and contribution, not {measure!r}. "
                "classifier.study(text) has leave_one_out and integrated_gradients too."
            )
        return self.by_word(self.attention if measure == "attention" else self.contributions)

    def figure(self, measure: str = "attention") -> "Figure":
        """The coloured text, to `save` or to show in a notebook."""
        from viz_attn.charts.export.texts import Shown, Texts

        shown = Shown(self)
        return Texts([shown], measure, lambda: shown.caveats).figure()

    def _repr_html_(self) -> str | None:
        return self.figure()._repr_html_()


@dataclass(frozen=True, eq=False)
class IntegratedGradients:
    values: FloatArray  # (tokens,); positive supports the prediction
    padding: float  # the padding's part, if the model sees it
    change: float  # the margin less the margin at zero embeddings: what the parts should add up to
    steps: int

    @property
    def error(self) -> float:
        """By what share of the change the parts miss it."""
        missed = abs(float(self.values.sum()) + self.padding - self.change)
        return missed / max(abs(self.change), 1e-4)


@dataclass(frozen=True, eq=False)
class Deletion:
    """What is left of the prediction as words are deleted in one method's order."""

    words: tuple[str, ...]  # in that order; none for random, which is a mean over orders
    counts: IntArray  # (points,) words deleted, from 0
    probabilities: FloatArray  # (points,)
    margins: FloatArray  # (points,)


@dataclass(frozen=True, eq=False)
class TrustCheck:
    verdict: Verdict  # are the most-attended words the ones that change the prediction?
    sentence: str
    word_count: int
    curves: dict[str, Deletion]  # by measure, and "random"
    tested: int  # the point of each curve where a fifth of the words is gone
    tau: float | None  # Kendall's, between attention and |leave-one-out|
    tau_words: int  # fewer than word_count when a long text was sampled


def percent(probability: float) -> str:
    """Never rounded to a certainty."""
    return (
        ">99%" if probability >= 0.995 else "<1%" if probability <= 0.005 else f"{probability:.0%}"
    )
