"""The sentences under the heatmap: the verdict, what the model couldn't read, and its faults."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.explain.caveats import caveats, fitting_model, mostly_unknown
from viz_attn.explain.study import Study
from viz_attn.ui import classifiers
from viz_attn.ui.classifier.studies import get_check
from viz_attn.ui.escaping import plain

WARNING = ":orange[:material/warning:]"
NEUTRAL = ":gray[:material/info:]"
ICONS = {
    "yes": ":green[:material/check_circle:]",
    "partly": ":orange[:material/contrast:]",
    "no": ":red[:material/cancel:]",
}


def show_notes(name: str, study: Study) -> None:
    lost = mostly_unknown(study.explanation)
    if study.classifier.even:
        st.markdown(
            f"{NEUTRAL} Every token has the same weight now. The distance from the bar's end to its"
            " mark is how much attention mattered."
        )
    elif not lost:
        show_verdict(study)
    if notes := caveats(study.classifier, study.explanation):
        st.markdown(f"{WARNING} {plain(' '.join(notes))}")
    if lost:
        offer_another_model(name, study.explanation.text)


def show_verdict(study: Study) -> None:
    check = get_check(study)
    sentence = f"{ICONS.get(check.verdict, NEUTRAL)} {plain(check.sentence)}"
    if study.classifier.trained_to_agree and check.curves:
        sentence += (
            "  \n:small[This model was trained to make its attention agree with leave-one-out."
            " Ordinary attention isn't this good.]"
        )
    st.markdown(sentence)


def offer_another_model(name: str, text: str) -> None:
    if (fitting := fitting_model(text)) and fitting != name:
        st.button(
            f"Switch to {classifiers.TITLES[fitting]}", on_click=classifiers.choose, args=[fitting]
        )


@contextmanager
def offering_another_model(name: str, text: str) -> Iterator[None]:
    """For a text that the model can't read at all."""
    try:
        yield
    except InputError:
        offer_another_model(name, text)
        raise
