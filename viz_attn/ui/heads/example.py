"""Views that each teach something. One is GPT-2 on the sentence of Wang et al. (2022),
"Interpretability in the Wild", with their heads."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import streamlit as st

from viz_attn.charts.ordering import Effects, signed
from viz_attn.hub import offered
from viz_attn.hub.names import T5
from viz_attn.text.tokens import as_one
from viz_attn.ui import link, live
from viz_attn.ui.explorer import Place
from viz_attn.ui.heads.run import Run
from viz_attn.ui.heads.view import Changes, HeadsView
from viz_attn.ui.view import view_of, visitor

T5_TASKS = (
    "T5 does the task that its text begins with: “translate English to French:”, “… to German:”, "
    "“… to Romanian:” or “summarize:”."
)
MODEL = "openai-community/gpt2"
TEXT = "When Mary and John went to the store, John gave a drink to"
CIRCUIT = {
    "Name mover": ("Copies the name that it looks at", [(9, 6), (9, 9), (10, 0)]),
    "Negative name mover": ("Looks at that name, and lowers it", [(10, 7), (11, 10)]),
    "Backup name mover": (
        "Takes over when a name mover is off",
        [(9, 0), (9, 7), (10, 1), (10, 2), (10, 6), (10, 10), (11, 2), (11, 9)],
    ),
    "S-inhibition": ("Steers name movers away from “John”", [(7, 3), (7, 9), (8, 6), (8, 10)]),
    "Induction": ("Finds that “John” is repeated", [(5, 5), (5, 8), (5, 9), (6, 9)]),
    "Duplicate token": ("Looks from one “John” to the other", [(0, 1), (0, 10), (3, 0)]),
    "Previous token": ("Prepares the induction heads' keys", [(2, 2), (4, 11)]),
}
ROLES = {
    head: f"{role} head in Wang et al. (2022)."
    for role, (_, heads) in CIRCUIT.items()
    for head in heads
}
CAVEAT = (
    "The roles are from [Wang et al. (2022)](https://arxiv.org/abs/2211.00593), who replaced a "
    "head's output by its mean, over many such sentences. Here it is zero, on one. An effect "
    "counts all that later heads do in response, so backups hide much of a name mover's work. To "
    "find the heads that look from “to” to “Mary”, sort by the pinned cell."
)


class Exhibit(NamedTuple):
    model: str
    text: str
    lesson: str
    view: Mapping[str, Any] = {}
    changes: Mapping[str, Any] = {}
    place: Mapping[str, Any] = {}


EXAMPLES = {
    "the word before": Exhibit(
        "tiny",
        "The old man sold his car. Why had the old man sold his",
        "In one head, every word looks at the word before it.",
    ),
    "repetition": Exhibit(
        "tiny",
        "My friend Jack plays music. My friend Jack plays",
        "When words repeat, one head looks at what came next last time.",
        place={"layer": 2, "head": 3},
    ),
    "cause": Exhibit(
        "tiny",
        "One of the best films I have ever",
        "Blue heads push the model toward “seen”, and orange ones away from it.",
        view={"effect": True},
    ),
    "translation": Exhibit(
        T5,
        "translate English to French: My sister bought the red car yesterday.",
        "French puts the colour after the thing. Point at “rouge”, and see where it came from.",
    ),
    "Mary and John": Exhibit(
        MODEL,
        TEXT,
        "Which of GPT-2's heads carry “Mary”, and which work against it?",
        view={"effect": True, "aside": True},
        changes={"answer": " Mary", "rival": " John", "start": True},
        place={"layer": 10, "head": 0, "pin": (14, 2)},  # from "to" to "Mary"
    ),
}


def opening_text(model: str) -> str:
    return EXAMPLES["translation" if is_t5(model) else "the word before"].text


def is_t5(model: str) -> bool:
    return model.startswith("google-t5/")


def task_hint(run: Run) -> str:
    """For a text that names none."""
    return T5_TASKS * (is_t5(run.model.name) and ":" not in as_one(run.text))


def example_buttons(view: HeadsView) -> None:
    """A press comes by post, so that it keeps its place among the visitor's keys."""

    def show(number: str) -> None:
        example = list(EXAMPLES.values())[int(number)]
        visitor().update(transformer=example.model, text=example.text)
        link.current().unread.clear()
        view.reset("part", "sort", "aside", "words", "mean", "effect")
        view.update(file=None, **example.view)
        for key in [key for key in visitor().views if key[1].partition(" ")[0] == example.model]:
            del visitor().views[key]  # what was done to that model, and the place in each part
        view_of(Changes, example.model).update(**example.changes)
        view_of(Place, example.model).update(**example.place)

    live.on("example", show)
    with st.container(
        horizontal=True, vertical_alignment="center", width="content", key="examples"
    ):
        st.caption("Try", width="content")
        for number, (name, example) in enumerate(EXAMPLES.items()):
            if offered.allowed(example.model):
                st.button(name, f"example-{number}", type="tertiary", help=example.lesson)


def is_shown(run: Run, answer: str, rival: str) -> bool:
    return (run.model.name, run.text, answer, rival) == (MODEL, TEXT, "“Mary”", "“John”")


def show_circuit(effects: Effects | None) -> None:
    if not (effects and effects.roles):
        return
    rows = ["| Role | What it does | Heads, with their effects here |", "|---|---|---|"]
    for role, (does, heads) in CIRCUIT.items():
        cells = (f"L{a}&nbsp;H{b}&nbsp;**{signed(float(effects.values[a, b]))}**" for a, b in heads)
        rows.append(f"| {role} | {does} | {' · '.join(cells)} |")
    st.markdown("\n".join(rows))
    st.caption(CAVEAT)
