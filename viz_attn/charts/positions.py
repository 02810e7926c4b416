"""Position encodings as heatmaps and surfaces, each drawn as the thing that it is."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from viz_attn import positions
from viz_attn.arrays import FloatArray
from viz_attn.charts.colours import hexadecimal, on_white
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
    "alibi": (
        "ALiBi",
        "adds no mark to them. It makes far words count for less when the words are blended.",
    ),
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


def surface(kind: str, heatmap: Heatmap, width: float, height: int) -> go.Figure:
    """Shaped to fill so many pixels. It can't fade, so it has paper's colours in either theme."""
    scale, values = heatmap.scale, heatmap.values.astype(np.float32)
    assert scale
    rows, columns = heatmap.positions[0], [*map(str, heatmap.positions[1])]
    # Sines and cosines alternate, which would make a comb. Each gets a smooth band of its own.
    count = 2 if kind == "sinusoidal" and len(columns) > 3 else 1
    bands = [slice(first, None, count) for first in range(count)]
    order = [column for band in bands for column in columns[band]]
    shades = [hexadecimal(rgb) for rgb in on_white([-1] * (scale.low < 0) + [0.12, 1])]
    place = f"{heatmap.rows.name} %{{y}}, {heatmap.columns.name} %{{x}}"
    traces = [
        go.Surface(
            z=values[:, band],
            x=columns[band],
            y=rows,
            hovertemplate=f"{place}<br>{scale.name} %{{z:.3f}}<extra></extra>",
            cmin=scale.low,
            cmax=scale.high,
            colorscale=shades,
            showscale=False,
            lighting={"ambient": 0.92, "diffuse": 0.25, "specular": 0},
            contours={side: {"highlight": False} for side in "xyz"},
        )
        for band in bands
    ]

    def axis(title: str, **more: Any) -> dict[str, Any]:
        font = {"size": 12 if width > 600 else 10}
        return {
            "title": {"text": title, "font": font},
            "tickfont": font,
            "nticks": 4,
            "tickangle": 0,
            "showspikes": False,
        } | more

    every = max(len(order) // (8 if width > 600 else 4), 1)
    across = heatmap.columns.name + ": even, then odd" * (len(bands) > 1)
    wide = width / height  # the scene is 2 high, and twice this wide
    scene = {
        "xaxis": axis(across, type="category", categoryarray=order, dtick=every),
        "yaxis": axis(heatmap.rows.name, autorange="reversed"),
        "zaxis": axis(scale.name, range=[0, scale.high] if scale.low == 0 else None),
        "aspectratio": {"x": 1.65 * wide - 0.6, "y": 0.3 + 0.58 * wide, "z": 0.55},
        "camera": {
            "eye": {"x": -1.2, "y": -3.4, "z": 1.25},
            "center": {"z": -0.05},
            "projection": {"type": "orthographic"},
        },
        "dragmode": "turntable",
    }
    margin = dict.fromkeys("lrtb", 0)
    return go.Figure(
        traces, {"height": height, "margin": margin, "scene": scene, "uirevision": wide}
    )
