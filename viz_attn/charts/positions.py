"""Position encodings as heatmaps and surfaces, each drawn as the thing that it is."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from viz_attn import positions
from viz_attn.arrays import FloatArray
from viz_attn.charts.colours import hexadecimal, on_white
from viz_attn.charts.heatmap import Axis, Heatmap, Scale

# Each encoding's title, and what it is.
KINDS = {
    "bag_of_words": ("Bag of words", "Multiplies every word by 1, wherever it stands."),
    "memory_network": ("Memory network", "Multiplies each dimension of a word by 0 to 1."),
    "memory_network_centered": ("Memory network, centred", "Multiplies each dimension by 0 to 2."),
    "sinusoidal": ("Sinusoidal", "Adds a vector of waves, fast to slow, to each word."),
    "learned": ("Learned", "Adds a vector that the model learned for each position."),
    "rotary": ("Rotary", "Turns queries and keys, two dimensions at a time."),
    "alibi": ("ALiBi", "Lowers each attention score by its distance."),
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


def surface(heatmap: Heatmap, height: int) -> go.Figure:
    """A surface can't fade to transparent, so it has the colours of paper in either theme."""
    scale = heatmap.scale
    assert scale
    rows, columns = heatmap.positions
    place = f"{heatmap.rows.name} %{{y}}, {heatmap.columns.name} %{{x}}"
    trace = go.Surface(
        z=heatmap.values.astype(np.float32),
        x=columns,
        y=rows,
        hovertemplate=f"{place}<br>{scale.name} %{{z:.3f}}<extra></extra>",
        cmin=scale.low,
        cmax=scale.high,
        colorscale=[hexadecimal(rgb) for rgb in on_white([-1] * (scale.low < 0) + [0.12, 1])],
        showscale=False,
        lighting={"ambient": 1, "diffuse": 0.15, "specular": 0},
    )

    def axis(title: str) -> dict[str, Any]:
        font = {"size": 10}
        return {"title": {"text": title, "font": font}, "tickfont": font, "nticks": 4}

    scene = {
        "xaxis": axis(heatmap.columns.name),
        "yaxis": axis(heatmap.rows.name) | {"autorange": "reversed"},
        "zaxis": axis(scale.name) | ({"range": [0, scale.high]} if scale.low == 0 else {}),
        "aspectratio": {"x": 1.2, "y": 1.2, "z": 0.7},
        "camera": {"eye": {"x": -1, "y": -1.85, "z": 0.8}, "center": {"z": -0.25}},
    }
    margin = {"l": 0, "r": 0, "t": 4, "b": 0}
    layout = {"height": height, "margin": margin, "scene": scene, "uirevision": "kept"}
    return go.Figure(trace, layout)
