"""The mask, the order of the heads, and what is done to the maps before they are drawn."""

from itertools import product

from viz_attn.charts.explorer import Switches
from viz_attn.models.transformer import Transformer
from viz_attn.results.head_scores import SCORES
from viz_attn.ui import link, widgets
from viz_attn.ui.heads.run import Run
from viz_attn.ui.heads.view import Changes, HeadsView
from viz_attn.ui.view import view_of

SORTS = {"layer": "Layer"} | {name: f"{score.name} score" for name, score in SCORES.items()}
SORTS |= {"induction": "Repeated text (induction)", "entropy": "Entropy"}
SWITCHES = {"aside": "Set first token aside", "words": "Merge word pieces", "mean": "Mean of heads"}


def sort_picker(view: HeadsView) -> None:
    widgets.select(view, "sort", "Sort heads by", SORTS, width=220)


def switches(view: HeadsView) -> Switches:
    chosen = {name: widgets.value(view, name, label) for name, label in SWITCHES.items()}
    return Switches(sort=view.sort, **chosen)


def chosen_run(model: Transformer, text: str) -> Run:
    """Each model opens on its own mask, with every head on."""
    changes, own = view_of(Changes, model.name), "causal" if model.causal else "none"
    widgets.switch(changes, "mask", "Causal mask", "none", "causal", own)
    heads = {*product(range(model.layers), range(model.heads))}
    link.settle(changes, "off", heads.issuperset)
    return Run(model, text, changes.mask, tuple(sorted({*changes.off})))
