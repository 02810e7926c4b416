"""The order of the heads in the explorer, and what their effects on an answer look like there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from viz_attn.arrays import FloatArray
from viz_attn.charts.labels import token_labels
from viz_attn.results.head_scores import SCORES, head_scores, ranking
from viz_attn.results.maps import AttentionMaps

BY_EFFECT = {"effect": ("for", 1), "against": ("against", -1)}
NAMED = 3  # heads on each side, under the grid


@dataclass(frozen=True, eq=False)
class Effects:
    values: FloatArray  # (layers, heads); how far the margin falls with that head off
    answer: str  # as it is printed, in quotes
    rival: str  # empty for a label that needs none
    said: str  # the model's answer, for a caption
    roles: Mapping[tuple[int, int], str] = field(default_factory=dict)  # that a paper gave heads

    @property
    def top(self) -> float:
        return float(abs(self.values).max()) or 1.0

    @property
    def name(self) -> str:
        return f"effect on {self.answer}" + (self.rival and f" over {self.rival}")

    def of_head(self, at: tuple[int, int], habit: str) -> dict[str, Any]:
        value = float(self.values[at])
        habit = f"Effect {signed(value)}. {self.roles.get(at, habit)}"
        return {"effect": value, "tint": value / self.top, "habit": habit}

    def leaders(self) -> str:
        sentences = []
        for side, sign in BY_EFFECT.values():
            values = sign * self.values.ravel()
            best = [i for i in np.argsort(-values, kind="stable")[:NAMED] if values[i] > 0]
            names = ["L{} H{}".format(*divmod(i, self.values.shape[1])) for i in best]
            sentences += [f"Most {side}: {', '.join(names)}."] * bool(names)
        return " ".join(sentences)


class Order(NamedTuple):
    heads: list[int] | None = None  # numbered layer by layer
    scores: Sequence[str] = ()  # in that numbering
    sentence: str | None = None


def signed(value: float) -> str:
    return f"{round(value, 2) + 0:+.2f}".replace("-", "−")


def order_of(maps: AttentionMaps, sort: str, effects: Effects | None, pin: Sequence[int]) -> Order:
    if sort in BY_EFFECT:
        if not effects:
            return Order(sentence="Not sorted: this needs single heads, and an answer.")
        (side, sign), values = BY_EFFECT[sort], effects.values.ravel()
        heads = np.argsort(-sign * values, kind="stable").tolist()
        sentence = f"Sorted by effect, the most {side} {effects.answer} first."
        return Order(heads, [*map(signed, values.tolist())], sentence)
    if sort == "pin":
        queries, keys = map(range, maps.weights.shape[2:])
        if len(pin) != 2 or pin[0] not in queries or pin[1] not in keys:
            return Order(sentence="Click a cell of the map, and they are sorted by it.")
        scores = maps.weights[:, :, pin[0], pin[1]]
        query, key = token_labels(maps.queries)[pin[0]], token_labels(maps.keys)[pin[1]]
        sentence = f"Sorted by their weight from “{query}” to “{key}”."
    elif sort in SCORES:
        sentence = sorted_by(sort, scores := head_scores(maps, sort))
    else:
        return Order()
    printed = ["" if np.isnan(score) else f"{score:.2f}" for score in scores.ravel()]
    return Order(ranking(scores, sort).tolist(), printed, sentence)


def sorted_by(sort: str, scores: FloatArray) -> str:
    if np.isnan(scores).all():
        return f"Not sorted: this score needs {SCORES[sort].needs}."
    return f"Sorted by {SCORES[sort].order or f'their share of weight on {SCORES[sort].target}'}."
