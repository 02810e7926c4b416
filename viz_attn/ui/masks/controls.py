"""The Masks page's switches. Each is part of the link."""

from typing import Any

import streamlit as st

from viz_attn.models.transformer import Transformer
from viz_attn.ui import link
from viz_attn.ui.masks.recipe import MaskRecipe

MOST_TOKENS, MOST_PADDING = 64, 8
ORDERS = {"none": "Everyone", "causal": "Causal", "prefix": "Prefix"}
SIDES = {"none": "None", "left": "Left", "right": "Right"}
USES = ("v_mask", "q_mask")
USES_HELP = "`v_mask` hides padded keys from every query. `q_mask` zeroes padded queries' output."
ORDER, SIDE, USED, EDITS = "masks/mask", "masks/padding", "masks/padding_as", "masks/edits"
TINY_HEAD = (1, 3)  # spreads its weight, so that a mask visibly moves it


def head_picker(model: Transformer) -> tuple[int, int]:
    default = TINY_HEAD if model.name == "tiny" else (0, 0)
    layers, heads = range(model.layers), range(model.heads)
    return (
        st.selectbox("Layer", layers, key=link.bind("layer", default[0], layers), width=80),
        st.selectbox("Head", heads, key=link.bind("head", default[1], heads), width=80),
    )


def choice(label: str, options: dict[str, str], key: str) -> str:
    st.segmented_control(label, options, required=True, format_func=options.__getitem__, key=key)
    return st.session_state[key]


def number(label: str, name: str, default: int, low: int, high: int) -> int:
    allowed = range(low, high + 1)
    return st.selectbox(label, allowed, key=link.bind(name, default, allowed), width=88)


def recipe_picker() -> MaskRecipe:
    """The masks that are chosen, as yet for no tokens."""
    chosen: dict[str, Any] = {}
    with st.container(horizontal=True, gap="medium"):
        with group():
            order = choice("Who is seen", ORDERS, link.bind("mask", "causal", ORDERS, ORDER))
            if order == "prefix":
                chosen["prefix"] = number("Prefix", "prefix", 4, 1, MOST_TOKENS)
        with group():
            windows = {"off": "Off", "on": "On"}
            if choice("Sliding window", windows, link.bind("window", "off", windows)) == "on":
                chosen["reach"] = number("Reach", "reach", 2, 0, MOST_TOKENS)
        with group():
            side = choice("Padding", SIDES, link.bind("padding", "left", SIDES, SIDE))
            if side != "none":
                chosen[side] = number("Tokens", "pad", 2, 1, MOST_PADDING)
                key = link.bind("padding_as", [*USES], lambda uses: set(uses) <= {*USES}, USED)
                uses = st.segmented_control(
                    "Passed as", USES, selection_mode="multi", key=key, help=USES_HELP
                )
                chosen |= {"hides_keys": "v_mask" in uses, "silences_queries": "q_mask" in uses}
    edits = st.session_state[link.bind("edits", [], are_edits, EDITS)]
    return MaskRecipe(0, order, edits=tuple(map(tuple, edits)), **chosen)


def group() -> Any:
    return st.container(horizontal=True, width="content")


def are_edits(edits: list[Any]) -> bool:
    return all(type(i) is type(j) is int and value in (0, 1) for i, j, value in edits)


def flip(recipe: MaskRecipe, cells: set[tuple[int, int]]) -> None:
    set_edits(recipe.flipped(cells))


def set_edits(edits: list[list[int]]) -> None:
    st.session_state[EDITS] = edits


def pad_on_the_left() -> None:
    st.session_state.update({ORDER: "causal", SIDE: "left", USED: [*USES]})
