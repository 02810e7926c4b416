"""The prediction and the coloured text, with words that can be struck out."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import streamlit as st

from viz_attn import charts
from viz_attn.charts.export.texts import Shown, Texts
from viz_attn.explain.classifier import Classifier
from viz_attn.explain.study import Study
from viz_attn.text.tokens import Span
from viz_attn.ui import link, live
from viz_attn.ui.assets import component
from viz_attn.ui.classifier.studies import get_scores, get_study

STYLE = Path(charts.__file__).with_name("text.css")
HEATMAP = component(Path(__file__), '<div class="va-root"></div>', isolate_styles=False)


def struck_words(text: str) -> list[Span]:
    """The stretches of this text that the visitor has struck out. Editing the text clears them."""

    def valid(spans: list[list[int]]) -> bool:
        edges = [edge for start, end in sorted(spans) for edge in (start, end)]
        return all(type(e) is int and 0 <= e <= len(text) for e in edges) and edges == sorted(edges)

    if st.session_state.get("struck_text") != text:
        st.session_state["struck_text"], st.session_state["struck"] = text, []
    return [
        (start, end) for start, end in st.session_state[link.bind("struck", [], valid, "struck")]
    ]


def blanked(text: str, spans: Sequence[Span]) -> str:
    """The text with these stretches turned to spaces, so that the rest keeps its place."""
    for start, end in spans:
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def restore_words() -> None:
    st.session_state["struck"] = []


@dataclass(frozen=True)
class Scene:
    """All that the picture depends on."""

    classifier: Classifier
    text: str
    struck: Sequence[Span]
    label: str | None
    measure: str
    even: bool

    @property
    def study(self) -> Study:
        classifier = self.classifier.evenly if self.even else self.classifier
        return get_study(classifier, blanked(self.text, self.struck), self.label)

    @property
    def shown(self) -> Shown:
        actual = get_study(self.classifier, self.text, self.label).explanation
        changed = self.even or self.struck
        return Shown(self.study, "", self.text, self.struck, actual if changed else None)

    def prediction(self) -> str:
        return self.shown.prediction

    def pictures(self) -> dict[str, str]:
        get_scores(self.study, self.measure)
        [html], legend = Texts([self.shown], self.measure).drawn("Click a word to strike it out.")
        return {"prediction": self.prediction(), "html": html + legend}

    def preview(self, question: dict[str, Any]) -> bytes | None:
        """The pictures of a newer text, unless they need work that a visitor may want to stop."""
        newer = replace(self, text=question["text"], struck=())
        if self.measure in newer.study.at_hand():
            return json.dumps(newer.pictures()).encode()
        return None


def show_heatmap(scene: Scene) -> None:
    explanation = scene.study.explanation

    def toggle() -> None:
        span, spans = st.session_state["heatmap"].get("word"), st.session_state["struck"]
        if span in spans:
            st.session_state["struck"] = [other for other in spans if other != span]
        elif span and sum(start < end for start, end in explanation.word_spans) > 1:
            st.session_state["struck"] = sorted([*spans, span])
        elif span:
            st.toast("One word has to stay.")

    live.listen("heatmap", scene.preview)
    HEATMAP(key="heatmap", data=scene.pictures() | live.stamp(), on_word_change=toggle)
