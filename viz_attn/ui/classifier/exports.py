"""What the Classifier page offers to export. Its web page holds the view and any comparison."""

from dataclasses import replace

import streamlit as st

from viz_attn.charts.export.texts import Texts, page
from viz_attn.explain import trust
from viz_attn.explain.study import Study
from viz_attn.ui import export
from viz_attn.ui.classifier.heatmap import Scene


def offer_view(title: str, scene: Scene) -> None:
    shown = replace(scene.shown, name=title)
    view = Texts([shown], scene.measure, lambda: verdict_on(shown.study))
    parts = st.session_state["exported texts"] = [view]
    export.offer("Coloured text", view.figure)
    export.offer_html("classifier", lambda: page(parts))


def offer_comparison(both: Texts) -> None:
    st.session_state["exported texts"].append(both)
    export.offer("Comparison", both.figure)


def verdict_on(study: Study) -> list[str]:
    if study.explanation.mostly_unknown:
        return []
    check = trust.check(study)
    return [check.sentence, check.remark]
