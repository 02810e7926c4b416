"""Texts that each teach something. Tests check that the bundled models still teach it."""

from typing import NamedTuple

import streamlit as st

from viz_attn.charts.export.texts import Shown
from viz_attn.loading import CLASSIFIERS
from viz_attn.ui import live
from viz_attn.ui.classifier.view import ClassifierView
from viz_attn.ui.view import visitor

SENTIMENTS, NEITHER = ["negative", "positive"], "neither positive nor negative"
JUDGES = "This model says whether a review is positive or negative, and how sure it is."


class Demo(NamedTuple):
    model: str
    text: str
    truth: str
    lesson: str  # with that model


EXAMPLES = {
    "contrast": Demo(
        "english",
        "The first hour drags, but the ending is wonderful.",
        "positive",
        "Click “wonderful” to strike it out, and watch the answer.",
    ),
    "negation": Demo(
        "english",
        "The hotel was not clean and I would not recommend it.",
        "negative",
        "Click each “not” to strike it out, and watch the answer.",
    ),
    "sarcasm": Demo(
        "english",
        "Oh great, another three hours of my life that I will treasure forever.",
        "negative",
        "Sarcasm says the opposite of what it means.",
    ),
    "no opinion": Demo("english", "The train leaves at nine on Tuesday.", NEITHER, ""),
    "flawed model": Demo(
        "english-raffel",
        "We waited for an hour, and the food was awful.",
        "negative",
        "This model has the flaws of much widely copied code.",
    ),
    "中文": Demo(
        "chinese",
        "房间很小，不过早餐很好吃，值得推荐。",
        "positive",
        "It says: “The room is small, but breakfast is delicious. Recommended.”",
    ),
}
OPENING = EXAMPLES["contrast"].text


def opening_text(model: str) -> str:
    return EXAMPLES["中文"].text if model == "chinese" else OPENING


def example_buttons(view: ClassifierView, model: str) -> None:
    """A press comes by post, so that it keeps its place among the visitor's keys.

    An example brings its own model only in place of another bundled one.
    """

    def show(number: str) -> None:
        example, who = list(EXAMPLES.values())[int(number)], visitor()
        if who.classifier in CLASSIFIERS:
            who.classifier = example.model
        who.update(text=example.text, second="")
        view.reset("struck")

    live.on("example", show)
    with st.container(gap=None):
        bundled = model in CLASSIFIERS
        st.caption(JUDGES * bundled)
        with st.container(horizontal=True, vertical_alignment="center", key="examples"):
            st.caption("Try", width="content")
            for number, (name, example) in enumerate(EXAMPLES.items()):
                if bundled or example.model == "english":
                    st.button(name, f"example-{number}", type="tertiary")


def show_truth(model: str, shown: Shown) -> None:
    """For an example as it was written, and a model that judges sentiment."""
    e = shown.explanation
    same = [each for each in EXAMPLES.values() if each.text == e.given]
    if not same or shown.actual or sorted(map(str.lower, e.class_names)) != SENTIMENTS:
        return
    truth, said = same[0].truth, NEITHER if e.unclear else e.prediction.lower()
    if said == truth:
        outcome = f"**The model is right:** this example is {truth}."
    else:
        missed = "misses it" if e.unclear else "is wrong"
        outcome = f":red[**The model {missed}:**] this example is really {truth}."
    st.markdown(" ".join([outcome, *(each.lesson for each in same if each.model == model)]))
