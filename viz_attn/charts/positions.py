"""Position encodings as heatmaps and surfaces, each drawn as the thing that it is."""

from typing import Any

import numpy as np

from viz_attn import positions
from viz_attn.arrays import FloatArray
from viz_attn.charts.heatmap import Axis, Heatmap, Scale

# Each encoding's title, and what it does to the list of numbers that stands for a word.
KINDS = {
    "sinusoidal": (
        "Sinusoidal",
        "adds waves to them, from fast to slow. Like the hands of a clock, together they tell"
        " the place.",
    ),
    "rotary": ("Rotary", "turns them, two at a time, by an angle that grows with the place."),
    "memory_network": (
        "Memory network",
        "multiplies them by 0 to 1. Early words keep their first numbers, and late words their"
        " last.",
    ),
    "memory_network_centered": (
        "Memory network, centred",
        "multiplies them by 0 to 2. It has the memory network's shape, at twice the size.",
    ),
    "learned": ("Learned", "adds numbers to them that the model learned for each place."),
    "alibi": ("ALiBi", "leaves them alone, and lowers attention between words that are far apart."),
    "bag_of_words": ("Bag of words", "multiplies them all by 1, so every place looks the same."),
}


def heatmap_of(kind: str, encoding: FloatArray) -> Heatmap:
    """Multipliers share one scale, so that twice as large looks it. ALiBi shows column 0."""
    if kind in positions.MULTIPLIERS:
        return _heatmap(kind, encoding, Scale("multiplier", 0, 2))
    if kind == "rotary":
        degrees = 180 - (180 - np.degrees(encoding)) % 360
        return _heatmap(kind, degrees, Scale("angle (°)", -180, 180))
    if kind == "alibi":
        bias = positions.score_bias(encoding[:, 0])
        return _heatmap(kind, bias, Scale.signed("score bias", bias))
    # A few huge entries, such as position 0's, would wash out a learned table.
    top = 1 if kind == "sinusoidal" else float(np.quantile(abs(encoding), 0.95)) or 1
    return _heatmap(kind, encoding, Scale("added value", -top, top))


def similarity_of(kind: str, encoding: FloatArray) -> Heatmap:
    values = positions.similarity(kind, encoding)
    low = -1 if values.min() < 0 else min(float(np.floor(values.min() * 10)) / 10, 0.9)
    scale = Scale("weight factor", 0, 1) if kind == "alibi" else Scale("similarity", low, 1)
    return _heatmap(kind, values, scale, "other position")


def _heatmap(kind: str, values: FloatArray, scale: Scale, across: str = "dimension") -> Heatmap:
    names = ("query", "key") if kind == "alibi" else ("position", across)
    first = int(kind in positions.MULTIPLIERS)  # their formulas count from 1
    rows, columns = (
        Axis(name, positions=range(first, first + count))
        for name, count in zip(names, values.shape, strict=True)
    )
    return Heatmap(KINDS[kind][0], values, scale, rows, columns)


def sentence_vectors(kind: str, first: FloatArray, second: FloatArray) -> Heatmap:
    """The last row is blank where an encoding can't tell the texts apart."""
    values = np.stack([first, second, first - second])
    rows = Axis("text", ["first", "second", "difference"])
    return Heatmap(KINDS[kind][0], values, Scale.signed("value", values), rows, Axis("dimension"))


def surface(kind: str, heatmap: Heatmap) -> dict[str, Any]:
    """For canvas/surface.js. Sines and cosines alternate, so each gets a smooth band of its own."""
    assert heatmap.scale
    columns = list(range(heatmap.values.shape[1]))
    bands = {heatmap.columns.name: columns}
    if kind == "sinusoidal":
        bands = {"even dimensions": columns[::2], "odd dimensions": columns[1::2]}
    low, high = float(heatmap.values.min()), float(heatmap.values.max())
    return heatmap.for_canvas() | {
        "bands": [{"name": name, "columns": own} for name, own in bands.items()],
        "range": [
            min(low, heatmap.scale.low),
            0 if kind == "alibi" else max(high, heatmap.scale.high),
        ],
    }
