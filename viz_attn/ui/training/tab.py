"""From a table to a running job."""

from typing import Any

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.files.tables.table import Table
from viz_attn.settings import limit, switched_on
from viz_attn.text.wording import counted
from viz_attn.training.rows import RareClasses
from viz_attn.training.run import Training
from viz_attn.ui import classifiers, widgets
from viz_attn.ui.engine import wait_for_keras
from viz_attn.ui.table import drop_table, example_table, has_table, settle_table
from viz_attn.ui.training.job import SLOT, TrainingJob, TrainingView
from viz_attn.ui.training.progress import follow_link, show_earlier, show_live, show_outcome
from viz_attn.ui.uploads import show_problem
from viz_attn.ui.view import view_of, visitor

CELLS = {"gru": "GRU", "lstm": "LSTM"}
POOLINGS = {"context": "Context (Yang et al.)", "key_query": "Key and query", "raffel": "Raffel"}
UNITS = (32, 64, 128, 256)
EPOCHS = {0: "To suit the table"} | {n: str(n) for n in (1, 2, 3, 5, 10, 20, 50, 100)}


def show_training() -> None:
    view = view_of(TrainingView)
    busy = view.busy  # asked once, as the run may end at any moment
    if view.job and not busy and not view.job.problem:
        if visitor().classifier == view.chosen:  # or they have chosen another since
            classifiers.choose(view.job.key)
        view.update(kept=[view.job, *view.kept], job=None)
    with st.container():  # keeps the rest in one place, with or without an outcome
        follow_link(view)
        if view.job and busy:
            show_live(view.job)
        elif view.job:
            show_problem(view.job.problem)
        elif view.kept:
            show_outcome(view, view.kept[0])
        if earlier := view.kept if view.job else view.kept[1:]:
            show_earlier(view, earlier)
        if view.kept and not busy:
            st.divider()
    if not switched_on("training"):
        st.text("Training is switched off on this server. Run viz-attn yourself to train a model.")
    elif not busy:
        offer_training(view)


def offer_training(view: TrainingView) -> None:
    drop_table()
    own = has_table()
    table, label = (settle_table(), "Train") if own else (example_table(), "Train on the example")
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button(label, type="primary", icon=":material/play_arrow:", disabled=not table)
        options = choose_options(view)
        if table and not own:
            st.caption(
                f"{counted(len(table), 'model-labelled review')}: enough to watch it learn. For a "
                "good model, drop 200 or more labelled texts. Only you can see them.",
                width="stretch",
            )
    if st.session_state.get("without rare"):
        pressed, options["drop_rare"] = True, True
    if table and pressed:
        try:
            start(view, table, options)
        except InputError as error:
            show_problem(error)
            if isinstance(error, RareClasses):
                st.button("Drop rare classes and train", key="without rare")
        else:
            st.rerun()


def choose_options(view: TrainingView) -> dict[str, Any]:
    with st.popover("Options"):
        return {
            "epochs": widgets.select(view, "epochs", "Epochs, at most", EPOCHS) or None,
            "cell": widgets.choice(view, "cell", "Cell", CELLS),
            "units": widgets.choice(view, "units", "Units in each direction", UNITS),
            "pooling": widgets.select(view, "pooling", "Attention", POOLINGS),
            "pretrained": widgets.value(view, "pretrained", "Start from the bundled word vectors"),
            "seed": widgets.value(view, "seed", "Seed", st.number_input, range(10**6 + 1)),
        }


def start(view: TrainingView, table: Table, options: dict[str, Any]) -> None:
    if len(view.kept) >= (most := limit("trained_models")):
        raise InputError(
            f"This server keeps {counted(most, 'trained model')} for you. To train another, delete "
            "one above. Download it first if you want to keep it."
        )
    with st.spinner("Checking the rows…"):
        training = Training(table.texts, table.labels, **options)
    wait_for_keras()
    SLOT.start(job := TrainingJob(table.name, view.begun + 1, training, classifiers.own()))
    view.update(job=job, begun=view.begun + 1, chosen=visitor().classifier)
