"""A model between upload and use: what its files hold, and what its owner has said so far."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from viz_attn.explain.classifier import Classifier
from viz_attn.keras_import.confirmation import Confirmation, confirm
from viz_attn.keras_import.examples import Example, read_examples
from viz_attn.keras_import.imported import ImportedClassifier, class_names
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
    files: list[str] = field(default_factory=list)  # the names of those that were dropped
    names: tuple[str, ...] = ()  # of the classes, once given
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

    @property
    def classes(self) -> int:
        opened = self.opened
        return len(opened.class_names) if isinstance(opened, Classifier) else max(2, self.outputs)

    def answer(self, key: str, value: Any) -> None:
        """An answer that can't be right is refused, and the earlier one stays."""
        if not isinstance(self.opened, Classifier):
            self.opened.known(self.answers | {key: value})
        self.answers[key] = value

    def name_classes(self, typed: str) -> None:
        self.names = class_names(typed, self.classes) if typed.strip() else ()

    def model(self) -> Classifier | AttentionLayer:
        """The same object for as long as the answers, the examples and the names stay the same."""
        inputs = dict(self.answers), list(self.examples)
        if not self.built or self.built[0] != inputs:
            opened = self.opened
            model = opened if isinstance(opened, Classifier) else opened.build(self.answers)
            self.confirmation = None
            if isinstance(model, Classifier) and self.examples:
                if isinstance(opened, ImportedClassifier):
                    self.confirmation = confirm(opened, self.answers, self.examples, self.fit)
                else:
                    self.confirmation = confirm_saved(model, self.examples)
                model = replace(model, unchecked=not self.confirmation.complete)
            self.built = inputs, model
        if isinstance(model := self.built[1], Classifier):
            if isinstance(self.opened, Classifier):
                names = self.names or self.opened.class_names
            else:
                names = self.names or tuple(f"class {i}" for i in range(len(model.class_names)))
            if names != model.class_names:
                self.built = inputs, replace(model, class_names=names)
        return self.built[1]

    def check(self, given: Any, progress: Callable[[float], object] = lambda done: None) -> None:
        """Let the examples correct the answers. One that they neither confirm nor refute stays."""
        self.examples, self.fit = [], None
        examples = read_examples(given, self.outputs)
        if isinstance(self.opened, ImportedClassifier):
            fixed = {k: v for k, v in self.answers.items() if k in ("spare_rows", "num_words")}
            overruled = {*self.answers, *(["filters"] if "split" in self.answers else [])}
            trusted = {k: v for k, v in self.opened.bypassable.items() if k not in overruled}
            imported = replace(self.opened, bypassable=trusted)
            self.fit = fit = find_settings(imported, examples, fixed, self.answers, progress)
            refuted = [k for k, fits in fit.undecided.items() if self.answers.get(k) not in fits]
            self.answers = {k: v for k, v in self.answers.items() if k not in refuted} | fit.decided
        elif isinstance(self.opened, Classifier):
            confirm_saved(self.opened, examples)
        self.examples = examples
