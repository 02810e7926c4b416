"""Switching heads off, and what that does to a language model's next word."""

from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from viz_attn.arrays import FloatArray
from viz_attn.charts import steps as charts
from viz_attn.charts.explorer import Gaze
from viz_attn.charts.export.figure import Figure
from viz_attn.charts.labels import SHOWN
from viz_attn.text.tokens import Tokens
from viz_attn.ui import export
from viz_attn.ui.escaping import plain
from viz_attn.ui.heads.run import Run
from viz_attn.ui.heads.view import Changes
from viz_attn.ui.memory import remembered
from viz_attn.ui.view import view_of

Head = tuple[int, int]
GUESSES = 5
SPACES = " \N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"


def show_switches(run: Run, view: Gaze) -> None:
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
    if run.model.guesses_next_word:
        show_guesses(run)
    else:
        st.caption(f"{plain(run.model.name)} doesn't guess the next word. tiny does.")


def ending_of(tokens: Tokens) -> str:
    """The last words that were read, and any line break after them."""
    read = tokens.text[: tokens.spans[-1][1]] if tokens.unread else tokens.text
    return (" ".join(read.split()[-4:]) + read[len(read.rstrip()) :].translate(SHOWN))[-40:]


def show_guesses(run: Run) -> None:
    # A word's token begins with its space, so after a typed one the model expects no word.
    model, run = run.model, replace(run, text=run.text.rstrip(SPACES) or run.text)

    def probabilities(slot: str, of: Run) -> FloatArray:
        return remembered(slot, of.inputs, lambda: model.next_probabilities(of.text, **of.how))

    runs = {"every head on": probabilities("heads/all_on", replace(run, off=()))}
    if count := len(run.off):
        runs[f"{count} head{'s' * (count > 1)} off"] = probabilities("heads/some_off", run)
    likeliest = [np.argsort(-each)[:GUESSES].tolist() for each in runs.values()]
    ids = list(dict.fromkeys(i for each in likeliest for i in each))
    spelt = {i: model.spell(i) for i in ids}
    words = {i: word.strip() or word.translate(SHOWN) for i, word in spelt.items()}

    best, before, after = ids[0], next(iter(runs.values())), list(runs.values())[-1]
    ending = ending_of(model.tokenize(run.text))
    sentence = f"After “{ending}”, the best guess is “{words[best]}”, at {before[best]:.1%}."
    if run.off:
        sentence += f" With {list(runs)[-1]}, it gets {after[best]:.1%}"
        leader = likeliest[-1][0]
        sentence += "." if leader == best else f", and “{words[leader]}” leads."
    st.markdown(plain(sentence))
    shown = {name: each[ids] for name, each in runs.items()}
    chart = charts.guesses(list(words.values()), shown)
    st.altair_chart(chart, width=720)
    title, columns = "Next word", ("word", "run", "probability")
    export.offer(title, lambda: Figure.of_chart(title, sentence, chart, *columns))
