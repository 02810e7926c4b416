"""One head of a model, on one text, under the chosen masks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import streamlit as st

from viz_attn import masks
from viz_attn.arrays import FloatArray
from viz_attn.charts import masks as charts
from viz_attn.charts.export.heatmap import heatmap_figure
from viz_attn.charts.heatmap import Heatmap
from viz_attn.charts.labels import token_labels
from viz_attn.models.transformer import Transformer
from viz_attn.text.passages import Passage
from viz_attn.ui import export
from viz_attn.ui.escaping import plain
from viz_attn.ui.masks.controls import MOST_TOKENS, MasksView
from viz_attn.ui.masks.recipe import MaskRecipe
from viz_attn.ui.memory import remembered
from viz_attn.ui.sheet import show_sheet

T = TypeVar("T")
UNSEEN = 5e-5  # a difference that no number on the page shows
MEANINGS = {
    "none": "Each word sees both ways: the words before it, and those after it.",
    "causal": "Under a **causal mask**, each word sees only itself and the words before it.",
    "prefix": "Under a **prefix mask**, each word sees the first few, and those before it.",
}
TOKENS = (
    "A row is one *token* (a word, or a piece of one), and its *weights* are the shares of its"
    " attention."
)
KEPT = 8  # runs of the model: as many as the page makes with every part unfolded


class MaskedHead:
    def __init__(self, model: Transformer, text: str, recipe: MaskRecipe, view: MasksView) -> None:
        self.model, self.view, self.layer, self.head = model, view, view.layer, view.head
        self.tokens = t = model.tokenize(text, recipe.left, recipe.right, MOST_TOKENS)
        self.recipe = r = replace(recipe, tokens=len(t) - recipe.left - recipe.right)
        self.labels = token_labels(Passage(text, t.labels, t.spans))
        self.masks: dict[str, Any] = {"mask": r.a_mask, "v_mask": r.v_mask, "q_mask": r.q_mask}
        self.visible = self.ask(model.attend, **self.masks).visible_in(self.layer)
        self.windowed = (self.visible != masks.visible(len(t), len(t), r.a_mask, r.v_mask)).any()
        self.blind = int((~self.visible.any(axis=1)).sum())  # queries that see nothing

    def ask(self, method: Callable[..., T], *arguments: Any, **how: Any) -> T:
        """What a method of the model gives for these masks. It runs only for new ones."""
        masking = {name: np.asarray(mask).tolist() for name, mask in how.items()}
        read = self.tokens.ids.tolist(), self.tokens.notes
        inputs = (self.model, method.__name__, read, arguments, masking)
        return remembered("masks", inputs, lambda: method(self.tokens, *arguments, **how), KEPT)

    def attend(self, title: str, **how: Any) -> Heatmap:
        """The head's weights when the whole model runs with these masks."""
        maps = self.ask(self.model.attend, **how)
        weights, visible = maps.weights[self.layer, self.head], maps.visible_in(self.layer)
        return charts.weights(title, self.labels, weights, visible)

    def show(
        self, title: str, caption: str, heatmaps: dict[str, Heatmap], **first: Any
    ) -> Sequence[Any]:
        """Side by side in three columns, which are returned, and on offer as one figure."""
        columns = st.columns(3)
        for column, (key, heatmap) in zip(columns, heatmaps.items(), strict=False):
            with column:
                show_sheet(heatmap, key, **(first if column is columns[0] else {}))
        head = f"layer {self.layer}, head {self.head}"
        caption = " · ".join([self.model.name, head, *self.tokens.notes, caption])
        export.offer(title, partial(heatmap_figure, title, caption, list(heatmaps.values())))
        return columns


def show_scene(scene: MaskedHead) -> None:
    recipe, view = scene.recipe, scene.view
    v_mask = masks.checked(recipe.v_mask, (recipe.length,), "")
    heatmaps = {
        "mask": charts.mask(scene.labels, recipe.a_mask, v_mask),
        "before": scene.attend("Before: attention with no mask", mask="none"),
        "after": scene.attend("After: attention under the mask", **scene.masks),
    }

    def flip(query: int, key: int) -> None:
        if v_mask[key]:
            view.flip(recipe, {(query, key)})
        else:
            st.toast("Padding hides this whole column. To edit it, clear `v_mask` in Options.")

    said = [meaning(recipe), TOKENS]
    said += ["[START] marks where the text begins."] * ("[START]" in scene.labels)
    said += ["The model, *tiny*, is a small one that comes with this app."] * (
        scene.model.name == "tiny"
    )
    st.markdown(" ".join(said))
    caption = reading(scene, heatmaps["before"].values, heatmaps["after"].values)
    scene.show(
        "A mask, before and after", caption, heatmaps, hint="click a cell to flip it", pick=flip
    )
    with st.container(horizontal=True):
        st.caption(plain(caption), width="stretch")
        if recipe.edits:
            st.button("Undo edits", icon=":material/undo:", on_click=view.reset, args=["edits"])


def meaning(recipe: MaskRecipe) -> str:
    """The name of each mask that is on, and what it does."""
    said = [MEANINGS[recipe.order]]
    said += ["A **sliding window** hides all that is out of reach."] * (recipe.reach is not None)
    said += ["**Padding** fills up a short text with blanks, [PAD]."] * (not recipe.real.all())
    return " ".join(said)


def reading(scene: MaskedHead, before: FloatArray, after: FloatArray) -> str:
    model, tokens = scene.model, scene.tokens
    share = (before * ~scene.visible)[scene.recipe.real].sum(axis=1).mean()
    notes = ["A token has 1 unit of attention, and a weight is the share that it gives to another."]
    if scene.visible.all() and (gap := abs(after - before).max()) >= UNSEEN:
        notes += [
            "No key is hidden, but q_mask zeroes the padding's output in the layers before this"
            f" one, so the weights differ by up to {gap:.2g}."
        ]
    elif scene.visible.all():
        notes += ["Nothing is hidden, so the two pictures agree."]
    else:
        notes += [
            f"With no mask, {share:.0%} of the text's attention goes to the striped cells."
            " With it they get exactly 0, as the whole model runs again under the mask."
        ]
    if scene.windowed:
        notes += ["This layer has a window of its own, which stays under every mask."]
    if scene.blind:
        notes += [f"{queries_see(scene.blind)} nothing: such a row holds no weight at all."]
    if model.causal and np.triu(scene.visible, 1).any():
        notes += ["This model was trained under a causal mask: it has never seen later tokens."]
    if tokens.unknown.any():
        unknown = dict.fromkeys(np.array(tokens.labels)[tokens.unknown].tolist())
        notes += [f"Unknown to the model: {' '.join(unknown)[:100]}."]
    if tokens.pair:
        notes += ["The text is read as a pair of texts."]
    if rest := tokens.unread:
        notes += [f"Reading stops after {scene.recipe.tokens} tokens, at “{rest[:30]}”."]
    return " ".join(notes)


def queries_see(count: int) -> str:
    return "1 query sees" if count == 1 else f"{count} queries see"
