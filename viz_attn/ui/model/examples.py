"""Texts with their probabilities, which find the settings and confirm them."""

from typing import Any

import streamlit as st

from viz_attn.errors import InputError
from viz_attn.keras_import.examples import MOST_EXAMPLES
from viz_attn.keras_import.imported import ImportedClassifier
from viz_attn.keras_import.questionnaire import Questionnaire
from viz_attn.keras_import.search import Candidates, advice
from viz_attn.keras_import.settings import SETTINGS, in_words
from viz_attn.ui.engine import wait_for_keras
from viz_attn.ui.escaping import plain
from viz_attn.ui.model.view import ModelView

OPEN = ":orange[:material/help:]"


def ask_for_examples(view: ModelView, form: Questionnaire, built: bool) -> None:
    searching = isinstance(form.opened, ImportedClassifier)
    st.markdown(
        ("**Not sure?** " if searching else "")
        + "Enter a few texts with the probabilities that your own model gave them."
    )
    rows = enter_rows(view, "0.9321" if form.outputs == 1 else "as model.predict prints them")
    if st.button("Find the settings" if searching else "Check", icon=":material/search:"):
        wait_for_keras()
        bar, view.problem = st.empty(), ""
        try:
            form.check(rows, lambda done: bar.progress(done, "Trying…"))
            view.refills += 1
        except InputError as error:
            view.problem = str(error)
        st.rerun()
    if not (built and (found := form.confirmation)):
        undecided = form.fit.undecided if form.fit else {}
        show_open({key: values for key, values in undecided.items() if key in form.unanswered})
    elif found.complete:
        st.markdown(":green[:material/check_circle:] Only these settings fit the examples.")
    elif not found.reproduced:
        st.markdown(":red[:material/error:] With these settings, the examples are not reproduced.")
    elif found.left_open:
        show_open(found.left_open)
    else:
        st.markdown(f"{OPEN} So few digits could fit by chance. Give more, or another example.")


def enter_rows(view: ModelView, hint: str) -> list[tuple[str, str]]:
    """There is always an empty one at the end."""

    def field(label: str, value: str, placeholder: str, width: Any) -> str:
        key = f"{label}/{view.refills}"
        st.session_state.setdefault(key, value)
        return st.text_input(
            label, key=key, placeholder=placeholder, label_visibility="collapsed", width=width
        )

    rows = [*view.examples, *[("", "")] * MOST_EXAMPLES][:MOST_EXAMPLES]
    for i, (text, numbers) in enumerate(rows):
        with st.container(horizontal=True):
            rows[i] = (
                field(f"Example {i + 1}", text, "A text", "stretch"),
                field(f"Probabilities {i + 1}", numbers, f"Probabilities: {hint}", 330),
            )
        if not any(map(any, rows[i:])):
            break
    view.examples = tuple(rows)
    return [row for row in rows if any(row)]


def show_open(left_open: Candidates) -> None:
    if left_open:
        lines = [f"{OPEN} These texts can't decide:"]
        for key, values in left_open.items():
            answers = [*(in_words(key, value) for value in values[:6]), *["…"] * (len(values) > 6)]
            lines.append(f"- {SETTINGS[key].question} :gray[{plain(' · '.join(answers))}]")
        st.markdown("\n".join([*lines, "", advice(left_open)]))
