"""The sentences under the heatmap: the verdict, what the model couldn't read, and its faults."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.explain.study import Study, title_of
from viz_attn.loading import CLASSIFIERS
from viz_attn.results.explanation import Explanation
from viz_attn.results.trust_check import TrustCheck
from viz_attn.text.languages import by_script
from viz_attn.ui import classifiers
from viz_attn.ui.classifier.studies import get_check
from viz_attn.ui.classifier.view import ClassifierView
from viz_attn.ui.escaping import plain

WARNING = ":orange[:material/warning:]"
NEUTRAL = ":gray[:material/info:]"
QUESTION = "**Can you believe its attention?**"
SCOPE = "This tests the attention, and not whether the answer is right."
ICONS = {
    "yes": ":green[:material/check_circle:]",
    "partly": ":orange[:material/contrast:]",
    "no": ":red[:material/cancel:]",
}


def verdict_of(check: TrustCheck | None) -> list[str]:
    return [check.sentence, check.remark] if check else []


def show_notes(view: ClassifierView, name: str, study: Study) -> TrustCheck | None:
    """The model's own notes don't wait for the verdict. There is none without a real answer."""
    explanation, first = study.explanation, st.container(key="verdict", gap=None)
    show_remarks(explanation)
    if explanation.doubt:
        offer_another_model(name, explanation.text)
    if explanation.doubt or explanation.unclear:
        return None
    with first:
        check = get_check(view, study)
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            show_verdict(view, check)
    return check


def show_remarks(e: Explanation, faults: bool = True) -> None:
    for icon, notes in [
        (WARNING, [e.doubt, *e.faults * faults]),
        (NEUTRAL, [*e.asides, e.unclear]),
    ]:
        if any(notes):
            st.markdown(f"{icon} {plain(' '.join(filter(None, notes)))}")


def show_verdict(view: ClassifierView, check: TrustCheck | None) -> None:
    if check:
        sentence = f"{QUESTION} {ICONS.get(check.verdict, NEUTRAL)} {plain(check.sentence)}"
        if check.verdict in ICONS:
            sentence += f"  \n:small[:gray[{f'{SCOPE} {check.remark}'.strip()}]]"
        st.markdown(sentence, width="content")
        if check.verdict in ("partly", "no") and view.colour != check.best:
            show = partial(view.update, colour=check.best)
            label = f"Show {title_of(check.best).lower()}, which passed"
            st.button(label, type="tertiary", on_click=show)
    elif view.stopped:
        st.markdown(f"{NEUTRAL} The test of this attention was stopped.", width="content")
        st.button("Go on", type="tertiary", on_click=partial(view.reset, "stopped"))


def offer_another_model(name: str, text: str) -> None:
    if (language := by_script(text)) and language != CLASSIFIERS.get(name):
        fitting = language.lower()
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
