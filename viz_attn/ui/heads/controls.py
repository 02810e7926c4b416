"""The mask, the order of the heads, and what is done to the maps before they are drawn."""

from itertools import product

from viz_attn.charts.explorer import Switches
from viz_attn.models.transformer import Transformer
from viz_attn.results.head_scores import SCORES
from viz_attn.results.maps import PARTS
from viz_attn.text.tokens import Text
from viz_attn.ui import link, widgets
from viz_attn.ui.explorer import Place
from viz_attn.ui.heads.run import Run
from viz_attn.ui.heads.view import Changes, HeadsView
from viz_attn.ui.view import view_of

BY_ANSWER = {"effect": "Effect, for the answer", "against": "Effect, against it"}
SORTS = {"pin": "The pinned cell"} | {name: f"{each.name} score" for name, each in SCORES.items()}
SORTS |= {"induction": "Repeated text (induction)", "entropy": "Entropy"}
SWITCHES = {
    "words": ("Merge word pieces", "One row and one column for each word."),
    "aside": ("Set first token aside", "It often takes so much weight that the rest looks pale."),
    "mean": ("Mean of heads", "One map for each layer."),
}


def switches(view: HeadsView, with_effects: bool) -> Switches:
    sorts = {"layer": "Layer"} | (BY_ANSWER if with_effects else {}) | SORTS
    sort = widgets.select(view, "sort", "Sort heads by", sorts)
    chosen = {
        name: widgets.value(view, name, label, help=hint)
        for name, (label, hint) in SWITCHES.items()
    }
    return Switches(sort=sort, **chosen)


def part_picker(view: HeadsView) -> str:
    titles = {part: PARTS[part].capitalize() for part in ("encoder", "decoder", "cross")}
    return widgets.choice(view, "part", "Part", titles, label_visibility="collapsed")


def effect_switch(view: HeadsView) -> bool:
    hint = "A head's effect is how much weaker the answer gets when that head is switched off."
    hint = "A layer's mean has no effect of its own." if view.mean else hint
    return widgets.value(view, "effect", "Which heads caused it?", disabled=view.mean, help=hint)


def chosen_run(model: Transformer, text: Text) -> Run:
    """Each model opens on its own mask and start, with every head on."""
    changes, own = view_of(Changes, model.name), "causal" if model.causal else "none"
    if model.translates:
        return Run(model, text, own, (), target=link.settle(changes, "target"))
    if "mask" in model.lacks:
        link.settle(changes, "mask", [own], own)
    else:
        widgets.switch(changes, "mask", "Causal mask", "none", "causal", own)
    heads = set() if "off" in model.lacks else {*product(range(model.layers), range(model.heads))}
    link.settle(changes, "off", heads.issuperset)
    start = None if model.starts is None else start_switch(model, changes)
    return Run(model, text, changes.mask, tuple(sorted({*changes.off})), start)


def start_switch(model: Transformer, changes: Changes) -> bool:
    """The pin stays on its tokens."""
    start = widgets.switch(changes, "start", "Start token", False, True, model.starts)
    if changes.started not in (None, start):
        place = view_of(Place, model.name)
        place.pin = tuple(at + (1 if start else -1) for at in place.pin)
    changes.started = start
    return start
