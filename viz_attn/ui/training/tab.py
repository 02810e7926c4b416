"""From a table to a running job."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from streamlit.runtime import get_instance
from streamlit.runtime.scriptrunner import get_script_run_ctx

from viz_attn.errors import InputError
from viz_attn.files.tables.table import Table
from viz_attn.settings import switched_on
from viz_attn.text.wording import counted
from viz_attn.training.rows import RareClasses
from viz_attn.training.run import Trained, Training
from viz_attn.ui import classifiers, link
from viz_attn.ui.engine import wait_for_keras
from viz_attn.ui.model.upload import show_problem
from viz_attn.ui.table import example_table, pick_table
from viz_attn.ui.training.job import SLOT, Job
from viz_attn.ui.training.progress import NAME, follow_link, show_live, show_outcome

CELLS = {"gru": "GRU", "lstm": "LSTM"}
POOLINGS = {"context": "Context (Yang et al.)", "key_query": "Key and query", "raffel": "Raffel"}
UNITS = (32, 64, 128, 256)
EPOCHS = {0: "To suit the table"} | {n: str(n) for n in (1, 2, 3, 5, 10, 20, 50, 100)}


def show_training() -> None:
    job: Job | None = st.session_state.get("job")
    if job and not job.done.is_set():
        return show_live(job)
    with st.container():  # keeps the rest in one place, with or without an outcome
        follow_link(job)
        if job:
            show_outcome(job)
            st.divider()

    if not switched_on("training"):
        st.text("Training is switched off on this server. Run viz-attn yourself to train a model.")
        return
    table = pick_table()
    if own := "table" in st.session_state:
        label = "Train"
    else:
        table, label = example_table(), "Train on the example"
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button(label, type="primary", icon=":material/play_arrow:", disabled=not table)
        options = choose_options()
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
            start(table, options)
        except InputError as error:
            show_problem(str(error))
            if isinstance(error, RareClasses):
                st.button("Drop rare classes and train", key="without rare")
        else:
            st.rerun()


def choose_options() -> dict[str, Any]:
    keys = {
        "epochs": link.bind("epochs", 0, EPOCHS),
        "cell": link.bind("cell", "gru", CELLS),
        "units": link.bind("units", 64, UNITS),
        "pooling": link.bind("pooling", "context", POOLINGS),
        "pretrained": link.bind("pretrained", True),
        "seed": link.bind("seed", 0, range(10**6 + 1)),
    }
    with st.popover("Options"):
        st.selectbox("Epochs, at most", EPOCHS, format_func=EPOCHS.__getitem__, key=keys["epochs"])
        st.radio("Cell", CELLS, format_func=CELLS.__getitem__, horizontal=True, key=keys["cell"])
        st.radio("Units in each direction", UNITS, horizontal=True, key=keys["units"])
        st.selectbox("Attention", POOLINGS, format_func=POOLINGS.__getitem__, key=keys["pooling"])
        st.toggle("Start from the bundled word vectors", key=keys["pretrained"])
        st.number_input("Seed", 0, 10**6, key=keys["seed"])
    options = {name: st.session_state[key] for name, key in keys.items()}
    return options | {"epochs": options["epochs"] or None}


def start(table: Table, options: dict[str, Any]) -> None:
    with st.spinner("Checking the rows…"):
        training = Training(table.texts, table.labels, **options)
    wait_for_keras()
    models, context = classifiers.own(), get_script_run_ctx()
    assert context

    def deliver(model: Trained) -> None:  # on whichever page the visitor is by then
        if earlier := models.get(NAME):
            models["previous"] = replace(earlier, title=f"{earlier.title} (previous)")
        models[NAME] = classifiers.Own(f"Trained on {table.name}", model)

    attended = partial(get_instance().is_active_session, context.session_id)
    SLOT.start(job := Job(table.name, training, attended, deliver))
    st.session_state["job"] = job
