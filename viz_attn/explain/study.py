"""What each word did to a prediction, found by running the model on variants of the text."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.explain.integration import integrate
from viz_attn.results.explanation import IntegratedGradients
from viz_attn.text.tokens import word_numbers

if TYPE_CHECKING:
    from viz_attn.charts.export.figure import Figure
    from viz_attn.explain.classifier import Classifier

MEASURES = {
    "attention": "Attention",
    "contribution": "Contribution",
    "leave_one_out": "Leave-one-out",
    "integrated_gradients": "Integrated gradients",
}
ROUND_TOKENS = 250_000  # about a second's work: between two reports of progress, or for a verdict


class Study:
    """One text under one classifier. Each measure is computed when first asked for, and kept."""

    def __init__(self, classifier: "Classifier", text: str, label: str | None = None) -> None:
        self.classifier, self.label = classifier, label
        self.explanation = explanation = classifier.explain(text, label)
        tokens = classifier.tokenizer.encode(explanation.text)
        self._ids = tokens.ids  # cut-off tokens too: they move up when a word is deleted
        self._owners = word_numbers(explanation.text, tokens.spans)
        self._words = np.unique(self._owners[classifier.fed(tokens.ids)])
        self._falls: dict[int, float] = {}
        self._path: IntegratedGradients | None = None
        # Added tokens are not the writer's to delete.
        self.deletable = np.flatnonzero([start < end for start, end in explanation.word_spans])
        self.runs_per_round = max(1, ROUND_TOKENS // classifier.width(len(tokens)))

    @property
    def quick(self) -> bool:
        """Whether leaving out every word takes only one round."""
        return len(self.deletable) <= self.runs_per_round

    def scores(self, measure: str) -> FloatArray:
        """Each word's value by one of `MEASURES`: (words,)."""
        match measure:
            case "attention" | "contribution":
                return self.explanation.scores(measure)
            case "leave_one_out":
                return self.leave_one_out()
            case "integrated_gradients":
                return self.explanation.by_word(self.integrated_gradients().values)
        raise InputError(f"There is no measure {measure!r}. Choose from {', '.join(MEASURES)}.")

    def figure(self, measure: str = "attention", beside: Sequence["Study"] = ()) -> "Figure":
        """The coloured text, to `save` or to show. Studies `beside` it share its scale."""
        from viz_attn.charts.export.texts import Shown, Texts

        shown = [Shown(study) for study in (self, *beside)]
        return Texts(shown, measure, lambda: [n for each in shown for n in each.caveats]).figure()

    def _repr_html_(self) -> str | None:
        return self.figure()._repr_html_()

    def without(self, deletions: Sequence[IntArray]) -> tuple[FloatArray, FloatArray]:
        """The prediction's probability and margin with each set of words deleted: 2 × (sets,)."""
        classifier, direction = self.classifier, self.explanation.direction
        rows = []
        for words in deletions:
            stays = np.ones(self._owners[-1] + 1, bool)
            stays[self._words[words]] = False
            rows.append(classifier.cut(self._ids[stays[self._owners]]).copy())
        logits = classifier.logits(rows)
        return classifier.output.confidence(logits, direction), classifier.output.margin(
            logits, direction
        )

    def leave_one_out(
        self, words: IntArray | None = None, progress: Callable[[float], object] | None = None
    ) -> FloatArray:
        """The fall in the prediction's probability when a word is deleted: (words,).

        `words` picks some words by number. `progress` is told the share done, between rounds.
        """
        words = np.arange(len(self._words)) if words is None else words
        waiting = np.setdiff1d(np.intersect1d(words, self.deletable), list(self._falls))
        for start in range(0, len(waiting), self.runs_per_round):
            if progress:
                progress(start / len(waiting))
            batch = waiting[start : start + self.runs_per_round]
            after = self._without_each(batch)
            self._falls |= dict(
                zip(batch.tolist(), self.explanation.confidence - after, strict=True)
            )
        return np.array([self._falls.get(word, 0.0) for word in words.tolist()])

    def _without_each(self, words: IntArray) -> FloatArray:
        classifier, ids = self.classifier, self._ids
        if len(classifier.fed(ids)) < len(ids) or not classifier.runner.shares_states:
            return self.without(list(words[:, None]))[0]
        logits = classifier.runner.without_each(ids, self._owners, self._words[words])
        return classifier.output.confidence(logits, self.explanation.direction)

    def integrated_gradients(self) -> IntegratedGradients:
        """Of the margin, from zero embeddings, in steps enough to add up."""
        if self._path is None:
            ids = self.classifier.pad([self._ids])[0]
            runner, direction = self.classifier.runner, self.explanation.direction
            values, change, steps = integrate(lambda at: runner.path_gradients(ids, at, direction))
            padding = float(values[ids == 0].sum())
            self._path = IntegratedGradients(values[ids != 0], padding, change, steps)
        return self._path
