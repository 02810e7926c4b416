"""The accuracy, the confusion matrix, and the texts of the chosen cell."""

from functools import partial

import numpy as np
import streamlit as st

from viz_attn.charts import dataset as charts
from viz_attn.charts.export.dataset import bars_figure, confusion_figure
from viz_attn.evaluation.scores import Evaluation
from viz_attn.evaluation.scoring import Scoring
from viz_attn.explain.study import MEASURES
from viz_attn.text.tokens import as_one
from viz_attn.ui import export, link
from viz_attn.ui.classifier.controls import measure_picker
from viz_attn.ui.classifier.notes import NEUTRAL, WARNING, offer_another_model
from viz_attn.ui.dataset.labels import get_mapping, matching_of, show_mapping
from viz_attn.ui.dataset.picks import into, show_picks
from viz_attn.ui.dataset.texts import show_texts
from viz_attn.ui.dataset.view import Dataset, DatasetView
from viz_attn.ui.escaping import plain
from viz_attn.ui.memory import remembered

WIDE_MATRIX = 12  # classes: more take the page's whole width


def get_evaluation(data: Dataset) -> Evaluation:
    scoring, mapping = data.begin(Scoring), get_mapping(data)
    compute = partial(scoring.evaluation, data.labels, mapping)
    return remembered("table result", (scoring, scoring.done, data.table, mapping), compute)


def show_headline(view: DatasetView, result: Evaluation) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.container(key="headline").html(charts.headline(result))
        measure_picker(view, [name for name, each in MEASURES.items() if not each.slow])
        export.place()


def show_notes(name: str, data: Dataset, result: Evaluation) -> None:
    if result.swap:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"{WARNING} {plain(result.swap_note or '')}", width="content")
            st.button("Swap them", on_click=matching_of(data).match, args=[result.swap[0]])
    if result.notes:
        st.markdown(f"{NEUTRAL} {plain(' '.join(result.notes))}")
    if data.is_score and data.table.labels:
        st.markdown(f"{NEUTRAL} This model gives a score, so no text counts as right or wrong.")
    if result.unknown_share > 0.5:
        offer_another_model(name, " ".join(map(as_one, data.table.texts[:20])))
    show_mapping(data, result)


def show_cells(data: Dataset, result: Evaluation) -> None:
    names = result.class_names
    if len(names) > WIDE_MATRIX and result.judged:
        left, right = st.container(), st.container()
    else:
        left, right = st.columns([2, 3] if len(names) <= 6 else 2, gap="large")
    with left:
        title, places = (pick_cell if result.judged else pick_class)(data.view, result)
    if data.is_score:
        title = title.replace("the most confident", "the highest")
    with right:
        show_texts("cell", data, title, result.rows[places], data.view.colour)


def pick_cell(view: DatasetView, result: Evaluation) -> tuple[str, np.ndarray]:
    def exists(cell: tuple[int, ...]) -> bool:
        return not cell or cell in np.ndindex(result.confusion.shape)

    cell = link.settle(view, "cell", exists)
    html = charts.confusion(result, list(cell)) + charts.class_scores(result)
    show_picks("matrix", html, into(view, "cell"))
    export.offer("Confusion matrix", partial(confusion_figure, result))
    places = result.find(*cell)
    if cell:
        return f"Texts {result.cell_name(*cell)}", places
    return "Mistakes, the most confident first" if len(places) else "No mistakes", places


def pick_class(view: DatasetView, result: Evaluation) -> tuple[str, np.ndarray]:
    names = result.class_names
    counts = np.bincount(result.predicted, minlength=len(names)).tolist()
    number = link.settle(view, "predicted", range(len(names)), counts.index(max(counts)))
    bars = [charts.Bar(names[i], n, f"{n:,}", i) for i, n in enumerate(counts) if n]
    html = charts.bar_lists({"Prediction": bars}, "texts", number)
    show_picks("classes", html, into(view, "predicted"))
    export.offer("Predictions", partial(bars_figure, "Predictions", "", {"Texts": bars}))
    return f"Predicted {names[number]}, the most confident first", result.find(predicted=number)
