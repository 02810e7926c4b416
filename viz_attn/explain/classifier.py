"""A classifier of texts: any kind of model, and the names of its classes."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.explain import trust
from viz_attn.explain.study import Study
from viz_attn.models.output import OUTPUTS, Output
from viz_attn.models.protocol import PADDING, Aim, Attended, Model, Progress
from viz_attn.results.explanation import Explanation
from viz_attn.results.maps import AttentionMaps
from viz_attn.results.trust_check import TrustCheck
from viz_attn.text.learned import LearnedTexts
from viz_attn.text.tokens import Span, Text, Tokens, as_one
from viz_attn.text.wording import joined, percent

Attend = Callable[[Sequence[IntArray], Aim], Iterable[Attended]]
NOTHING_KNOWN = "The model knows nothing in this text. Try some ordinary words."
PAIR = "The separator makes this a pair of texts, and the model read it so."
UNCHECKED = "This model is unchecked: no example has confirmed the settings it was given."


class Coverage(NamedTuple):
    """How much of some texts the model could read."""

    tokens: int
    unknown: int  # of those tokens
    unread: int  # texts in which it knows nothing
    cut_off: Counter[str]  # texts, by the part that was read


@dataclass(frozen=True, eq=False)
class Classifier:
    model: Model
    class_names: tuple[str, ...]
    unchecked: bool = False  # it rests on settings that no example has confirmed
    learned: LearnedTexts = field(default_factory=LearnedTexts)
    language: str = ""  # of a bundled model, which warns of a text in any other
    clear_from: float = 0  # the confidence below which a bundled model takes no side

    def predict(self, texts: Iterable[Text]) -> FloatArray:
        """Probabilities (texts, classes)."""
        if isinstance(texts, str):
            raise InputError("predict takes a list of texts. For one text, pass [text].")
        if self.model.pairs and isinstance(texts, tuple) and [*map(type, texts)] == [str, str]:
            raise InputError("This tuple may be one pair or two texts. Pass [(a, b)], or [a, b].")
        rows = self.model.tokenizer.encode_many(list(texts)).rows
        return self.output.probabilities(self.model.logits(rows))

    def predict_with_coverage(self, texts: Sequence[Text]) -> tuple[FloatArray, Coverage]:
        read = self.model.tokenizer.encode_many(texts)
        kept = zip(map(self.model.kept, read.rows), read.rows, strict=True)
        cut_off = Counter(part_read(part) for part, ids in kept if len(part) < len(ids))
        coverage = Coverage(read.tokens, read.unknown, sum(not len(x) for x in read.rows), cut_off)
        return self.output.probabilities(self.model.logits(read.rows)), coverage

    def explain(self, text: Text, label: str | None = None) -> Explanation:
        """The prediction, where the model looked, and what each token contributed.

        `label` picks one of several independent labels.
        """
        return self._one(self.model.attend, text, label)

    def glance(self, text: Text, label: str | None = None) -> Explanation:
        """As `explain`, at twice the speed in a deep model, whose contributions are then NaN."""
        return self._one(self.model.glance, text, label)

    def explain_many(
        self, texts: Sequence[Text], label: str | None = None
    ) -> list[Explanation | None]:
        """As `explain`, in batches. None stands for a text in which the model reads nothing."""
        return self._many(self.model.attend, texts, label)

    def _one(self, attend: Attend, text: Text, label: str | None) -> Explanation:
        [explanation] = self._many(attend, [text], label)
        if not as_one(text).strip():
            raise InputError("There is no text to read. Type a sentence.")
        if explanation is None:
            raise InputError(NOTHING_KNOWN)
        return explanation

    def _many(
        self, attend: Attend, texts: Sequence[Text], label: str | None
    ) -> list[Explanation | None]:
        encoded = [self.model.tokenizer.encode(text) for text in texts]
        order = np.argsort([-len(tokens) for tokens in encoded], kind="stable")
        rows, aim = [encoded[i].ids for i in order], partial(self.output.aim, label=label)
        explanations: list[Explanation | None] = [None] * len(texts)
        for i, run in zip(order, attend(rows, aim), strict=True):
            found = self._explanation(texts[i], encoded[i], run)
            explanations[i] = found if any(start < end for start, end in found.spans) else None
        return explanations

    def attend(self, text: Text) -> AttentionMaps:
        """The weights of every layer and head, for a model with more than one row of them."""
        tokens = self.model.tokenizer.encode(text)
        if not any(start < end for start, end in tokens.spans):
            raise InputError(NOTHING_KNOWN)
        return self.model.maps(tokens)

    def head_effects(
        self, text: Text, label: str | None = None, progress: Progress = None
    ) -> FloatArray:
        """The fall in margin, over the same rival, with each head off: (layers, heads)."""
        direction, row = self.glance(text, label).direction, self.model.tokenizer.encode(text).ids
        return self.model.head_effects(row, direction, progress)

    def study(self, text: Text, label: str | None = None) -> Study:
        """The explanation, with the slower measures on request."""
        return Study(self.explain(text, label), self.model)

    def check(self, text: Text, label: str | None = None) -> TrustCheck:
        """Whether the most-attended words are the ones that change the prediction."""
        return trust.check(self.study(text, label))

    @cached_property
    def evenly(self) -> "Classifier":
        """The same model with its attention spread evenly, to see how much attention matters."""
        return replace(self, model=self.model.evenly())

    def coloured_by(self, layer: int) -> "Classifier":
        """The same model, explained by this attention layer in place of the last."""
        if layer not in range(self.model.layers):
            last = self.model.layers - 1
            raise InputError(f"There is no attention layer {layer}. They run from 0 to {last}.")
        return self._by_layer[layer]

    @cached_property
    def _by_layer(self) -> list["Classifier"]:
        others = range(self.model.layers - 1)
        return [*(replace(self, model=self.model.coloured_by(layer)) for layer in others), self]

    @cached_property
    def output(self) -> Output:
        return OUTPUTS[self.model.activation](self.class_names)

    @property
    def independent_labels(self) -> bool:
        """Several sigmoids: the probabilities don't add up to 1."""
        return self.model.activation == "sigmoid" and self.model.outputs > 1

    def save(self, path: str | PathLike[str]) -> None:
        """Write one .keras file, or .zip for a transformer. One there is replaced when done."""
        facts = {"class_names": self.class_names, "unchecked": self.unchecked}
        self.model.save(path, facts | {"learned": self.learned.saved})

    @classmethod
    def restore(cls, model: Model, facts: dict[str, Any]) -> "Classifier":
        """From a reopened model, and the facts that were saved with it."""
        learned = LearnedTexts(facts.pop("learned", ""))
        return cls(model, tuple(facts.pop("class_names")), learned=learned, **facts)

    def _explanation(self, given: Text, everything: Tokens, run: Attended) -> Explanation:
        fed, kept = run.places != PADDING, self.model.kept(everything.ids)
        tokens = everything.take(run.places[fed])
        attention = by_position(run.weights[-1]).mean(0)
        contributions = contributions_of(run)
        return Explanation(
            text=tokens.text,
            given=given,
            tokens=tokens.labels,
            spans=tokens.spans,
            unknown=tokens.unknown,
            places=run.places,
            read=read(everything, kept),
            class_names=self.class_names,
            probabilities=self.output.probabilities(run.logits),
            prediction=self.output.prediction(run.direction),
            confidence=float(self.output.confidence(run.logits, run.direction)),
            logits=run.logits,
            direction=run.direction,
            margin=float(run.logits @ run.direction),
            attention=attention[fed],
            padding_attention=float(attention[~fed].sum()),
            contributions=contributions[fed],
            padding_contribution=float(contributions[~fed].sum()),
            bias=run.bias,
            remarks=tuple(self._remarks(everything, kept, len(tokens))),
            asides=(
                *[PAIR] * (isinstance(given, str) and tokens.pair),
                *(added_share(tokens, attention[fed]) if self.model.self_attention else ()),
            ),
            is_score=self.model.activation == "linear",
            language=self.language,
            clear_from=self.clear_from,
        )

    def _remarks(self, everything: Tokens, kept: IntArray, fed: int) -> Iterator[str]:
        if self.unchecked:
            yield UNCHECKED
        if len(kept) < len(everything):
            yield f"The model read only {part_read(kept)}."
        yield from self.model.faults(fed)


def contributions_of(run: Attended) -> FloatArray:
    if run.contributions is not None:
        return run.contributions
    if not run.slopes:
        return np.full(len(run.places), np.nan)
    pairs = zip(run.weights, run.slopes, strict=True)
    return np.sum([by_position(weights * by).sum(0) for weights, by in pairs], 0)


def added_share(tokens: Tokens, attention: FloatArray) -> Iterator[str]:
    if added := [i for i, (start, end) in enumerate(tokens.spans) if start == end]:
        names = joined(list(dict.fromkeys(tokens.labels[i] for i in added)))
        share = percent(attention[added].sum())
        yield f"{share} of this text's attention went to {names}, which the tokenizer adds."


def by_position(values: FloatArray) -> FloatArray:
    """(..., T) → (every head and query, T)"""
    return values.reshape(int(np.prod(values.shape[:-1])), values.shape[-1])


def part_read(kept: IntArray) -> str:
    """An added token may be kept at either end, whichever is cut."""
    second = min(1, len(kept) - 1)
    return f"the {'last' if kept[second] > second else 'first'} {len(kept):,} tokens"


def read(tokens: Tokens, kept: IntArray) -> Span:
    """The stretch of the text that is not cut off. Added tokens may be kept beyond it."""
    if len(kept) == len(tokens):
        return 0, len(tokens.text)
    typed = np.flatnonzero([start < end for start, end in tokens.spans])
    if not len(inside := np.intersect1d(typed, kept)):
        return 0, 0
    start = tokens.spans[inside[0]][0] if inside[0] > typed[0] else 0
    return start, tokens.spans[inside[-1]][1] if inside[-1] < typed[-1] else len(tokens.text)
