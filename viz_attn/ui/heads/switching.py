"""Switching heads off, and what that does to the model's answer."""

from typing import Any

import streamlit as st

from viz_attn.charts import steps as charts
from viz_attn.charts.explorer import Gaze
from viz_attn.charts.export.figure import Figure
from viz_attn.charts.labels import SHOWN
from viz_attn.text.tokens import Tokens
from viz_attn.text.wording import counted
from viz_attn.ui import export
from viz_attn.ui.escaping import plain
from viz_attn.ui.heads.answer import Answers, likeliest
from viz_attn.ui.heads.run import Run
from viz_attn.ui.heads.view import Changes
from viz_attn.ui.view import view_of

Head = tuple[int, int]
GUESSES = 5


def show_switches(run: Run, view: Gaze, answers: Answers | None) -> None:
    changes, off = view_of(Changes, run.model.name), set(run.off)
    head = (view.layer, view.head)
    layer = {(view.layer, i) for i in range(run.model.heads)}

    def button(label: str, heads: set[Head], **style: Any) -> None:
        st.button(label, on_click=lambda: changes.update(off=tuple(sorted(heads))), **style)

    with st.container(horizontal=True):
        verb = "on" if head in off else "off"
        name = f"layer {view.layer}, head {view.head}"
        button(f"Switch {verb} {name}", off ^ {head}, type="primary", key="switch_head")
        button(f"Switch off all of layer {view.layer}", off | layer, disabled=layer <= off)
        button("Switch all on", set(), disabled=not off)
    st.caption(
        "A head that is off still looks, but its output is dropped. Later layers feel that, "
        "and the maps above show it."
    )
    if answers:
        show_guesses(answers)


def ending_of(tokens: Tokens) -> str:
    """The last words that were read, and any line break after them."""
    read = tokens.text[: tokens.spans[-1][1]] if tokens.unread else tokens.text
    return (" ".join(read.split()[-4:]) + read[len(read.rstrip()) :].translate(SHOWN))[-40:]


def show_guesses(answers: Answers) -> None:
    run, runs = answers.run, {"every head on": answers.before}
    if run.off:
        runs[f"{counted(len(run.off), 'head')} off"] = answers.now
    ids = list(dict.fromkeys(id for each in runs.values() for id in likeliest(each, GUESSES)))
    best, [leader] = ids[0], likeliest(answers.now, 1)
    amount = "{:.2f}".format if answers.is_score else "{:.1%}".format
    sentence = f"After “{ending_of(run.tokens)}”, the" if run.model.task == "next word" else "The"
    sentence += f" best guess is “{answers.word(best)}”, at {amount(answers.before[best])}."
    if run.off:
        sentence += f" With {list(runs)[-1]}, it gets {amount(answers.now[best])}"
        sentence += "." if leader == best else f", and “{answers.word(leader)}” leads."
    st.markdown(plain(sentence))
    if answers.is_score:
        return
    shown = {name: each[ids] for name, each in runs.items()}
    chart = charts.guesses([*map(answers.word, ids)], shown)
    st.altair_chart(chart, width=720)
    title, columns = answers.title, ("word", "run", "probability")
    export.offer(title, lambda: Figure.of_chart(title, sentence, chart, *columns))
