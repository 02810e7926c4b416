"""Asking for just what the files leave out."""

from contextlib import suppress
from typing import Any

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.keras_import.imported import ImportedClassifier
from viz_attn.keras_import.multi_head import ImportedLayer
from viz_attn.keras_import.questionnaire import Questionnaire
from viz_attn.keras_import.settings import LAYER_SETTINGS, PRESETS, SETTINGS, Settings, in_words
from viz_attn.ui.model.examples import ask_for_examples
from viz_attn.ui.model.view import ModelView
from viz_attn.ui.uploads import show_problem

CLOSED = ("heads", "layer_order", "pooling", "mask_passes_through")  # their menus list them all


def ask(view: ModelView, form: Questionnaire, built: bool) -> None:
    opened = form.opened
    if isinstance(opened, ImportedLayer) and opened.recorded.keys() >= {*LAYER_SETTINGS}:
        return
    with st.container(border=True):
        if form.questions:
            show_heading(view, form)
        with st.container(horizontal=True, key="questions"):
            if not isinstance(opened, Classifier):
                for key in form.questions:
                    question(view, form, opened, key, {})
            if isinstance(opened, ImportedLayer):
                for key, value in opened.known({}).items():
                    if key not in opened.recorded:
                        question(view, form, opened, key, {key: value})
            else:
                ask_for_names(view, form)
        if isinstance(opened, ImportedClassifier):
            offer_to_overrule(view, form, opened)
        if view.problem:
            show_problem(view.problem)
        doubted = isinstance(opened, Classifier) and opened.unchecked
        if doubted or isinstance(opened, ImportedClassifier):
            ask_for_examples(view, form, built)


def show_heading(view: ModelView, form: Questionnaire) -> None:
    def fill(values: Settings) -> None:
        form.answers |= values
        view.update(refills=view.refills + 1, problem="")

    with st.container(
        horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"
    ):
        st.markdown("**The files don't record this, and it changes the result.**", width="content")
        if not isinstance(opened := form.opened, ImportedClassifier):
            return
        if presets := {name: values for name in PRESETS if (values := opened.preset(name))}:
            with st.container(
                horizontal=True, vertical_alignment="center", gap="xsmall", width="content"
            ):
                st.caption("Your texts were read as", width="content")
                for name, values in presets.items():
                    st.button(name, on_click=fill, args=(values,))


def offer_to_overrule(view: ModelView, form: Questionnaire, imported: ImportedClassifier) -> None:
    """What is recorded but may have been bypassed, and what is hardly ever different."""
    usual = imported.bypassable | ({} if imported.words.explained else {"num_words": None})
    if keys := [key for key in usual if key not in form.questions]:
        with (
            st.expander("Did your own code do something else?", type="compact"),
            st.container(horizontal=True, key="overruled"),
        ):
            for key in keys:
                question(view, form, imported, key, usual)


def question(
    view: ModelView,
    form: Questionnaire,
    imported: ImportedClassifier | ImportedLayer,
    key: str,
    usual: Settings,
) -> None:
    """Clearing it takes the answer back. Then its value in `usual` stands, if it has one."""
    setting, current, widget = SETTINGS[key], usual | form.answers, f"{key}/{view.refills}"
    labels = imported.choices(key) | setting.rare
    values = {label: value for value, label in labels.items()}
    if key in current:
        shown = next((label for label, value in values.items() if value == current[key]), None)
        values.setdefault(shown := shown or in_words(key, current[key]), current[key])
        st.session_state.setdefault(widget, shown)

    def take() -> None:
        view.problem = ""
        try:
            if (picked := st.session_state[widget]) is not None:
                return form.answer(key, values.get(picked, typed(picked, setting.other)))
            form.answers.pop(key, None)
        except InputError as error:
            view.problem = str(error)
        view.refills += 1

    free = setting.other is not None and key not in CLOSED
    placeholder = "Choose or type" if free else "Choose"
    st.selectbox(
        setting.question,
        values,
        None,  # only a menu with no default can be cleared
        key=widget,
        on_change=take,
        placeholder=placeholder,
        accept_new_options=free,
    )


def typed(text: str, kind: type | None) -> Any:
    with suppress(ValueError):
        return (kind or str)(text)
    return text


def ask_for_names(view: ModelView, form: Questionnaire) -> None:
    """Names that don't fit cost nothing: the last good ones stay."""
    count, widget = form.classes, f"names/{view.refills}"

    def take() -> None:
        view.update(names=st.session_state[widget], problem="")
        try:
            form.name_classes(view.names)
        except InputError as error:
            view.problem = f"{error} Put commas between them."

    example = "negative, positive" if count == 2 else f"{count} names, with commas between"
    if isinstance(form.opened, Classifier):
        example = ", ".join(form.opened.class_names)
    st.session_state.setdefault(widget, view.names)
    label = "What are the classes called? (optional)"
    st.text_input(label, placeholder=example, key=widget, on_change=take)
