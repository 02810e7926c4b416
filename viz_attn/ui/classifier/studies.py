"""A visitor's latest results, kept so that changing a control recomputes nothing."""

import streamlit as st

from viz_attn.arrays import FloatArray
from viz_attn.explain import trust
from viz_attn.explain.classifier import Classifier
from viz_attn.explain.study import MEASURES, Study
from viz_attn.results.trust_check import TrustCheck
from viz_attn.ui.memory import remembered

KEPT = 6  # enough for a text, its what-ifs and a comparison


def get_study(classifier: Classifier, text: str, label: str | None) -> Study:
    inputs = (classifier, text, label)
    return remembered("study", inputs, lambda: classifier.study(text, label), KEPT)


def get_check(study: Study) -> TrustCheck:
    return remembered("check", study, lambda: trust.check(study), KEPT)


def get_scores(study: Study, measure: str) -> FloatArray:
    """With a progress bar where it takes long. Any keystroke or click stops the work."""
    if measure in study.at_hand():
        return study.scores(measure)
    bar, doing = st.empty(), f"{MEASURES[measure].title} takes a while on a text this long…"
    scores = study.scores(measure, lambda done: bar.progress(done, doing))
    bar.empty()
    return scores
