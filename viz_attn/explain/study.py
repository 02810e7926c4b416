"""The measures of what each word did to a prediction, for any kind of model."""

from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.explain.integration import integrate
from viz_attn.models.output import OUTPUTS, Output
from viz_attn.models.protocol import PADDING, Model, Progress
from viz_attn.results.drawing import Drawn, figure_of
from viz_attn.results.explanation import Explanation
from viz_attn.text.tokens import word_numbers

ROUND_TOKENS = 250_000  # about a second's work: as much as a verdict spends on a measure
REPORTS = 3  # of progress in a round, at each of which the work can be stopped


class Values(NamedTuple):
    values: FloatArray  # (tokens,), or (words,) for a measure of whole words
    total: str = ""  # a sentence on what they add up to
    steps: int = 0  # along a path, if it has one


class Study(Drawn):
    """One explained text. Each measure is computed when first asked for, and kept.

    Without its model, it has only the measures that come with the explanation.
    """

    def __init__(self, explanation: Explanation, model: Model | None = None) -> None:
        self.explanation, self._model = explanation, model
        self._values: dict[str, Values] = {}
        self._falls: dict[int, float] = {}

    def measured(self, measure: str, progress: Progress = None) -> Values:
        if measure not in MEASURES:
            raise InputError(f"There is no measure {measure!r}. Choose from {', '.join(MEASURES)}.")
        if measure not in self._values:
            self._values[measure] = MEASURES[measure].compute(self, progress)
        return self._values[measure]

    def scores(self, measure: str, progress: Progress = None) -> FloatArray:
        """Each word's value by one of `MEASURES`: (words,)."""
        values = self.measured(measure, progress).values
        return values if MEASURES[measure].of_words else self.explanation.by_word(values)

    @cached_property
    def quick(self) -> bool:
        """Whether even the slow measures take only about one round."""
        return self._model is not None and len(self.deletable) <= self.runs_per_round

    def at_hand(self, *chosen: str) -> list[str]:
        """The measures that take no time to speak of, and the `chosen`."""
        return [name for name, m in MEASURES.items() if not m.slow or name in chosen or self.quick]

    def figure(self, measure: str = "attention", beside: Sequence["Study"] = ()) -> Any:
        """The coloured text, to `save` or to show. Studies `beside` it share its scale."""
        return figure_of(self, measure, beside)

    # Running the model on variants of the text

    @property
    def model(self) -> Model:
        if self._model is None:
            raise InputError("An explanation lacks this measure. classifier.study(text) has it.")
        return self._model

    @property
    def output(self) -> Output:
        return OUTPUTS[self.model.activation](self.explanation.class_names)

    @cached_property
    def deletable(self) -> IntArray:
        """Words, by number. Added tokens are not the writer's to delete."""
        return np.flatnonzero([start < end for start, end in self.explanation.word_spans])

    @cached_property
    def runs_per_round(self) -> int:
        return max(
            1, int(ROUND_TOKENS / self.model.cost / self.model.width(len(self.explanation.places)))
        )

    @cached_property
    def whole(self) -> tuple[IntArray, IntArray, IntArray]:
        """Every id, the word that each is of, and the words that are explained.

        Cut-off tokens are among them, since they move up when a word is deleted.
        """
        tokens, places = (
            self.model.tokenizer.encode(self.explanation.given),
            self.explanation.places,
        )
        owners = word_numbers(tokens.text, tokens.spans)
        return tokens.ids, owners, np.unique(owners[places[places != PADDING]])

    def without(self, deletions: Sequence[IntArray], progress: Progress = None) -> FloatArray:
        """The logits with each set of words deleted: (sets, outputs)."""
        (ids, owners, words), rows = self.whole, []
        for deleted in deletions:
            stays = np.ones(owners[-1] + 1, bool)
            stays[words[deleted]] = False
            rows.append(ids[stays[owners]])
        if not progress:
            return self.model.logits(rows)
        return np.concatenate(
            [self.model.logits(rows[some]) for some in self.rounds(rows, progress)]
        )

    def rounds(self, runs: Sized, progress: Progress, cost: int = 1) -> Iterator[slice]:
        """Parts of some work, with a report before each. Whoever watches gets more of them."""
        size = max(1, self.runs_per_round // cost // (REPORTS if progress else 1))
        for start in range(0, len(runs), size):
            if progress:
                progress(start / len(runs))
            yield slice(start, start + size)

    def falls(self, chosen: IntArray, progress: Progress = None) -> FloatArray:
        """The fall in the prediction's probability when each of these words is deleted."""
        e, (ids, owners, words) = self.explanation, self.whole
        waiting = np.setdiff1d(np.intersect1d(chosen, self.deletable), list(self._falls))
        for some in self.rounds(waiting, progress):
            batch = waiting[some]
            if (logits := self.model.without_each(ids, owners, words[batch])) is None:
                logits = self.without(list(batch[:, None]))
            falls = e.confidence - self.output.confidence(logits, e.direction)
            self._falls.update(zip(batch.tolist(), falls, strict=True))
        return np.array([self._falls.get(word, 0.0) for word in chosen.tolist()])


def contribution(study: Study, progress: Progress) -> Values:
    e = study.explanation
    if e.leftover is None:
        return Values(e.contributions)
    parts = {"the words": e.contributions.sum(), "padding": e.padding_contribution}
    parts |= {"biases": e.bias, "left over": e.leftover}
    return Values(e.contributions, f"Contributions {adding_up(e.margin, parts)}")


def leave_one_out(study: Study, progress: Progress) -> Values:
    return Values(study.falls(np.arange(len(study.explanation.words)), progress))


def integrated_gradients(study: Study, progress: Progress) -> Values:
    e, fed = study.explanation, study.explanation.places != PADDING

    def gradients(scales: FloatArray) -> tuple[FloatArray, FloatArray]:
        rounds = study.rounds(scales, progress, cost=2) if progress else [slice(None)]
        parts = [study.model.path_gradients(study.whole[0], scales[s], e.direction) for s in rounds]
        margins, slopes = map(np.concatenate, zip(*parts, strict=True))
        return margins, slopes

    values, start, steps = integrate(gradients, *study.model.path_steps)
    parts = {"the words": values[fed].sum(), "padding": values[~fed].sum()}
    parts |= {study.model.baseline: start, "left over": e.margin - start - values.sum()}
    total = f"In {steps} steps, integrated gradients {adding_up(e.margin, parts)}"
    return Values(values[fed], total, steps)


def adding_up(margin: float, parts: dict[str, Any]) -> str:
    terms = ", ".join(f"{name} {part:+.2f}" for name, part in parts.items() if abs(part) > 0.005)
    return f"add up to the margin of {margin:.2f}{': ' * bool(terms)}{terms}."


@dataclass(frozen=True)
class Measure:
    title: str
    hint: str  # a few plain words, under its title
    compute: Callable[[Study, Progress], Values]
    reading: str  # how to read its colours; {} is the prediction
    signed: bool = True  # positive supports the prediction
    slow: bool = False  # it runs the model many times
    of_words: bool = False  # a word's pieces have no values of their own


MEASURES = {
    "attention": Measure(
        "Attention",
        "Where it looks",
        lambda study, progress: Values(study.explanation.attention),
        "Stronger colour is more attention, and 1 would be all of it.",
        signed=False,
    ),
    "contribution": Measure(
        "Contribution",
        "For or against",
        contribution,
        "How hard each word pushed: blue is for {}, orange against.",
    ),
    "leave_one_out": Measure(
        "Leave-one-out",
        "Word taken out",
        leave_one_out,
        "How far {} falls without each word: blue is for it, orange against.",
        slow=True,
        of_words=True,
    ),
    "integrated_gradients": Measure(
        "Integrated gradients",
        "Words faded in",
        integrated_gradients,
        "What each word adds as the text fades in from nothing: blue is for {}, orange against.",
        slow=True,
    ),
}


def title_of(method: str) -> str:
    """Of a measure, or of the random words that the deletion test sets beside them."""
    return MEASURES[method].title if method in MEASURES else "Random words"
