"""What unfolds below the three pictures. A folded part costs nothing."""

import numpy as np
import pandas as pd
import streamlit as st

from viz_attn import masks
from viz_attn.charts import masks as charts
from viz_attn.charts.heatmap import Heatmap
from viz_attn.ui import widgets
from viz_attn.ui.escaping import plain
from viz_attn.ui.masks.controls import USES, MasksView
from viz_attn.ui.masks.scene import MaskedHead, queries_see
from viz_attn.ui.memory import remembered

SHOWN_DIMENSIONS = 24
BUG = """\
from keras import ops

scores, mask = ops.array([[0.3, 1.2, -0.5]]), ops.zeros((1, 3))  # a query that sees nothing
wrong = ops.softmax(scores - 1e12 * (1 - mask))  # a third on each hidden key
right = ops.where(mask > 0, ops.softmax(ops.where(mask > 0, scores, -1e30)), 0)  # 0 on each"""
HOW = r"""
A query $i$ shares its weight among the keys that it may see, $V_i$:

$$
a_{ij} = \frac{\exp s_{ij}}{\sum_{k \in V_i} \exp s_{ik}} \text{ for } j \in V_i,
\text{ else } 0 \qquad s_{ij} = \frac{q_i \cdot k_j}{\sqrt{d}}
$$

A key is in $V_i$ when both `a_mask[i, j]` and `v_mask[j]` are 1. `q_mask[i]` multiplies the
layer's output, after the weights have done their work.

In layer 0, *after* is *before* with the hidden cells removed and each row scaled back to 1. In
later layers it isn't, because the earlier layers were masked too and hand on other vectors.

A **causal** mask lets a language model learn every next word of a text in one pass, without
reading the answers. A **prefix** lets a prompt be read in both directions. A **sliding window**
makes the cost grow with the length rather than with its square. **Padding** fills the short texts
of a batch; here, positions count from the first real token.
"""


def jobs(scene: MaskedHead) -> None:
    recipe, model = scene.recipe, scene.model
    real = recipe.real
    if real.all():
        reason = "`v_mask` and `q_mask` have work to do only where there is padding."
        return offer_padding(scene.view, reason)
    bare = scene.tokens.take(np.flatnonzero(real))
    inputs = (model, bare.ids.tolist())
    unpadded = remembered("masks/unpadded", inputs, lambda: model.attend(bare, "none").weights)

    def drift(weights: Heatmap) -> float:
        return abs(weights.values[real][:, real] - unpadded[scene.layer, scene.head]).max()

    outputs = [
        scene.ask(model.attention_output, scene.layer, mask="none", q_mask=q_mask)
        for q_mask in (real, None)
    ]
    shown = outputs[0][:, :SHOWN_DIMENSIONS]
    heatmaps = {
        "a_mask": scene.attend("a_mask alone: hides pairs", mask=recipe.a_mask),
        "v_mask": scene.attend("v_mask alone: hides padded keys", mask="none", v_mask=real),
        "q_mask": charts.output("q_mask alone: zeroes output rows", scene.labels, shown),
    }
    silent, loud = (abs(output[~real]).max() for output in outputs)
    captions = [
        "Each query has its own row of a_mask. It knows nothing of padding.",
        "Under v_mask, whole columns go. Padding now changes real tokens' weights by"
        f" {drift(heatmaps['v_mask']):.3f}; without the mask, by up to"
        f" {drift(scene.attend('', mask='none')):.3f}.",
        f"The first {shown.shape[1]} dimensions of the layer's output. The padded rows' largest"
        f" value is {silent:g}; without q_mask, {loud:.2f}. No key is hidden.",
    ]
    columns = scene.show("Three masks, three jobs", " ".join(captions), heatmaps)
    for column, caption in zip(columns, captions, strict=True):
        column.caption(plain(caption))


def bug(scene: MaskedHead) -> None:
    if not scene.blind:
        reason = "The bug needs a query that sees nothing. Here every query sees some key."
        return offer_padding(scene.view, reason)
    head = scene.ask(scene.model.head_vectors, scene.layer, scene.head, **scene.masks)
    wrong = masks.softmax_by_subtraction(head.queries @ head.keys.T * head.scale, scene.visible)
    title = "Wrong: subtract a large number"
    heatmaps = {
        "wrong": charts.weights(title, scene.labels, wrong, scene.visible),
        "right": scene.attend("Right: hidden means 0", **scene.masks),
    }
    future = np.triu(wrong, 1)[~scene.visible.any(axis=1)].sum(axis=1).max()
    lesson = (
        "Much code hides a key by subtracting a large number from its score. But a softmax always"
        f" adds up to 1, and here {queries_see(scene.blind)} nothing. In float32, any score less"
        " 10¹² is just −10¹², so every hidden key gets the same weight,"
        f" {1 / len(wrong):.2f}, and up to {future:.0%} of a row lands on the future."
        "\n\nThe other rows are right, and `q_mask` would zero a padded row's output, so the bug"
        " often goes unnoticed until someone draws the weights."
    )
    caption = lesson.partition("\n")[0]
    scene.show("The classic bug", caption, heatmaps)[2].markdown(lesson)
    st.code(BUG, wrap_lines=True)


def offer_padding(view: MasksView, reason: str) -> None:
    st.caption(reason)
    padded = {"mask": "causal", "padding": "left", "padding_as": USES}
    st.button("Pad on the left, under a causal mask", reason, on_click=view.update, kwargs=padded)


def keras_code(scene: MaskedHead) -> None:
    blueprint = scene.model.blueprint
    st.code(scene.recipe.keras_code(blueprint.heads, blueprint.head_size), wrap_lines=True)
    st.caption(
        "Keras's own `MultiHeadAttention` takes the same arrays as `attention_mask=a_mask[None]`,"
        " `value_mask=` and `query_mask=`."
    )


def table(scene: MaskedHead) -> None:
    names = [f"{i} {label}" for i, label in enumerate(scene.labels)]
    view, recipe = scene.view, scene.recipe
    key = f"mask_table_{hash(recipe)}"  # it starts afresh after an edit

    def edit() -> None:
        rows = st.session_state[key]["edited_rows"].items()
        current = recipe.a_mask
        cells = {(int(i), names.index(j)): value for i, row in rows for j, value in row.items()}
        view.flip(recipe, {cell for cell in cells if cells[cell] != current[cell]})

    st.caption("`a_mask`, with a row for each query. Move with the arrow keys; Space flips a cell.")
    mask = pd.DataFrame(recipe.a_mask, pd.Index(names, name="Query"), names)
    with st.form("mask_table", border=False):  # redrawing after each edit would lose the focus
        st.data_editor(mask, key=key, disabled=["_index"])
        st.form_submit_button("Apply", on_click=edit)


PARTS = {
    "jobs": ("Three masks, three jobs", jobs),
    "bug": ("The classic bug", bug),
    "code": ("The code, in Keras", keras_code),
    "table": ("Edit as a table", table),
    "how": ("How this works", lambda scene: st.markdown(HOW)),
}


def show_lessons(scene: MaskedHead) -> None:
    for name, (title, show) in PARTS.items():
        if (section := widgets.expander(scene.view, name, title)).open:
            with section:
                show(scene)
