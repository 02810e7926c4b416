"""The sentences under the heatmap: the verdict, what the model couldn't read, and its faults."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.explain.study import Study
from viz_attn.text.scripts import fitting_model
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


def verdict_on(study: Study) -> list[str]:
    """The verdict and a remark on it, unless the model could hardly read the text."""
    if study.explanation.mostly_unknown:
        return []
    check = get_check(study)
    return [check.sentence, check.remark]


def show_notes(name: str, study: Study) -> None:
    explanation = study.explanation
    if verdict := verdict_on(study):
        icon, (sentence, remark) = ICONS.get(get_check(study).verdict, NEUTRAL), verdict
        st.markdown(f"{icon} {plain(sentence)}" + (remark and f"  \n:small[{remark}]"))
    if explanation.notes:
        st.markdown(f"{WARNING} {plain(' '.join(explanation.notes))}")
    if explanation.mostly_unknown:
        offer_another_model(name, explanation.text)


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
