"""Position encodings as Plotly figures, each drawn as the thing that it is."""

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import find_intermediate_color, hex_to_rgb, label_rgb

from viz_attn import positions
from viz_attn.arrays import FloatArray
from viz_attn.charts.colours import DIVERGING, INDIGO, ORANGE, SEQUENTIAL, colour
from viz_attn.charts.labels import shortened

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
MOST_DIMENSIONS = 48  # of a sentence vector


@dataclass(frozen=True, eq=False)
class Picture:
    values: FloatArray  # (rows, columns)
    name: str
    low: float  # the ends of the colour scale
    high: float
    rows: str = "position"
    columns: str = "dimension"
    first: int = 0  # the number of the first row and column

    def trace(self) -> dict[str, Any]:
        height, width = self.values.shape
        place = f"{self.rows} %{{y}}, {self.columns} %{{x}}"
        return {
            "z": self.values.astype(np.float32),
            "x": np.arange(width) + self.first,
            "y": np.arange(height) + self.first,
            "hovertemplate": f"{place}<br>{self.name} %{{z:.3f}}<extra></extra>",
        }


def picture_of(kind: str, encoding: FloatArray) -> Picture:
    """Multipliers share one scale, so that twice as large looks it. ALiBi shows column 0."""
    if kind in positions.MULTIPLIERS:
        return Picture(encoding, "multiplier", 0, 2, first=1)
    if kind == "rotary":
        return Picture(180 - (180 - np.degrees(encoding)) % 360, "angle (°)", -180, 180)
    if kind == "alibi":
        bias = positions.score_bias(encoding[:, 0])
        return Picture(bias, "score bias", bias.min(), -bias.min(), "query", "key")
    # A few huge entries, such as position 0's, would wash out a learned table.
    top = 1 if kind == "sinusoidal" else float(np.quantile(abs(encoding), 0.95)) or 1
    return Picture(encoding, "added value", -top, top)


def similarity_of(kind: str, encoding: FloatArray) -> Picture:
    values, first = positions.similarity(kind, encoding), int(kind in positions.MULTIPLIERS)
    if kind == "alibi":
        return Picture(values, "weight factor", 0, 1, "query", "key")
    low = -1 if values.min() < 0 else min(np.floor(values.min() * 10) / 10, 0.9)
    return Picture(values, "similarity", low, 1, "position", "other position", first)


def heatmap(picture: Picture, height: int) -> go.Figure:
    bar = {
        "title": {"text": picture.name, "side": "right", "font": {"size": 12}},
        "thickness": 9,
        "outlinewidth": 0,
    }
    trace = go.Heatmap(
        **picture.trace(),
        zmin=picture.low,
        zmax=picture.high,
        colorscale=DIVERGING if picture.low < 0 else SEQUENTIAL,
        colorbar=bar | {"xpad": 2, "ypad": 0, "nticks": 5},
    )
    layout = _layout(height) | {
        "xaxis": _axis(picture.columns),
        "yaxis": _axis(picture.rows) | {"autorange": "reversed"},
    }
    return go.Figure(trace, layout)


def surface(picture: Picture, height: int, paper: str) -> go.Figure:
    """A surface can't fade to transparent, so it fades to the `paper` colour."""
    zero = label_rgb(find_intermediate_color(hex_to_rgb(paper), INDIGO, 0.08))
    scale = [label_rgb(ORANGE)] * bool(picture.low < 0) + [zero, label_rgb(INDIGO)]
    trace = go.Surface(
        **picture.trace(),
        cmin=picture.low,
        cmax=picture.high,
        colorscale=scale,
        showscale=False,
        lighting={"ambient": 1, "diffuse": 0.15, "specular": 0},
    )

    def axis(title: str) -> dict[str, Any]:
        font = {"size": 10}
        return {"title": {"text": title, "font": font}, "tickfont": font, "nticks": 4}

    scene = {
        "xaxis": axis(picture.columns),
        "yaxis": axis(picture.rows) | {"autorange": "reversed"},
        "zaxis": axis(picture.name) | ({"range": [0, picture.high]} if picture.low == 0 else {}),
        "aspectratio": {"x": 1.2, "y": 1.2, "z": 0.7},
        "camera": {"eye": {"x": -1, "y": -1.85, "z": 0.8}, "center": {"z": -0.25}},
    }
    return go.Figure(trace, _layout(height) | {"scene": scene, "uirevision": "kept"})


def sentence_vectors(vectors: tuple[FloatArray, FloatArray], texts: tuple[str, str]) -> go.Figure:
    """One as a wide pale line and one as a thin dark line, so that both show when they coincide."""
    styles = ({"color": colour(-0.55), "width": 4}, {"color": colour(1), "width": 1.5})
    traces = [
        go.Scatter(
            y=vector[:MOST_DIMENSIONS],
            name=escape(shortened(text), quote=False),
            mode="lines",
            line=style,
            hovertemplate="%{y:.4f}",
        )
        for vector, text, style in zip(vectors, texts, styles, strict=True)
    ]
    layout = _layout(200) | {
        "xaxis": _axis(f"dimension (the first {len(traces[0].y)} of {len(vectors[0])})"),
        "yaxis": _axis("sentence vector"),
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"},
        "hovermode": "x unified",
    }
    return go.Figure(traces, layout)


def _layout(height: int) -> dict[str, Any]:
    return {"height": height, "margin": {"l": 0, "r": 0, "t": 4, "b": 0}}


def _axis(title: str) -> dict[str, Any]:
    named = {"text": title, "standoff": 6, "font": {"size": 12}}
    return {"title": named, "showgrid": False, "zeroline": False, "fixedrange": True}
