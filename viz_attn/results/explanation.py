"""What a classifier made of a text: plain, frozen data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from viz_attn.arrays import BoolArray, FloatArray, IntArray
from viz_attn.results.drawing import Drawn, figure_of
from viz_attn.text.languages import is_foreign
from viz_attn.text.passages import Worded
from viz_attn.text.tokens import Span, Text
from viz_attn.text.wording import percent


@dataclass(frozen=True, eq=False)
class Explanation(Drawn, Worded):
    text: str  # a pair's two, each on its own line
    given: Text
    tokens: tuple[str, ...]  # the non-padding ids that were fed, as typed
    spans: tuple[Span, ...]  # (start, end) in the text; an added token's is empty
    unknown: BoolArray  # (tokens,)
    places: IntArray  # (positions,) each fed position's token among all the text's; -1 is padding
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
    bias: float | None  # None if the model is too deep for contributions to add up
    remarks: tuple[str, ...]  # the model's own, such as its faults
    is_score: bool = False  # a regression's: its "probabilities" are scores
    asides: tuple[str, ...] = ()  # on how the text was read, where nothing is amiss
    language: str = ""  # the only one that the model knows, if that is known
    clear_from: float = 0  # a lower confidence is "no clear sentiment"

    def amount(self, confidence: float) -> str:
        """A probability or a score, as it is printed."""
        return f"{confidence:.2f}" if self.is_score else percent(confidence)

    @property
    def leftover(self) -> float | None:
        """The part of the margin that nothing accounts for: 0 with a linear or ReLU head."""
        if self.bias is None:
            return None
        return self.margin - float(self.contributions.sum()) - self.padding_contribution - self.bias

    def by_word(self, values: FloatArray | BoolArray) -> FloatArray:
        """Sum over each word's pieces: (tokens,) → (words,)."""
        return np.asarray(np.bincount(self.word_numbers, values), float)

    @cached_property
    def mostly_unknown(self) -> bool:
        """Whether most of the letters that were not cut off are in unknown or dropped words."""
        known = np.zeros(len(self.text), bool)
        for (start, end), unknown in zip(self.spans, self.unknown, strict=True):
            known[start:end] = not unknown
        letters = [known[i] for i in range(*self.read) if self.text[i].isalnum()]
        return bool(np.mean(letters or ~self.unknown) < 0.5)

    @cached_property
    def doubt(self) -> str:
        """Why the model can't read this text, if it can't."""
        if self.mostly_unknown:
            return "Most of this text is unknown to the model, so its answer means little."
        whole = np.bincount(self.word_numbers, 1 + self.unknown) == 1
        if self.language and is_foreign(self.language, self.words, whole.tolist()):
            return (
                f"This doesn't look like {self.language}, the only language that the model knows,"
                " so its answer means little."
            )
        return ""

    @property
    def unclear(self) -> str:
        """Why the model's answer doesn't count as one, if it doesn't. By the printed percentage."""
        if not self.clear_from or round(self.confidence, 2) >= self.clear_from:
            return ""
        return (
            f"Below {self.clear_from:.0%} there is no clear sentiment, so the model takes no side."
        )

    @property
    def notes(self) -> list[str]:
        """What a reader must know before reading its heatmap."""
        return [*filter(None, [self.doubt, *self.faults, *self.asides, self.unclear])]

    @cached_property
    def faults(self) -> list[str]:
        """What bends the picture."""
        notes = []
        if self.padding_attention > 0:
            share = percent(self.padding_attention)
            notes.append(
                f"{share} of this text's attention went to padding: blanks that fill it out to a"
                " fixed length, which the model should ignore."
            )
        notes += self.remarks
        if abs(self.leftover or 0) > 0.005:
            notes.append(
                f"Contributions leave {self.leftover:+.2f} of the margin unexplained:"
                " the dense layers are not linear or ReLU."
            )
        return notes

    def figure(self, measure: str = "attention") -> Any:
        """The coloured text, to `save` or to show in a notebook."""
        return figure_of(self, measure)
