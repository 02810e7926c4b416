"""The prediction and the coloured text, with words that can be struck out."""

import json
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import streamlit as st

from viz_attn import charts
from viz_attn.charts.export.texts import Shown, Texts
from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.text.tokens import Span
from viz_attn.ui import link, live
from viz_attn.ui.assets import component
from viz_attn.ui.classifier.studies import get_scores, get_study
from viz_attn.ui.classifier.view import ClassifierView
from viz_attn.ui.view import visitor

STYLE = Path(charts.__file__).with_name("text.css")
HEATMAP = component(Path(__file__), '<div class="va-root"></div>', isolate_styles=False)


def settle_struck(view: ClassifierView, text: str) -> None:
    """Editing the text brings its words back."""

    def apart(spans: Sequence[Span]) -> bool:
        edges = [0, *(edge for span in sorted(spans) for edge in span), len(text)]
        return edges == sorted(edges)

    view.based_on(text, "struck")
    link.settle(view, "struck", apart)


def blanked(text: str, spans: Sequence[Span]) -> str:
    """The text with these stretches turned to spaces, so that the rest keeps its place."""
    for start, end in spans:
        text = text[:start] + " " * (end - start) + text[end:]
    return text


@dataclass(frozen=True)
class Scene:
    """The page's view, of this text by this model."""

    view: ClassifierView
    classifier: Classifier
    title: str
    text: str

    @property
    def shown(self) -> Shown:
        view, label = self.view, self.view.label or None
        classifier = self.classifier.evenly if view.even else self.classifier
        study = get_study(classifier, blanked(self.text, view.struck), label)
        actual = get_study(self.classifier, self.text, label).explanation
        before = actual if view.even or view.struck else None
        return Shown(study, self.title, self.text, view.struck, before)

    def pictures(self) -> dict[str, str]:
        shown, measure = self.shown, self.view.colour
        get_scores(shown.study, measure)
        [html], legend = Texts([shown], measure).drawn("Click a word to strike it out.")
        return {"prediction": shown.prediction, "html": html + legend}

    def preview(self, question: dict[str, Any]) -> bytes | None:
        """The pictures of a newer text, unless they need work that a visitor may want to stop."""
        view = copy(self.view)
        view.reset("struck")
        newer = replace(self, view=view, text=question.get("text", ""))
        if view.colour in newer.shown.study.at_hand():
            return json.dumps(newer.pictures()).encode()
        return None

    def toggle(self, pressed: list[int]) -> None:
        """Strike a word out, or bring it back. The text may be newer than this scene."""
        view, span, text = self.view, tuple(pressed), visitor().text or self.text
        view.based_on(text, "struck")
        if span in view.struck:
            view.struck = tuple(other for other in view.struck if other != span)
            return
        with suppress(InputError):  # the page says why it has no words
            study = get_study(self.classifier, blanked(text, view.struck), None)
            words = {(start, end) for start, end in study.explanation.word_spans if start < end}
            if words == {span}:
                st.toast("One word has to stay.")
            else:
                view.struck = tuple(sorted({*view.struck, *(words & {span})}))


def show_heatmap(scene: Scene) -> None:
    live.listen("heatmap", scene.preview)
    live.on("word", scene.toggle)
    HEATMAP(key="heatmap", data=scene.pictures() | live.stamp())
