"""A visitor's latest results, kept so that changing a control recomputes nothing."""

from functools import lru_cache

import streamlit as st

from viz_attn import trust
from viz_attn.arrays import FloatArray
from viz_attn.classifier import Classifier
from viz_attn.explain import Study
from viz_attn.results import TrustCheck


def get_study(classifier: Classifier, text: str, label: str | None) -> Study:
    return st.session_state.setdefault("studies", lru_cache(6)(Classifier.study))(
        classifier, text, label
    )


def get_check(study: Study) -> TrustCheck:
    return st.session_state.setdefault("checks", lru_cache(6)(trust.check))(study)


def get_scores(study: Study, measure: str) -> FloatArray:
    """With a progress bar where it takes long. Any keystroke or click stops the work."""
    if measure == "leave_one_out" and not study.quick:
        bar = st.empty()
        study.leave_one_out(progress=lambda done: bar.progress(done, "Leaving out each word…"))
        bar.empty()
    return study.scores(measure)
