"""What the Classifier page shows, besides the visitor's text and model."""

from dataclasses import dataclass

from viz_attn.ui.view import View


@dataclass
class ClassifierView(View):
    struck: tuple[tuple[int, int], ...] = ()  # stretches of the text
    label: str = ""  # of several independent ones; none is the likeliest
    layer: int = 0  # of attention, where the model has several
    colour: str = "attention"
    more: tuple[str, ...] = ("bars",)
    even: bool = False
    stopped: bool = False  # the verdict on this text
    other_model: str = ""
    suggested: str = ""  # the `other_model` that the page last chose by itself
    other_text: str = ""
