"""Asking for just what the files leave out, and finding it from examples."""

from contextlib import suppress
from typing import Any

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.keras_import.examples import MOST_EXAMPLES
from viz_attn.keras_import.found_model import Draft
from viz_attn.keras_import.multi_head import LayerDraft
from viz_attn.keras_import.questionnaire import Workbench
from viz_attn.keras_import.search import advice
from viz_attn.keras_import.settings import LAYER_SETTINGS, PRESETS, SETTINGS, Settings, in_words
from viz_attn.ui.engine import wait_for_keras
from viz_attn.ui.escaping import plain
from viz_attn.ui.memory import remembered
from viz_attn.ui.model.upload import show_problem

OPEN = ":orange[:material/help:]"


def ask(bench: Workbench) -> None:
    opened = bench.opened
    if isinstance(opened, Classifier):
        if opened.unchecked:
            ask_for_examples(bench)
        return
    with st.container(border=True):
        with st.container(
            horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"
        ):
            if bench.questions:
                st.markdown(
                    "**The files don't record this, and it changes the result.**", width="content"
                )
            if isinstance(opened, Draft):
                preset_buttons(bench, opened)
        with st.container(horizontal=True, key="questions"):
            for key in bench.questions:
                question(bench, opened, key)
            if isinstance(opened, Draft):
                ask_for_names(bench)
            else:
                for key in LAYER_SETTINGS:
                    if key not in (*bench.questions, *opened.recorded):
                        question(bench, opened, key, opened.known({}))
        if isinstance(opened, Draft):
            overrule(bench, opened)
            ask_for_examples(bench)


def overrule(bench: Workbench, draft: Draft) -> None:
    """What is recorded but may have been bypassed, and what is hardly ever different."""
    usual = draft.bypassable | ({} if draft.words.explained else {"num_words": None})
    keys = [key for key in usual if key not in bench.questions]
    if keys:
        with (
            st.expander("Did your own code do something else?"),
            st.container(horizontal=True, key="overruled"),
        ):
            for key in keys:
                question(bench, draft, key, usual)


def widget_key(name: str) -> str:
    """A new model, a preset or a search starts the widgets afresh, from the answers."""
    return f"{name}/{st.session_state.get('uploads')}/{st.session_state.get('refills', 0)}"


def refill() -> None:
    st.session_state["refills"] = st.session_state.get("refills", 0) + 1


def preset_buttons(bench: Workbench, draft: Draft) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
        if names := [name for name in PRESETS if draft.preset(name)]:
            st.caption("Texts became ids by", width="content")
        for name in names:
            if st.button(name):
                bench.answers |= draft.preset(name)
                refill()


def question(
    bench: Workbench, draft: Draft | LayerDraft, key: str, usual: Settings | None = None
) -> None:
    """It starts empty, or from its value in `usual`."""
    setting, current = SETTINGS[key], (usual or {}) | bench.answers
    labels = draft.choices(key) | setting.rare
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
        key=widget_key(key),
    )
    if picked is None or (usual and picked == labels.get(hashable(usual[key]))):
        bench.answers.pop(key, None)
    elif picked in values:
        bench.answers[key] = values[picked]
    else:
        bench.answers[key] = picked
        with suppress(ValueError):  # building the model says what is wrong with it
            bench.answers[key] = (setting.other or str)(picked)


def hashable(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def ask_for_names(bench: Workbench) -> None:
    count = max(2, bench.outputs)
    example = "negative, positive" if count == 2 else f"{count} names, with commas between"
    label, given = "What are the classes called? (optional)", bench.answers.get("class_names")
    typed = given if isinstance(given, str) else ""
    names = st.text_input(label, typed, placeholder=example, key=widget_key("class_names"))
    bench.answers["class_names"] = names.strip() or [f"class {i}" for i in range(count)]


def ask_for_examples(bench: Workbench) -> None:
    """Rows of a text and its probabilities. There is always an empty one at the end."""
    uploads = st.session_state.get("uploads")
    rows: list[Any] = remembered("examples", uploads, lambda: [("", "")])
    searching = isinstance(bench.opened, Draft)
    st.markdown(
        ("**Not sure?** " if searching else "")
        + "Enter a few texts with the probabilities that your own model gave them."
    )
    hint = "0.9321" if bench.outputs == 1 else "as model.predict prints them"
    i = 0
    while i < len(rows):
        with st.container(horizontal=True):
            rows[i] = (
                field(f"Example {i + 1}", rows[i][0], "A text", "stretch"),
                field(f"Probabilities {i + 1}", rows[i][1], f"Probabilities: {hint}", 330),
            )
        if any(rows[-1]) and len(rows) < MOST_EXAMPLES:
            rows.append(("", ""))
        i += 1
    pressed = st.button("Find the settings" if searching else "Check", icon=":material/search:")
    if pressed:
        wait_for_keras()
        bar = st.empty()
        try:
            bench.check([r for r in rows if any(r)], lambda done: bar.progress(done, "Trying…"))
        except InputError as error:
            bench.examples, bench.fit = [], None
            bar.empty()
            show_problem(str(error))
        else:
            refill()
            st.rerun()
    show_confirmation(bench)


def field(label: str, value: str, placeholder: str, width: Any) -> str:
    key = f"{label}/{st.session_state.get('uploads')}"
    return st.text_input(
        label, value, key=key, placeholder=placeholder, label_visibility="collapsed", width=width
    )


def show_confirmation(bench: Workbench) -> None:
    """What the examples say of the answers as they stand."""
    if bench.unanswered:
        left_open = bench.fit.undecided if bench.fit else {}
    elif not bench.examples or not (found := bench.confirmed()):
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
