"""The accuracy, the confusion matrix, and the texts of the chosen cell."""

from functools import partial

import numpy as np
import streamlit as st

from viz_attn.charts import dataset as charts
from viz_attn.charts.export.dataset import bars_figure, confusion_figure
from viz_attn.evaluation.scores import Evaluation
from viz_attn.evaluation.scoring import Scoring
from viz_attn.explain.study import MEASURES
from viz_attn.ui import export, link
from viz_attn.ui.classifier.controls import measure_picker
from viz_attn.ui.classifier.notes import NEUTRAL, WARNING, offer_another_model
from viz_attn.ui.dataset.labels import get_mapping, show_mapping
from viz_attn.ui.dataset.picks import show_picks
from viz_attn.ui.dataset.texts import show_texts
from viz_attn.ui.dataset.work import Work
from viz_attn.ui.escaping import plain
from viz_attn.ui.memory import remembered

WIDE_MATRIX = 12  # classes: more take the page's whole width


def get_evaluation(work: Work) -> Evaluation:
    scoring, mapping = work.job(Scoring), dict(get_mapping(work))
    inputs = scoring, scoring.done, work.table, mapping
    return remembered(
        "table result", inputs, lambda: scoring.evaluation(work.table.labels, mapping)
    )


def show_headline(result: Evaluation) -> str:
    """Returns the measure to colour texts by."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.container(key="headline").html(charts.headline(result))
        measure = measure_picker([name for name, each in MEASURES.items() if not each.slow])
        export.place()
    return measure


def show_notes(name: str, work: Work, result: Evaluation) -> None:
    if result.swap:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"{WARNING} {plain(result.swap_note or '')}", width="content")
            st.button("Swap them", on_click=get_mapping(work).update, args=[result.swap[0]])
    if result.notes:
        st.markdown(f"{NEUTRAL} {plain(' '.join(result.notes))}")
    if result.unknown_share > 0.5:
        offer_another_model(name, " ".join(work.table.texts[:20]))
    show_mapping(work, result)


def show_cells(work: Work, result: Evaluation, measure: str) -> None:
    names = result.class_names
    if len(names) > WIDE_MATRIX and result.judged:
        left, right = st.container(), st.container()
    else:
        left, right = st.columns([2, 3] if len(names) <= 6 else 2, gap="large")
    with left:
        title, places = pick_cell(result) if result.judged else pick_class(result)
    with right:
        show_texts("cell", work, title, result.rows[places], measure)


def pick_cell(result: Evaluation) -> tuple[str, np.ndarray]:
    def valid(cell: list[int]) -> bool:
        return not cell or tuple(cell) in np.ndindex(result.confusion.shape)

    cell = st.session_state[key := link.bind("cell", [], valid)]
    show_picks("matrix", charts.confusion(result, cell) + charts.class_scores(result), key, [])
    export.offer("Confusion matrix", partial(confusion_figure, result))
    places = result.find(*cell)
    if cell:
        return f"Texts {result.cell_name(*cell)}", places
    return "Mistakes, the most confident first" if len(places) else "No mistakes", places


def pick_class(result: Evaluation) -> tuple[str, np.ndarray]:
    names = result.class_names
    counts = np.bincount(result.predicted, minlength=len(names)).tolist()
    key = link.bind("class", counts.index(max(counts)), range(len(names)))
    number = st.session_state[key]
    bars = [charts.Bar(names[i], n, f"{n:,}", i) for i, n in enumerate(counts) if n]
    show_picks("classes", charts.bar_lists({"Prediction": bars}, "texts", number), key)
    export.offer("Predictions", partial(bars_figure, "Predictions", "", {"Texts": bars}))
    return f"Predicted {names[number]}, the most confident first", result.find(predicted=number)
