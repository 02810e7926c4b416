"""The mask, the order of the heads, and what is done to the maps before they are drawn."""

import streamlit as st

from viz_attn.charts.explorer import Switches
from viz_attn.models.transformer import Transformer
from viz_attn.results.head_scores import SCORES
from viz_attn.ui import link
from viz_attn.ui.heads.run import MASKS

SORTS = {"layer": "Layer"} | {name: f"{score.name} score" for name, score in SCORES.items()}
SORTS |= {"induction": "Repeated text (induction)", "entropy": "Entropy"}
SWITCHES = {"aside": "Set first token aside", "words": "Merge word pieces", "mean": "Mean of heads"}


def mask_switch(model: Transformer) -> str:
    """Causal and other models each open on their own mask, and are remembered apart."""
    own = "causal" if model.causal else "none"
    key = link.bind("mask", own, MASKS, key=f"heads/mask/{own}")
    state = st.session_state
    state["heads/causal"] = state[key] == "causal"

    def switch() -> None:
        state[key] = "causal" if state["heads/causal"] else "none"

    st.toggle("Causal mask", key="heads/causal", on_change=switch)
    return state[key]


def sort_picker() -> str:
    key = link.bind("sort", "layer", SORTS)
    return st.selectbox("Sort heads by", SORTS, format_func=SORTS.__getitem__, key=key, width=220)


def switches(sort: str) -> Switches:
    chosen = {
        name: st.toggle(label, key=link.bind(name, False), on_change=forget_places, args=[name])
        for name, label in SWITCHES.items()
    }
    return Switches(sort=sort, **chosen)


def forget_places(switch: str) -> None:
    """A pin and a zoom count tokens or words, so they don't survive a change between the two."""
    if switch == "words":
        places = (link.view().bound.get(name) for name in ("pin", "zoom"))
        st.session_state.update({key: [] for key in places if key})
