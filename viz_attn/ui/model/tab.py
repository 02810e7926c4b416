"""Uploading a model, from the files to its first heatmap."""

import streamlit as st

from viz_attn.classifier import Classifier
from viz_attn.ui.model import found, questions, result, upload
from viz_attn.ui.plain import plain


def show_upload() -> None:
    st.html(found.STYLE)
    own = upload.uploader()
    bench = own or upload.sample()
    with (heading := st.container(horizontal=True, vertical_alignment="center")):
        name = plain(bench.name) if own else "The sample, until you drop yours"
        st.markdown(f"**{name}** &nbsp; :gray[{plain(found.format_of(bench))}]", width="content")
    found.show_layers(bench)
    picture = st.container()  # a classifier's comes before its questions, which can be many
    if own:
        questions.ask(own)

    model = result.finished(bench)
    if own and model:
        with heading:
            result.offer(own, model)
    if isinstance(model, Classifier):
        with picture:
            result.show_classifier(model)
    elif model:
        result.show_layer(model, bench.name)
