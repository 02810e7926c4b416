"""The prediction and the coloured text, with words that can be struck out."""

from collections.abc import Sequence
from pathlib import Path

import streamlit as st

from viz_attn import charts
from viz_attn.charts import text as draw
from viz_attn.explain import Study
from viz_attn.tokens import Span
from viz_attn.ui import link
from viz_attn.ui.assets import component
from viz_attn.ui.classifier.studies import get_scores

STYLE = Path(charts.__file__).with_name("text.css")
HEATMAP = component(Path(__file__), '<div class="va-root"></div>', isolate_styles=False)
READING = {
    "attention": "Stronger colour is more weight: where the model looked, for or against.",
    "contribution": "What each word added to the margin: blue is for {}, orange against.",
    "leave_one_out": "How far {} falls without each word: blue is for it, orange against.",
    "integrated_gradients": "Each word's part in the margin: blue is for {}, orange against.",
}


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


def show_prediction(study: Study, actual: Study) -> None:
    """With a mark for the actual prediction, if the study is of a changed text or model."""
    explanation = study.explanation
    before = actual.classifier.output.confidence(actual.explanation.logits, explanation.direction)
    st.html(draw.prediction(explanation, None if study is actual else float(before)))


def show_heatmap(study: Study, measure: str, text: str, struck: Sequence[Span]) -> None:
    explanation, values = study.explanation, get_scores(study, measure)

    def toggle() -> None:
        span, spans = st.session_state["heatmap"].get("word"), st.session_state["struck"]
        if span in spans:
            st.session_state["struck"] = [other for other in spans if other != span]
        elif span and sum(start < end for start, end in explanation.word_spans) > 1:
            st.session_state["struck"] = sorted([*spans, span])
        elif span:
            st.toast("One word has to stay.")

    top = draw.top_of(values)
    html = draw.heatmap(explanation, values, top, text, struck)
    reading = READING[measure].format(explanation.prediction) + " Click a word to strike it out."
    legend = draw.legend(reading, top, measure != "attention", html)
    HEATMAP(key="heatmap", data={"html": html + legend}, on_word_change=toggle)
