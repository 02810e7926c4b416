"""One head, step by step, with the real numbers."""

from functools import partial

import streamlit as st

from viz_attn.charts import steps as charts
from viz_attn.charts.explorer import Gaze
from viz_attn.charts.export.heatmap import heatmap_figure
from viz_attn.charts.labels import token_labels
from viz_attn.results.steps import Steps
from viz_attn.ui import export, widgets
from viz_attn.ui.escaping import plain
from viz_attn.ui.heads.run import Run
from viz_attn.ui.heads.view import HeadsView
from viz_attn.ui.memory import remembered
from viz_attn.ui.sheet import show_sheet
from viz_attn.ui.view import view_of

# Each step's title, formula and sentence.
STEPS = {
    "vectors": (
        "Queries and keys",
        r"q_i = x_i W_Q + b_Q \qquad k_j = x_j W_K + b_K",
        "Each token is projected twice: to a query, which asks, and a key, which answers.",
    ),
    "scores": (
        "Scores",
        r"q_i \cdot k_j = \textstyle\sum_d q_{id}\, k_{jd}",
        "Every query is multiplied with every key. The more alike they are, the higher the score.",
    ),
    "scaling": (
        "Scaling",
        r"s_{ij} = q_i \cdot k_j \,/\, \sqrt{d}",
        "Wider vectors give larger sums. Scaling keeps the softmax from going all or nothing.",
    ),
    "mask": (
        "Mask",
        r"s_{ij} = -\infty \ \text{ where } j \text{ is hidden from } i",
        "Striped cells are masked: they take no part in the softmax, however well they scored.",
    ),
    "softmax": (
        "Softmax",
        r"a_{ij} = e^{s_{ij}} \,/\, \textstyle\sum_{j'} e^{s_{ij'}}",
        "Each row becomes weights that add up to 1: the map above. Striped cells are masked.",
    ),
    "values": (
        "Values",
        r"v_j = x_j W_V + b_V",
        "A third projection gives each token a value: what it hands to those who look at it.",
    ),
    "output": (
        "Output",
        r"o_i = \textstyle\sum_j a_{ij}\, v_j",
        "Each query gets the weighted sum of the values. A dense layer then mixes all the heads.",
    ),
}
TITLES = {name: f"{i} {step[0]}" for i, (name, step) in enumerate(STEPS.items(), 1)}


def show_steps(page: HeadsView, run: Run, view: Gaze) -> None:
    steps = remembered(
        "heads/steps", (run.inputs, view.layer, view.head), lambda: steps_of(run, view)
    )
    step = widgets.choice(page, "step", "Step", TITLES, st.pills, label_visibility="collapsed")
    left, right = st.columns([3, 2], gap="medium")
    with right:
        pin = (
            run.maps.queries.word_starts[list(view.pin)].tolist() if page.words else list(view.pin)
        )
        cell = cell_picker(page, steps, pin)
        st.markdown(plain(worked_out(steps, cell)))
        with st.container(gap=None):
            for chart in charts.product(steps, cell):
                st.altair_chart(chart, width="stretch")
    with left:
        _, formula, sentence = STEPS[step]
        st.markdown(f"{sentence}\n\n${formula}$")
        show_picture(step, steps, cell, f"{run.model.name} · layer {view.layer}, head {view.head}")
        notes = {
            f"Layer {view.layer}, head {view.head}, token by token.": True,
            "Rotary positions have already turned the queries and keys.": run.model.rotary,
            f"{charts.WINDOW} of {len(steps.labels):,} tokens are shown, around the chosen cell.": (
                len(steps.labels) > charts.WINDOW
            ),
            "Click a cell, here or in the map above, to work it out.": True,
        }
        st.caption(" ".join(note for note, applies in notes.items() if applies))


def steps_of(run: Run, view: Gaze) -> Steps:
    maps, head = run.maps, run.model.head_vectors(run.text, view.layer, view.head, **run.how)
    weights = maps.weights[view.layer, view.head].copy()  # a view would keep every head alive
    labels = token_labels(maps.queries)
    return Steps(labels, head.queries, head.keys, head.values, head.scale, maps.visible, weights)


def cell_picker(page: HeadsView, steps: Steps, pin: list[int]) -> tuple[int, int]:
    """The cell to work out. It follows the pin, and opens on a query and its strongest key."""
    tokens = {i: f"{label} ({i})" for i, label in enumerate(steps.labels)}
    query = min(len(tokens), charts.WINDOW) * 3 // 5
    query, key = pin or (query, int(steps.weights[query].argmax()))
    page.based_on(pin, "query", "key")
    with st.container(horizontal=True):
        return (
            widgets.select(page, "query", "Query", tokens, query),
            widgets.select(page, "key", "Key", tokens, key),
        )


def worked_out(steps: Steps, cell: tuple[int, int]) -> str:
    width = steps.queries.shape[1]
    ending = "But the key is masked, so its weight is exactly 0."
    if steps.visible[cell]:
        best = steps.scaled[cell[0]][steps.visible[cell[0]]].max()
        ending = (
            f"In a row whose best is {best:.2f}, the softmax makes it {steps.weights[cell]:.3f}."
        )
    return (
        f"The {width} products q × k add up to a score of {steps.scores[cell]:.2f}. "
        f"Divided by {1 / steps.scale:.3g}, that is {steps.scaled[cell]:.2f}. {ending}"
    )


def show_picture(step: str, steps: Steps, cell: tuple[int, int], caption: str) -> None:
    query, key = cell
    tables = {
        "vectors": [(steps.queries, "query", query), (steps.keys, "key", key)],
        "values": [(steps.values, "value", key)],
        "output": [(steps.output, "output", query)],
    }
    heatmaps = [charts.vectors(steps, *table) for table in tables.get(step, ())]
    for heatmap in heatmaps:
        show_sheet(heatmap, heatmap.title, 14 * len(heatmap.values) + 36)
    if not heatmaps:
        heatmaps = [charts.cells(steps, step, cell)]
        show_sheet(heatmaps[0], "step_cells", 420, pick=take_cell)
    title, note = f"Step by step: {STEPS[step][0]}", f"{caption}. {STEPS[step][2]}"
    export.offer(title, partial(heatmap_figure, title, note, heatmaps))


def take_cell(query: int, key: int) -> None:
    view_of(HeadsView).update(query=query, key=key)
