"""One head, step by step, with the real numbers."""

from functools import partial

import numpy as np
import streamlit as st

from viz_attn.arrays import IntArray
from viz_attn.charts import steps as charts
from viz_attn.charts.explorer import Gaze
from viz_attn.charts.export.figure import Figure, caption_of
from viz_attn.charts.export.heatmap import heatmap_figure
from viz_attn.charts.heatmap import Heatmap
from viz_attn.charts.labels import token_labels
from viz_attn.results.maps import AttentionMaps
from viz_attn.results.steps import Steps
from viz_attn.text.wording import counted, joined
from viz_attn.ui import export, link, widgets
from viz_attn.ui.escaping import plain
from viz_attn.ui.explorer import Place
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
        "Each token is a vector: a list of numbers. The head makes two more from it: a query, which"
        " asks, and a key, which answers.",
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
        "Each row becomes weights that add up to 1. Striped cells are masked.",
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
TITLES = {"idea": "The idea"} | {name: f"{i} {STEPS[name][0]}" for i, name in enumerate(STEPS, 1)}
TABLES = {"vectors": ("query", "key"), "values": ("value",), "output": ("output",)}

Cell = tuple[int, int]  # (query, key), in tokens


def pin_chosen_cell(view: HeadsView, run: Run) -> None:
    """A cell that was chosen in the steps moves the pin. Call it before the map is drawn."""
    cell = (view.query, view.key)
    if view.worked not in ((), cell) and max(cell) < len(places := on_the_map(view, run)):
        view_of(Place, run.model.name).pin = tuple(places[list(cell)].tolist())
        view.update(worked=cell, followed=None)


def on_the_map(view: HeadsView, run: Run) -> IntArray:
    """Each token's row or column there."""
    return run.maps.queries.word_numbers if view.words else np.arange(len(run.maps.tokens))


def show_steps(view: HeadsView, run: Run, gaze: Gaze, shown: AttentionMaps) -> None:
    """`shown` is what the map above draws, which may merge words or heads."""
    step = widgets.choice(view, "step", "Step", TITLES, st.pills, label_visibility="collapsed")
    cell = cell_picker(view, run, gaze)
    parts = run.maps.weights[gaze.layer, :, *cell]
    head = int(parts.argmax()) if view.mean else gaze.head
    inputs = (run, gaze.layer, head)
    steps = remembered("heads/steps", inputs, lambda: steps_of(run, gaze.layer, head))
    if step == "idea":
        return show_idea(run, steps, cell[0], f"Layer {gaze.layer}, head {head}.")
    left, right = st.columns([3, 2], gap="medium")
    with right:
        sums = f"{worked_out(steps, cell)} {merging(view, run, gaze, shown, cell)}".strip()
        st.markdown(plain(sums))
        with st.container(gap=None):
            for chart in charts.product(steps, cell):
                st.altair_chart(chart, width="stretch")
    notes = {
        f"Layer {gaze.layer}, head {head}, token by token.": True,
        "Of the layer's heads, it gives this cell the most.": view.mean,
        "Rotary positions have already turned the queries and keys.": run.model.rotary,
        f"Of {len(steps.labels):,} tokens, these are {charts.WINDOW} queries around the chosen one,"
        " and the keys that it weighs most.": len(steps.labels) > charts.WINDOW,
    }
    caption = " ".join(note for note, applies in notes.items() if applies)
    title, formula, sentence = STEPS[step]
    with left:
        st.markdown(f"{sentence}\n\n${formula}$")
        heatmaps = show_pictures(view, steps, cell)
        st.caption(f"{caption} Click a {'row' if step in TABLES else 'cell'} to work it out.")
    title = f"Step by step: {title}"
    caption = caption_of(run.model.name, *run.notes, f"{caption} {sentence} {sums}")
    export.offer(title, partial(heatmap_figure, title, caption, heatmaps))


def show_idea(run: Run, steps: Steps, query: int, head: str) -> None:
    """What one token does, with no vector in sight."""
    token, weights = f"“{steps.labels[query]}”", steps.weights[query]
    stages = {
        "Match": f"{token} scores each token by how well it fits what this head looks for.",
        "Share": "The better the match, the larger the share of attention. They add up to 100%.",
        "Blend": f"{token} takes in a mix of what those tokens hold, in just those shares.",
    }
    pictures = charts.idea(steps, query)
    for column, title, chart in zip(st.columns(3, gap="medium"), stages, pictures, strict=True):
        column.markdown(f"**{title}.** {plain(stages[title])}")
        column.altair_chart(chart, width="stretch")
    if len(weights) > charts.WINDOW:
        head += f" Of {len(weights):,} tokens, these are the {charts.WINDOW} that count most."
    st.caption(f"{head} The numbered steps show where these numbers come from.")
    about = (
        "Step by step: The idea",
        caption_of(run.model.name, *run.notes, f"{head} {stages['Share']}"),
    )
    export.offer(
        about[0], partial(Figure.of_chart, *about, pictures[1], "position", "token", "share")
    )


def steps_of(run: Run, layer: int, head: int) -> Steps:
    maps, found = run.maps, run.model.head_vectors(run.tokens, layer, head, **run.how)
    weights = maps.weights[layer, head].copy()  # a view would keep every head alive
    labels, visible = token_labels(maps.queries), maps.visible_in(layer)
    return Steps(labels, found.queries, found.keys, found.values, found.scale, visible, weights)


def cell_picker(view: HeadsView, run: Run, gaze: Gaze) -> Cell:
    """It follows the pin, to the largest weight under it. With none, it opens on a strong one."""
    places = on_the_map(view, run)
    rows, columns = np.array([min(len(places), charts.WINDOW) * 3 // 5]), np.arange(len(places))
    if gaze.pin:
        rows, columns = (np.flatnonzero(places == at) for at in gaze.pin)
    heads = run.maps.weights[gaze.layer, slice(None) if view.mean else [gaze.head]]
    under = heads[:, rows[:, None], columns].max(axis=0)
    row, column = divmod(under.argmax(), len(columns))
    query, key = int(rows[row]), int(columns[column])

    pinned = (gaze.pin, gaze.layer, gaze.head, view.mean, run)
    moved = gaze.pin and view.followed not in (None, pinned)
    if moved or max(view.worked, default=0) >= len(places):
        view.update(query=query, key=key, worked=(query, key))
    view.followed = pinned
    tokens = {i: f"{label} ({i})" for i, label in enumerate(token_labels(run.maps.queries))}
    with st.container(horizontal=True):
        if view.step == "idea":
            query = widgets.select(view, "query", "The token that looks", tokens, query, width=220)
            key = link.settle(view, "key", tokens, key)
        else:
            query = widgets.select(view, "query", "Query", tokens, query, width=220)
            key = widgets.select(view, "key", "Key", tokens, key, width=220)
    view.worked = cell = (query, key)
    return cell


def worked_out(steps: Steps, cell: Cell) -> str:
    score, seen = steps.scaled[cell], steps.scaled[cell[0], steps.visible[cell[0]]]
    ending = "But the key is masked, so its weight is exactly 0."
    if steps.visible[cell]:
        power, total = np.exp(score - seen.max()), np.exp(seen - seen.max()).sum()
        ending = (
            f"The softmax takes off the row's best, {seen.max():.2f}, and raises e to the rest:"
            f" {power:.3f}. Over the row's {counted(len(seen), 'visible key')} that adds up to"
            f" {total:.3f}, so the weight is {power:.3f} ÷ {total:.3f} = {steps.weights[cell]:.3f}."
        )
    return (
        f"The {steps.queries.shape[1]} products q × k add up to a score of"
        f" {steps.scores[cell]:.2f}. Divided by {1 / steps.scale:.3g}, that is {score:.2f}."
        f" {ending}"
    )


def merging(view: HeadsView, run: Run, gaze: Gaze, shown: AttentionMaps, cell: Cell) -> str:
    """How the map's own number comes from weights like the one worked out, if it is not that."""
    places = on_the_map(view, run)
    queries, keys = ((places == places[at]).sum() for at in cell)
    merges = {
        f"the sum over {keys} pieces of the key": keys > 1,
        f"the mean over {queries} pieces of the query": queries > 1,
        f"the mean of {run.model.heads} heads": view.mean,
    }
    if not (how := [merge for merge, applies in merges.items() if applies]):
        return ""
    value = shown.weights[gaze.layer, 0 if view.mean else gaze.head, *places[list(cell)]]
    return f"That is one part of the map's {value:.3f}, which is {joined(how)}."


def show_pictures(view: HeadsView, steps: Steps, cell: Cell) -> list[Heatmap]:
    if view.step not in TABLES:
        heatmap = charts.cells(steps, view.step, cell)
        show_sheet(heatmap, "step_cells", 420, pick=lambda q, k: view.update(query=q, key=k))
        return [heatmap]
    heatmaps = [charts.vectors(steps, name, cell) for name in TABLES[view.step]]
    for name, heatmap in zip(TABLES[view.step], heatmaps, strict=True):
        side = ("query", "key")[charts.VECTORS[name][1]]
        pick = partial(lambda side, row, _: view.update(**{side: row}), side)
        show_sheet(heatmap, f"step_{name}", 14 * len(heatmap.values) + 36, pick=pick)
    return heatmaps
