"""The prediction and the coloured text, with words that can be struck out."""

import json
from collections.abc import Callable, Sequence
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
from viz_attn.explain.study import MEASURES, Study
from viz_attn.text.tokens import Span, Text, as_one
from viz_attn.ui import link, live
from viz_attn.ui.assets import component
from viz_attn.ui.classifier.studies import get_study, ready_measure
from viz_attn.ui.classifier.view import ClassifierView
from viz_attn.ui.text_box import asked_text, paired
from viz_attn.ui.view import visitor

Studied = Callable[[Classifier, Text, str | None], Study]

STYLE = Path(charts.__file__).with_name("text.css")
HEATMAP = component(Path(__file__), '<div class="va-root"></div>', isolate_styles=False)
HEADLINE = component(Path(__file__).with_stem("headline"), "<div></div>", isolate_styles=False)


def settle_struck(view: ClassifierView, text: Text) -> None:
    """Editing the text brings its words back."""

    def apart(spans: Sequence[Span]) -> bool:
        edges = [0, *(edge for span in sorted(spans) for edge in span), len(as_one(text))]
        return edges == sorted(edges)

    view.based_on(text, "struck")
    link.settle(view, "struck", apart)


def blanked(text: Text, spans: Sequence[Span]) -> Text:
    """The text with these stretches turned to spaces, so that the rest keeps its place."""
    whole = as_one(text)
    for start, end in spans:
        whole = whole[:start] + " " * (end - start) + whole[end:]
    return whole if isinstance(text, str) else (whole[: len(text[0])], whole[len(text[0]) + 1 :])


def coloured(shown: Shown, measure: str, chosen: str) -> str:
    hint = "Click a word to strike it out."
    if measure != chosen:
        hint = f"{MEASURES[chosen].title} follows when you pause."
    [html], legend = Texts([shown], measure).drawn(hint)
    return html + legend


@dataclass(frozen=True)
class Scene:
    """The page's view, of this text by this model."""

    view: ClassifierView
    classifier: Classifier
    title: str
    text: Text

    def shown(self, studied: Studied = get_study) -> Shown:
        view, label, before = self.view, self.view.label or None, None
        classifier = self.classifier.evenly if view.even else self.classifier
        study = studied(classifier, blanked(self.text, view.struck), label)
        if view.even or view.struck:
            before = studied(self.classifier, self.text, label).explanation
        return Shown(study, self.title, as_one(self.text), view.struck, before)

    def preview(self, question: dict[str, Any]) -> bytes:
        """The pictures of a newer text. A measure that would hold up the keys waits for a pause."""
        view, deep = copy(self.view), self.classifier.model.self_attention
        view.reset("struck")
        newer, measure = replace(self, view=view, text=asked_text(question)), view.colour
        if deep and measure != "contribution":
            shown, measure = newer.shown(glanced), "attention"
        elif measure not in (shown := newer.shown()).study.at_hand():
            measure = "attention"
        html = coloured(shown, measure, view.colour)
        return json.dumps({"prediction": shown.prediction, "html": html}).encode()

    def toggle(self, pressed: list[int]) -> None:
        """Strike a word out, or bring it back. The text may be newer than this scene."""
        view, span, who = self.view, tuple(pressed), visitor()
        first = self.text if isinstance(self.text, str) else self.text[0]
        text = paired(who.text or first, who.second if self.classifier.model.pairs else None)
        view.based_on(text, "struck")
        if span in view.struck:
            view.struck = tuple(other for other in view.struck if other != span)
            return
        with suppress(InputError):  # the page says why it has no words
            study = get_study(self.classifier, blanked(text, view.struck), None)
            border = len(text[0] if isinstance(text, tuple) else text)
            words = {  # of the same text, if there are two
                (start, end)
                for start, end in study.explanation.word_spans
                if start < end and (start < border) == (span[0] < border)
            }
            if words == {span}:
                st.toast("One word has to stay.")
            else:
                view.struck = tuple(sorted({*view.struck, *(words & {span})}))


def glanced(classifier: Classifier, text: Text, label: str | None) -> Study:
    return Study(classifier.glance(text, label))


def show_prediction(shown: Shown) -> None:
    HEADLINE(key="prediction", data={"html": shown.prediction} | live.stamp())


def show_heatmap(scene: Scene, shown: Shown) -> str:
    """Returns the measure that colours it."""
    live.listen("heatmap", scene.preview)
    live.on("word", scene.toggle)
    with st.container(key="waiting"):
        measure = ready_measure(scene.view, shown.study)
    html = coloured(shown, measure, scene.view.colour)
    HEATMAP(key="heatmap", data={"html": html} | live.stamp())
    return measure
