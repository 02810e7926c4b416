"""What the Masks page shows, and the switches that choose it."""

from dataclasses import dataclass, replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from viz_attn.models.transformer import Transformer
from viz_attn.ui import link, widgets
from viz_attn.ui.masks.recipe import MaskRecipe
from viz_attn.ui.view import View

MOST_TOKENS, MOST_PADDING = 64, 8
ORDERS = {"none": "All words", "causal": "Earlier words", "prefix": "Earlier + first few"}
WINDOWS = {"off": "Any distance", "on": "Nearby"}
SIDES = {"none": "None", "left": "Left", "right": "Right"}
USES = ("v_mask", "q_mask")
USES_HELP = "`v_mask` hides padded keys from every query. `q_mask` zeroes padded queries' output."
HEADS = "A model reads in rounds, its layers. Each has several heads: ways of looking."
TINY_HEAD = (1, 3)  # spreads its weight, so that a mask visibly moves it


@dataclass
class MasksView(View):
    mask: str = "causal"
    prefix: int = 4
    window: str = "off"
    reach: int = 2
    padding: str = "none"
    pad: int = 2
    padding_as: tuple[str, ...] = USES
    edits: tuple[tuple[int, int, int], ...] = ()  # as in a recipe
    layer: int = 0
    head: int = 0
    jobs: bool = False  # whether each lesson is unfolded
    bug: bool = False
    code: bool = False
    table: bool = False
    how: bool = False

    def flip(self, recipe: MaskRecipe, cells: set[tuple[int, int]]) -> None:
        """The picture of this recipe may be some clicks behind."""
        self.edits = replace(recipe, edits=self.edits).flipped(cells)


def head_picker(view: MasksView, model: Transformer) -> None:
    layer, head = TINY_HEAD if model.name == "tiny" else (0, 0)
    st.caption(HEADS)
    with st.container(horizontal=True):
        widgets.select(view, "layer", "Layer", range(model.layers), layer)
        widgets.select(view, "head", "Head", range(model.heads), head)


def recipe_picker(view: MasksView, options: DeltaGenerator) -> MaskRecipe:
    """The masks that are chosen, as yet for no tokens. What few need goes into `options`."""
    chosen: dict[str, Any] = {}

    def number(name: str, label: str, low: int, high: int) -> int:
        return widgets.select(view, name, label, range(low, high + 1), width=88)

    row = st.container(horizontal=True, gap="medium", key="mask-switches")
    with row.container(horizontal=True, width="content"):
        if widgets.choice(view, "mask", "A word may see", ORDERS) == "prefix":
            chosen["prefix"] = number("prefix", "First few", 1, MOST_TOKENS)
    with row.container(horizontal=True, width="content"):
        if widgets.choice(view, "window", "How far", WINDOWS) == "on":
            chosen["reach"] = number("reach", "Reach", 0, MOST_TOKENS)
    with row.container(horizontal=True, width="content"):
        if widgets.choice(view, "padding", "Blank filler (padding)", SIDES) != "none":
            chosen[view.padding] = number("pad", "Blanks", 1, MOST_PADDING)
            with options:
                uses = widgets.choice(view, "padding_as", "Padding is passed as", USES)
                st.caption(USES_HELP)
            chosen |= {"hides_keys": "v_mask" in uses, "silences_queries": "q_mask" in uses}
    link.settle(view, "edits", lambda edits: all(value in (0, 1) for _, _, value in edits))
    return MaskRecipe(0, view.mask, edits=view.edits, **chosen)
