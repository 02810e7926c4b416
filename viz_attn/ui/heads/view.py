"""What the Heads page shows, besides the visitor's text and model, and their place in its heads."""

from dataclasses import dataclass

from viz_attn.ui.link import Thing
from viz_attn.ui.view import View


@dataclass
class HeadsView(View):
    file: Thing | None = None  # maps that were computed elsewhere, in place of the model's
    given: str = "tiny"  # the model that they last got without choosing it here
    sort: str = "layer"
    part: str = "cross"  # of an encoder-decoder
    aside: bool = False
    words: bool = False
    mean: bool = False
    effect: bool = False
    steps: bool = False
    guesses: bool = False
    step: str = "idea"
    query: int = 0  # of the cell that is worked out
    key: int = 0
    worked: tuple[int, ...] = ()  # those two as last drawn, to tell a new choice by
    followed: object = None  # the pin that they were drawn for, with its map


@dataclass
class Changes(View):
    """What is done to one model."""

    mask: str = "causal"
    off: tuple[tuple[int, int], ...] = ()  # (layer, head)
    start: bool = False
    started: bool | None = None  # that, in the last run
    target: str = ""  # an encoder-decoder's output; none is the one that it writes itself
    answer: str = ""  # a label or a token; none is the likeliest
    rival: str = ""
    contest: tuple[str, ...] = ()  # those two in the last run, to tell a new choice by
