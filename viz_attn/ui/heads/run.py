"""What the Heads page asks of its model."""

from dataclasses import dataclass, replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from viz_attn import masks
from viz_attn.charts import text as draw
from viz_attn.charts.explorer import Explorer, Gaze, Switches
from viz_attn.charts.ordering import Effects
from viz_attn.models.transformer import Transformer
from viz_attn.results.maps import AttentionMaps
from viz_attn.text.tokens import Text, Tokens, as_one, checked
from viz_attn.ui.classifier.studies import get_study
from viz_attn.ui.explorer import explorer_of, show_heads
from viz_attn.ui.heads.guide import guide
from viz_attn.ui.launch import Own
from viz_attn.ui.memory import remembered

MASKS = {"causal": "causal mask", "none": "no mask"}
MAPS_ONLY = (
    "This model gives only its maps. Step by step needs its queries and keys, and effects need its "
    "heads switched off. Neither can be reached inside its Keras layers."
)


@dataclass(frozen=True)
class Run:
    model: Transformer
    text: Text
    mask: str
    off: tuple[tuple[int, int], ...]
    start: bool | None = None  # whether a start token comes first, if the model has the choice
    target: str = ""  # an encoder-decoder's output, if it is not to write its own

    @property
    def how(self) -> dict[str, Any]:
        if self.model.translates:
            return {"target": self.target if self.target.strip() else None}
        return {"mask": self.mask, "off": self.off}

    @property
    def tokens(self) -> Tokens:
        return self.model.tokenize(self.text, start=self.start)

    @property
    def maps(self) -> AttentionMaps:
        return remembered("heads/maps", self, lambda: self.model.attend(self.tokens, **self.how))

    @property
    def notes(self) -> list[str]:
        if self.model.translates:
            return ["output given, not written by the model"] * bool(self.target.strip())
        own = (self.mask == "causal") == self.model.causal
        start = "start token " + ("added" if self.start else "left out")
        mask = MASKS[self.mask] + ("" if own else " (not how it was trained)")
        n = len(self.maps.tokens)
        if (self.maps.visible != masks.visible(n, n, self.mask)).any():
            mask = "causal mask and " * (self.mask == "causal") + "its own windows"
        return [mask, *[start] * (self.start != self.model.starts)]

    def explorer(self, options: Switches, effects: Effects | None = None) -> Explorer:
        return explorer_of(self.maps, self.model.name, options, self.notes, self.off, effects)


def show_run(run: Run, options: Switches, effects: Effects | None) -> Gaze:
    """While the maps follow the keys, the heads keep the colours and the order that they had."""

    def of_text(text: Text = run.text, target: str = run.target) -> Explorer:
        target = checked(target) if run.model.translates else ""
        return replace(run, text=text, target=target).explorer(options, effects)

    return show_heads(of_text(), "explorer", of_text)


def show_maps_only(own: Own, text: Text, options: Switches, reading: DeltaGenerator) -> str:
    """For a classifier with self-attention that is no transformer of ours. Returns its answer."""
    classifier, notes = own.classifier, ["unchecked"] * own.classifier.unchecked

    def of_text(text: Text = text, _: str = "") -> Explorer:
        maps = remembered("heads/maps", (classifier, text), lambda: classifier.attend(text))
        return explorer_of(maps, own.title, options, notes)

    reading.caption(guide(of_text().maps))
    show_heads(of_text(), "explorer", of_text)
    st.caption(MAPS_ONLY)
    return draw.headline(get_study(classifier, as_one(text), None).explanation)
