"""What the visitor has chosen on the "Your model" page."""

from dataclasses import dataclass

from viz_attn.keras_import.questionnaire import Questionnaire
from viz_attn.ui.link import Thing
from viz_attn.ui.view import View


@dataclass(eq=False)
class ModelView(View):
    part: str = "upload"
    form: Questionnaire | None = None  # the latest upload that could be read
    model: Thing | None = None  # what it has become
    examples: tuple[tuple[str, str], ...] = ()  # texts and probabilities, as typed
    names: str = ""  # of the classes, as typed
    problem: str = ""  # with the last answer or search
    refills: int = 0  # a new number starts the form's widgets afresh, from the answers
    causal: bool = False  # the rest is what a bare layer runs on
    padded: int = 0
    x: Thing | None = None
    keys: Thing | None = None
    values: Thing | None = None
