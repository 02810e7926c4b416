"""Asking for just what the files leave out, and finding it from examples."""

from contextlib import suppress
from typing import Any

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.keras_import.examples import MOST_EXAMPLES
from viz_attn.keras_import.imported import ImportedClassifier
from viz_attn.keras_import.multi_head import ImportedLayer
from viz_attn.keras_import.questionnaire import Questionnaire
from viz_attn.keras_import.search import advice
from viz_attn.keras_import.settings import LAYER_SETTINGS, PRESETS, SETTINGS, Settings, in_words
from viz_attn.ui.engine import wait_for_keras
from viz_attn.ui.escaping import plain
from viz_attn.ui.model.view import ModelView
from viz_attn.ui.uploads import show_problem

OPEN = ":orange[:material/help:]"


def ask(view: ModelView, form: Questionnaire) -> None:
    opened = form.opened
    if isinstance(opened, Classifier):
        if opened.unchecked:
            ask_for_examples(view, form)
        return
    with st.container(border=True):
        with st.container(
            horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"
        ):
            if form.questions:
                st.markdown(
                    "**The files don't record this, and it changes the result.**", width="content"
                )
            if isinstance(opened, ImportedClassifier):
                preset_buttons(view, form, opened)
        with st.container(horizontal=True, key="questions"):
            for key in form.questions:
                question(view, form, opened, key)
            if isinstance(opened, ImportedClassifier):
                ask_for_names(view, form)
            else:
                for key in LAYER_SETTINGS:
                    if key not in (*form.questions, *opened.recorded):
                        question(view, form, opened, key, opened.known({}))
        if isinstance(opened, ImportedClassifier):
            overrule(view, form, opened)
            ask_for_examples(view, form)


def overrule(view: ModelView, form: Questionnaire, imported: ImportedClassifier) -> None:
    """What is recorded but may have been bypassed, and what is hardly ever different."""
    usual = imported.bypassable | ({} if imported.words.explained else {"num_words": None})
    keys = [key for key in usual if key not in form.questions]
    if keys:
        with (
            st.expander("Did your own code do something else?"),
            st.container(horizontal=True, key="overruled"),
        ):
            for key in keys:
                question(view, form, imported, key, usual)


def preset_buttons(view: ModelView, form: Questionnaire, imported: ImportedClassifier) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
        if names := [name for name in PRESETS if imported.preset(name)]:
            st.caption("Texts became ids by", width="content")
        for name in names:
            if st.button(name):
                form.answers |= imported.preset(name)
                view.refills += 1


def question(
    view: ModelView,
    form: Questionnaire,
    imported: ImportedClassifier | ImportedLayer,
    key: str,
    usual: Settings | None = None,
) -> None:
    """It starts empty, or from its value in `usual`."""
    setting, current = SETTINGS[key], (usual or {}) | form.answers
    labels = imported.choices(key) | setting.rare
    if key in current:
        chosen = hashable(current[key])
        labels.setdefault(chosen, in_words(key, current[key]))
    values = {label: value for value, label in labels.items()}
    free = setting.other is not None and key not in ("heads", "layer_order")
    picked = st.selectbox(
        setting.question,
        values,
        list(labels).index(chosen) if key in current else None,
        placeholder="Choose or type" if free else "Choose",
        accept_new_options=free,
        key=f"{key}/{view.refills}",
    )
    if picked is None or (usual and picked == labels.get(hashable(usual[key]))):
        form.answers.pop(key, None)
    elif picked in values:
        form.answers[key] = values[picked]
    else:
        form.answers[key] = picked
        with suppress(ValueError):  # building the model says what is wrong with it
            form.answers[key] = (setting.other or str)(picked)


def hashable(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def ask_for_names(view: ModelView, form: Questionnaire) -> None:
    count = max(2, form.outputs)
    example = "negative, positive" if count == 2 else f"{count} names, with commas between"
    label, given = "What are the classes called? (optional)", form.answers.get("class_names")
    typed = given if isinstance(given, str) else ""
    names = st.text_input(label, typed, placeholder=example, key=f"class_names/{view.refills}")
    form.answers["class_names"] = names.strip() or [f"class {i}" for i in range(count)]


def ask_for_examples(view: ModelView, form: Questionnaire) -> None:
    """Rows of a text and its probabilities. There is always an empty one at the end."""
    searching = isinstance(form.opened, ImportedClassifier)
    st.markdown(
        ("**Not sure?** " if searching else "")
        + "Enter a few texts with the probabilities that your own model gave them."
    )
    hint = "0.9321" if form.outputs == 1 else "as model.predict prints them"
    rows = [*view.examples, ("", "")]
    for i in range(MOST_EXAMPLES):
        with st.container(horizontal=True):
            rows[i] = (
                field(view, f"Example {i + 1}", rows[i][0], "A text", "stretch"),
                field(view, f"Probabilities {i + 1}", rows[i][1], f"Probabilities: {hint}", 330),
            )
        if not any(map(any, rows[i:])):
            break
        rows.append(("", ""))
    view.examples = tuple(rows[:MOST_EXAMPLES])
    pressed = st.button("Find the settings" if searching else "Check", icon=":material/search:")
    if pressed:
        wait_for_keras()
        bar = st.empty()
        try:
            form.check([r for r in rows if any(r)], lambda done: bar.progress(done, "Trying…"))
        except InputError as error:
            form.examples, form.fit = [], None
            bar.empty()
            show_problem(str(error))
        else:
            view.refills += 1
            st.rerun()
    show_confirmation(form)


def field(view: ModelView, label: str, value: str, placeholder: str, width: Any) -> str:
    key = f"{label}/{view.refills}"
    return st.text_input(
        label, value, key=key, placeholder=placeholder, label_visibility="collapsed", width=width
    )


def show_confirmation(form: Questionnaire) -> None:
    """What the examples say of the answers as they stand."""
    if form.unanswered:
        left_open = form.fit.undecided if form.fit else {}
    elif not form.examples or not (found := form.confirmed()):
        return
    elif found.complete:
        st.markdown(":green[:material/check_circle:] Only these settings fit the examples.")
        return
    elif not found.reproduced:
        st.markdown(":red[:material/error:] With these settings, the examples are not reproduced.")
        return
    elif not (left_open := found.left_open):
        st.markdown(
            f"{OPEN} So few digits could fit by chance. Add another example, or give more digits."
        )
    if left_open:
        lines = [f"{OPEN} These texts can't decide:"]
        for key, values in left_open.items():
            answers = [*(in_words(key, value) for value in values[:6]), *["…"] * (len(values) > 6)]
            lines.append(f"- {SETTINGS[key].question} :gray[{plain(' · '.join(answers))}]")
        st.markdown("\n".join([*lines, "", advice(left_open)]))
