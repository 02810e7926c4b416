"""Uploading a model, from the files to its first heatmap."""

import streamlit as st

from viz_attn.explain.classifier import Classifier
from viz_attn.keras_import.questionnaire import Workbench
from viz_attn.ui.escaping import plain
from viz_attn.ui.link import Thing
from viz_attn.ui.model import found, questions, result, upload
from viz_attn.ui.share import things


def show_upload() -> None:
    st.html(found.STYLE)
    open_shared()
    own = upload.uploader()
    bench = own or upload.sample()
    with (heading := st.container(horizontal=True, vertical_alignment="center")):
        name = plain(bench.name) if own else "The sample, until you drop yours"
        st.markdown(f"**{name}** &nbsp; :gray[{plain(found.format_of(bench))}]", width="content")
    found.show_layers(bench)
    picture = st.container()  # a classifier's comes before its questions, which can be many
    if own:
        things.hold("model", Thing("classifier", own.name, None))  # until it is built
        questions.ask(own)

    model = result.finished(bench)
    if own and model:
        kind = "classifier" if isinstance(model, Classifier) else "layer"
        things.hold("model", Thing(kind, own.name, model))
        with heading:
            result.offer(own, model)
    if isinstance(model, Classifier):
        with picture:
            result.show_classifier(model)
    elif model:
        result.show_layer(model, bench.name)


def open_shared() -> None:
    """A model that the link shares opens like a file that viz-attn saved."""
    current = things.held().get("model")
    if shared := things.receive("model", "classifier", "layer", current=current):
        bench = Workbench(shared.title.removesuffix(result.UNCHECKED), shared.value)
        things.hold("model", things.stand_in(shared, bench.model()))
        st.session_state["workbench"] = bench
