"""Texts that each teach something. Tests check that the bundled models still teach it."""

from typing import NamedTuple

import streamlit as st

from viz_attn.ui import live
from viz_attn.ui.classifier.view import ClassifierView
from viz_attn.ui.view import visitor


class Example(NamedTuple):
    model: str
    text: str
    lesson: str


EXAMPLES = {
    "contrast": Example(
        "english",
        "The first hour drags, but it ends on a wonderful note.",
        "What follows “but” wins. Strike out “wonderful”, and the answer flips.",
    ),
    "negation": Example(
        "english",
        "The hotel was not clean and I would not recommend it.",
        "Good words with “not” before them. Strike out each “not”, and watch.",
    ),
    "sarcasm": Example(
        "english",
        "Oh great, another three hours of my life that I will treasure forever.",
        "The model gets this wrong. Attention can be faithful to a mistake.",
    ),
    "padding": Example(
        "english-raffel",
        "The first hour drags, but it ends on a wonderful note.",
        "A widely copied model, which spends most of its attention on padding.",
    ),
    "中文": Example(
        "chinese",
        "房间很小，不过早餐很好吃，值得推荐。",
        "A Chinese review, read by its own model.",
    ),
}
OPENING = EXAMPLES["contrast"].text


def opening_text(model: str) -> str:
    return EXAMPLES["中文"].text if model == "chinese" else OPENING


def example_buttons(view: ClassifierView) -> None:
    """A press comes by post, so that it keeps its place among the visitor's keys."""

    def show(number: str) -> None:
        example = list(EXAMPLES.values())[int(number)]
        visitor().update(classifier=example.model, text=example.text)
        view.reset("struck")

    live.on("example", show)
    with st.container(
        horizontal=True, vertical_alignment="center", width="content", key="examples"
    ):
        st.caption("Try", width="content")
        for number, (name, example) in enumerate(EXAMPLES.items()):
            st.button(name, f"example-{number}", type="tertiary", help=example.lesson)
