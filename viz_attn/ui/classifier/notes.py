"""The sentences under the heatmap: the verdict, what the model couldn't read, and its faults."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.explain.study import Study, title_of
from viz_attn.results.trust_check import TrustCheck
from viz_attn.text.scripts import fitting_model
from viz_attn.ui import classifiers
from viz_attn.ui.classifier.studies import get_check
from viz_attn.ui.classifier.view import ClassifierView
from viz_attn.ui.escaping import plain

WARNING = ":orange[:material/warning:]"
NEUTRAL = ":gray[:material/info:]"
ICONS = {
    "yes": ":green[:material/check_circle:]",
    "partly": ":orange[:material/contrast:]",
    "no": ":red[:material/cancel:]",
}


def verdict_of(check: TrustCheck | None) -> list[str]:
    return [check.sentence, check.remark] if check else []


def show_notes(view: ClassifierView, name: str, study: Study) -> TrustCheck | None:
    """The model's own notes don't wait for the verdict. It has none on a text it can't read."""
    explanation, first = study.explanation, st.container(key="verdict", gap=None)
    if explanation.notes:
        st.markdown(f"{WARNING} {plain(' '.join(explanation.notes))}")
    if explanation.mostly_unknown:
        offer_another_model(name, explanation.text)
        return None
    with first:
        check = get_check(view, study)
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            show_verdict(view, check)
    return check


def show_verdict(view: ClassifierView, check: TrustCheck | None) -> None:
    if check:
        icon, remark = ICONS.get(check.verdict, NEUTRAL), check.remark
        sentence = f"{icon} {plain(check.sentence)}" + (remark and f"  \n:small[{remark}]")
        st.markdown(sentence, width="content")
        if check.verdict in ("partly", "no") and view.colour != check.best:
            show = partial(view.update, colour=check.best)
            label = f"Show {title_of(check.best).lower()}, which passed"
            st.button(label, type="tertiary", on_click=show)
    elif view.stopped:
        st.markdown(f"{NEUTRAL} The test of this attention was stopped.", width="content")
        st.button("Go on", type="tertiary", on_click=partial(view.reset, "stopped"))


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
