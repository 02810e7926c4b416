"""A model between upload and use: what its files hold, and what its owner has said so far."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from viz_attn.explain.classifier import Classifier
from viz_attn.keras_import.confirmation import Confirmation, confirm
from viz_attn.keras_import.examples import Example, read_examples
from viz_attn.keras_import.imported import ImportedClassifier
from viz_attn.keras_import.multi_head import ImportedLayer
from viz_attn.keras_import.restore import confirm_saved
from viz_attn.keras_import.search import Fit, find_settings
from viz_attn.keras_import.settings import Settings
from viz_attn.models.attention_layer import AttentionLayer


@dataclass(eq=False)
class Questionnaire:
    name: str
    opened: Classifier | ImportedClassifier | ImportedLayer
    answers: Settings = field(default_factory=dict)
    examples: list[Example] = field(default_factory=list)  # some settings reproduce these
    fit: Fit | None = None
    confirmation: Confirmation | None = None  # of the model that was last built
    built: tuple[Any, Classifier | AttentionLayer] | None = None  # with what it was built from

    @property
    def questions(self) -> list[str]:
        if isinstance(self.opened, Classifier):
            return []
        return list(dict.fromkeys([*self.opened.missing({}), *self.unanswered]))

    @property
    def unanswered(self) -> list[str]:
        return [] if isinstance(self.opened, Classifier) else self.opened.missing(self.answers)

    @property
    def outputs(self) -> int:
        if isinstance(self.opened, Classifier):
            return self.opened.model.outputs
        return self.opened.outputs if isinstance(self.opened, ImportedClassifier) else 0

    def model(self) -> Classifier | AttentionLayer:
        """The same object for as long as the answers and the examples stay the same."""
        inputs = dict(self.answers), list(self.examples)
        if not self.built or self.built[0] != inputs:
            opened = self.opened
            model = opened if isinstance(opened, Classifier) else opened.build(self.answers)
            self.confirmation = None
            if isinstance(model, Classifier) and self.examples:
                self.confirmation = (
                    confirm(opened, self.answers, self.examples, self.fit)
                    if isinstance(opened, ImportedClassifier)
                    else confirm_saved(model, self.examples)
                )
                model = replace(model, unchecked=not self.confirmation.complete)
            self.built = inputs, model
        return self.built[1]

    def confirmed(self) -> Confirmation | None:
        self.model()
        return self.confirmation

    def check(self, given: Any, progress: Callable[[float], object] = lambda done: None) -> None:
        """Let the examples correct the answers. One that they neither confirm nor refute stays."""
        examples = read_examples(given, self.outputs)
        if isinstance(self.opened, ImportedClassifier):
            fixed = {
                k: v for k, v in self.answers.items() if k in ("maxlen", "spare_rows", "num_words")
            }
            overruled = {*self.answers, *(["filters"] if "split" in self.answers else [])}
            trusted = {k: v for k, v in self.opened.bypassable.items() if k not in overruled}
            imported = replace(self.opened, bypassable=trusted)
            self.fit = fit = find_settings(imported, examples, fixed, self.answers, progress)
            refuted = [k for k, fits in fit.undecided.items() if self.answers.get(k) not in fits]
            self.answers = {k: v for k, v in self.answers.items() if k not in refuted} | fit.decided
        elif isinstance(self.opened, Classifier):
            confirm_saved(self.opened, examples)
        self.examples = examples
