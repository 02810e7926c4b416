"""What the Classifier page offers to export. Its web page holds the view and any comparison."""

from collections.abc import Sequence

import streamlit as st

from viz_attn.charts.export.texts import Shown, Texts, page
from viz_attn.explain import trust
from viz_attn.explain.caveats import caveats, mostly_unknown
from viz_attn.explain.study import Study
from viz_attn.ui import export
from viz_attn.ui.classifier.heatmap import Scene

EVEN = "Attention is spread evenly: every token has the same weight."
AGREES = "This model was trained to make its attention agree with leave-one-out."


def offer_view(title: str, scene: Scene) -> None:
    study = scene.study
    shown = Shown(study, title, scene.text, scene.struck, scene.before)
    view = Texts([shown], scene.measure, lambda: notes_on(study))
    parts = st.session_state["exported texts"] = [view]
    export.offer("Coloured text", view.figure)
    export.offer_html("classifier", lambda: page(parts))


def offer_comparison(shown: Sequence[Shown], measure: str) -> None:
    st.session_state["exported texts"].append(both := Texts(shown, measure))
    export.offer("Comparison", both.figure)


def notes_on(study: Study) -> list[str]:
    """What the page says under the heatmap."""
    classifier, notes = study.classifier, caveats(study.classifier, study.explanation)
    if classifier.even:
        return [EVEN, *notes]
    if mostly_unknown(study.explanation):
        return notes
    check = trust.check(study)
    return [check.sentence, *[AGREES] * bool(classifier.trained_to_agree and check.curves), *notes]
