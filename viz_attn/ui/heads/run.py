"""What the Heads page asks of its transformer."""

from dataclasses import dataclass
from typing import Any

from viz_attn.charts.explorer import Explorer, Gaze, Switches
from viz_attn.models.transformer import Transformer
from viz_attn.results.maps import AttentionMaps
from viz_attn.ui.explorer import explorer_of, show_heads
from viz_attn.ui.memory import remembered
from viz_attn.ui.transformers import model_named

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
        own = (self.mask == "causal") == self.model.causal
        return [MASKS[self.mask] + ("" if own else " (not how it was trained)")]

    def explorer(self, options: Switches) -> Explorer:
        return explorer_of(self.maps, self.model.name, options, self.notes, self.off)


def show_run(run: Run, options: Switches) -> Gaze:
    name, how = run.model.name, run.how  # a session must not keep an unloaded model alive

    def of_text(text: str = run.text) -> Explorer:
        return Run(model_named(name), text, **how).explorer(options)

    return show_heads(run.explorer(options), "explorer", of_text)
