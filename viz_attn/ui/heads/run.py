"""What the Heads page asks of its transformer."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from viz_attn.charts.explorer import Options, View
from viz_attn.maps import AttentionMaps
from viz_attn.transformer import Transformer
from viz_attn.ui.explorer import show_heads
from viz_attn.ui.memory import remembered
from viz_attn.ui.transformers import loaded

MASKS = {"causal": "causal mask", "none": "no mask"}


@dataclass(frozen=True)
class Run:
    model: Transformer
    text: str
    mask: str
    off: tuple[tuple[int, int], ...]

    @property
    def how(self) -> dict[str, Any]:
        return {"mask": self.mask, "off": self.off}

    @property
    def inputs(self) -> tuple[Any, ...]:
        """With the model's name in its place: a session must not keep an unloaded model alive."""
        return (self.model.name, self.text, self.mask, self.off)

    @property
    def maps(self) -> AttentionMaps:
        return remembered(
            "heads/maps", self.inputs, lambda: self.model.attend(self.text, **self.how)
        )

    @property
    def notes(self) -> list[str]:
        """For the caption: the mask, and where the model stopped reading."""
        own = (self.mask == "causal") == self.model.causal
        notes = [MASKS[self.mask] + ("" if own else " (not how it was trained)")]
        count = len(self.maps.tokens)
        unread = len(self.text[max(end for _, end in self.maps.spans) :].strip())
        if unread and count == self.model.max_tokens:
            notes.append(f"stopped after {count:,} tokens, leaving {unread:,} characters unread")
        return notes


def draw(
    name: str, mask: str, off: tuple[tuple[int, int], ...], options: Options, text: str
) -> tuple[Run, View]:
    """The explorer. It takes the model's name, so that no session keeps an unloaded one alive."""
    if (model := loaded().get(name)) is None:  # it has made room for another
        st.rerun()
    run = Run(model, text, mask, off)
    return run, show_heads(run.maps, name, "explorer", options, run.notes, off)
