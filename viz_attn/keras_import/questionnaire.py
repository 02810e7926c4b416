"""A model between upload and use: what its files hold, and what its owner has said so far."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from viz_attn.explain.classifier import Classifier
from viz_attn.keras_import.examples import Example, confirmed, read_examples, reproduces
from viz_attn.keras_import.found_model import Draft
from viz_attn.keras_import.multi_head import LayerDraft
from viz_attn.keras_import.search import Fit, find_settings
from viz_attn.keras_import.settings import Settings
from viz_attn.models.attention_layer import AttentionLayer


@dataclass(eq=False)
class Workbench:
    name: str
    opened: Classifier | Draft | LayerDraft
    answers: Settings = field(default_factory=dict)
    examples: list[Example] = field(default_factory=list)  # some settings reproduce these
    fit: Fit | None = None
    built: tuple[Any, Classifier | AttentionLayer] | None = None  # with what it was built from

    @property
    def questions(self) -> list[str]:
        return [] if isinstance(self.opened, Classifier) else self.opened.missing({})

    @property
    def unanswered(self) -> list[str]:
        return [] if isinstance(self.opened, Classifier) else self.opened.missing(self.answers)

    @property
    def outputs(self) -> int:
        if isinstance(self.opened, Classifier):
            return self.opened.model.outputs
        return self.opened.outputs if isinstance(self.opened, Draft) else 0

    def model(self) -> Classifier | AttentionLayer:
        """The same object for as long as the answers and the examples stay the same."""
        inputs = dict(self.answers), list(self.examples)
        if not self.built or self.built[0] != inputs:
            opened = self.opened
            model = opened if isinstance(opened, Classifier) else opened.build(self.answers)
            if isinstance(model, Classifier) and self.examples:
                lucky = self.fit is not None and not self.fit.convincing
                model = replace(model, unchecked=lucky or not reproduces(model, self.examples))
            self.built = inputs, model
        return self.built[1]

    def check(self, given: Any, progress: Callable[[float], object] = lambda done: None) -> None:
        """Let the examples correct the answers. One that they neither confirm nor refute stays."""
        examples = read_examples(given, self.outputs)
        if isinstance(self.opened, Draft):
            fixed = {k: v for k, v in self.answers.items() if k in ("maxlen", "spare_rows")}
            self.fit = fit = find_settings(self.opened, examples, fixed, self.answers, progress)
            refuted = [k for k, fits in fit.undecided.items() if self.answers.get(k) not in fits]
            self.answers = {k: v for k, v in self.answers.items() if k not in refuted} | fit.decided
        elif isinstance(self.opened, Classifier):
            confirmed(self.opened, examples)
        self.examples = examples
