"""Uploading a model, from the files to its first heatmap."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from viz_attn.explain.classifier import Classifier
from viz_attn.keras_import.questionnaire import Questionnaire
from viz_attn.ui import link
from viz_attn.ui.classifier.notes import show_remarks
from viz_attn.ui.engine import wait_for_keras
from viz_attn.ui.escaping import plain
from viz_attn.ui.model import found, questions, result, upload
from viz_attn.ui.model.view import ModelView
from viz_attn.ui.share import things
from viz_attn.ui.uploads import zone

FLAWED = "Like many models, it was built from widely copied code, with these flaws:\n"


def show_upload(view: ModelView) -> None:
    st.html(found.STYLE)
    if (shared := things.settle(view, "model", "classifier", "layer")) and not view.form:
        view.form = Questionnaire(shared.title.removesuffix(result.UNCHECKED), shared.value)
        view.model = things.stand_in(shared, view.form.model())
    upload.uploader(view)
    refused = bool(zone("files").ids)  # files that are accepted leave it empty
    if view.form:
        show_own(view, view.form, f"Still open: {view.form.name}" if refused else view.form.name)
    elif not refused:
        show_sample()


def show_sample() -> None:
    """Its build is no concern of a visitor's until they ask."""
    wait_for_keras()
    form, classifier = upload.sample()
    st.markdown("**A sample, until you drop yours.** It says if a review is positive or negative.")
    explanation = result.show_classifier(classifier)
    show_remarks(explanation, faults=False)
    if (fold := st.expander("How the sample is built", key="sample", on_change="rerun")).open:
        with fold:
            introduce(form, form.name)
            st.markdown(FLAWED + "".join(f"\n- {plain(fault)}" for fault in explanation.faults))


def introduce(form: Questionnaire, title: str) -> DeltaGenerator:
    with (heading := st.container(horizontal=True, vertical_alignment="center")):
        st.markdown(
            f"**{plain(title)}** &nbsp; :gray[{plain(found.format_of(form))}]", width="content"
        )
    found.show_layers(form)
    return heading


def show_own(view: ModelView, form: Questionnaire, title: str) -> None:
    heading = introduce(form, title)
    picture = st.container()  # a classifier's comes before its questions, which can be many
    with picture:
        model = result.finished(form)
    questions.ask(view, form, built=model is not None)
    view.model = link.Thing("classifier" if form.outputs else "layer", form.name, model)
    link.carry("model", view.model)
    if model:
        with heading:
            result.offer(form, model)
    if isinstance(model, Classifier):
        with picture:
            show_remarks(result.show_classifier(model))
    elif model:
        result.show_layer(view, model, form.name)
