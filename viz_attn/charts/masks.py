"""Masks, and attention under them, as Plotly heatmaps: a row for a query, a column for a key."""

from dataclasses import dataclass
from html import escape, unescape
from typing import Any
from unicodedata import east_asian_width

import numpy as np
import plotly.graph_objects as go

from viz_attn.arrays import BoolArray, FloatArray
from viz_attn.charts.colours import DIVERGING, MASKED, SEQUENTIAL, colour

Trace = dict[str, Any]

HEIGHT = 368
MOST_TICKS, MOST_NUMBERED, LONGEST_TICK = 22, 12, 11
CELLS = {"type": "heatmap", "xgap": 1, "ygap": 1}
CLEAR, GROUND = "rgba(0,0,0,0)", "rgba(128,128,140,0.07)"


@dataclass(frozen=True)
class Grid:
    """The frame that a text's heatmaps share."""

    labels: list[str]
    ink: str  # the colour of text

    def mask(self, a_mask: BoolArray, v_mask: BoolArray) -> go.Figure:
        """Each cell is also a point, since only points can be clicked."""
        visible = a_mask & v_mask
        states = np.where(
            v_mask, np.where(a_mask, "visible", "hidden by a_mask"), "hidden by v_mask"
        )
        rows, columns = np.indices(visible.shape).reshape(2, -1)
        unseen = {"marker": {"opacity": 0}}
        points = {
            "type": "scatter",
            "mode": "markers",
            "x": columns.tolist(),
            "y": rows.tolist(),
            "text": self._cell_texts(states).ravel().tolist(),
            "hovertemplate": "%{text}<extra></extra>",
            "selected": unseen,
            "unselected": unseen,
            "showlegend": False,
        }
        flat = {
            "name": "visible",
            "z": np.where(visible, 1, np.nan),
            "colorscale": [colour(0.45)] * 2,
        }
        traces = [
            flat | CELLS | {"showscale": False, "showlegend": True, "hoverinfo": "skip"},
            stripes(~a_mask & v_mask, "a_mask"),
            stripes(np.broadcast_to(~v_mask, visible.shape), "v_mask", "\\", colour(-0.7)),
            points | unseen,
        ]
        figure = self._figure(traces, self._axis("Key"))
        return figure.update_layout(hoverdistance=-1, dragmode=False)

    def weights(self, weights: FloatArray, visible: BoolArray) -> go.Figure:
        """Weight on a masked cell, which only a faulty mask allows, is drawn in orange."""
        leaked = ~visible & (weights > 0)
        numbers = np.strings.mod("%.4f", weights)
        states = np.where(visible, numbers, np.where(leaked, numbers + ", though masked", "masked"))
        heatmap = {
            "z": np.where(visible, weights, np.nan),
            "zmin": 0,
            "zmax": 1,
            "colorscale": SEQUENTIAL,
            "customdata": self._cell_texts(states).tolist(),
            "hovertemplate": "%{customdata}<extra></extra>",
        }
        if len(weights) <= MOST_NUMBERED:
            heatmap |= {
                "text": [[printed(weight) for weight in row] for row in weights],
                "texttemplate": "%{text}",
                "textfont": {"size": 10, "color": self.ink},
            }
        traces = [
            scaled("weight", [0, 0.5, 1]) | heatmap,
            stripes(~visible & ~leaked, "masked"),
            blocks(leaked, "leak", {"color": colour(-0.3)}),
        ]
        return self._figure(traces, self._axis("Key"))

    def output(self, output: FloatArray, top: float) -> go.Figure:
        """A layer's output (tokens, dimensions), on a scale from -top to top."""
        heatmap = {
            "z": output,
            "zmin": -top,
            "zmax": top,
            "colorscale": DIVERGING,
            "customdata": [[escape(label, quote=False)] * output.shape[1] for label in self.labels],
            "hovertemplate": "%{customdata}, dimension %{x}<br>%{z:.4f}<extra></extra>",
        }
        across = {"title": self._axis("Dimension")["title"], "fixedrange": True}
        return self._figure([scaled("value", [-top, 0, top]) | heatmap], across)

    def _cell_texts(self, states: np.ndarray) -> np.ndarray:
        names = np.array(
            [f"{escape(label, quote=False)} ({i})" for i, label in enumerate(self.labels)]
        )
        return names[:, None] + " → " + names + "<br>" + states

    def _axis(self, title: str) -> dict[str, Any]:
        """By position, so that repeated tokens stay apart."""
        count = len(self.labels)
        ticks = range(0, count, -(-count // MOST_TICKS))
        short = [s if len(s) <= LONGEST_TICK else s[: LONGEST_TICK - 1] + "…" for s in self.labels]
        return {
            "automargin": False,
            "title": {"text": title, "font": {"size": 12}},
            "tickvals": list(ticks),
            "ticktext": [escape(short[i], quote=False) for i in ticks],
            "tickfont": {"color": self.ink, "size": 11},
            "tickangle": -45 if count <= 14 else -90,
            "range": [-0.5, count - 0.5],
            "fixedrange": True,
            "showgrid": False,
            "zeroline": False,
        }

    def _figure(self, traces: list[Trace], across: dict[str, Any]) -> go.Figure:
        down: dict[str, Any] = self._axis("Query") | {
            "range": [len(self.labels) - 0.5, -0.5],
            "tickangle": 0,
        }
        legend = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": 11}}
        # Margins are fixed, so that the pictures line up whatever their legends hold.
        side = min(34 + 7 * max(map(width, down["ticktext"])), 120)
        layout = {
            "xaxis": across,
            "yaxis": down,
            "height": HEIGHT,
            "margin": {"l": side, "r": 8, "t": 32, "b": side - 6, "pad": 0, "autoexpand": False},
            "barmode": "overlay",
            "plot_bgcolor": GROUND,
            "showlegend": True,
            "legend": legend | {"itemclick": False, "itemdoubleclick": False, "bgcolor": CLEAR},
        }
        return go.Figure([trace for trace in traces if trace], layout)


def width(tick: str) -> int:
    """In letters. A Chinese character takes two."""
    return sum(1 + (east_asian_width(character) in "WF") for character in unescape(tick))


def printed(weight: float) -> str:
    """The number in a cell. Small ones are left to the hover."""
    short = f"{weight:.2f}".replace("1.00", "1").removeprefix("0") if weight >= 0.05 else ""
    return f'<span style="color:white">{short}</span>' if weight > 0.65 else short


def scaled(title: str, ticks: list[float]) -> Trace:
    """A heatmap with its colour scale at the top right."""
    bar = {
        "orientation": "h",
        "x": 1,
        "xanchor": "right",
        "y": 1.03,
        "yanchor": "bottom",
        "ypad": 4,
    }
    bar |= {"lenmode": "pixels", "len": 110, "thickness": 7, "outlinewidth": 0, "xpad": 6}
    bar |= {"tickvals": ticks, "tickformat": ".2~g", "tickangle": 0, "tickfont": {"size": 10}}
    return CELLS | {"name": title, "colorbar": bar}


def stripes(cells: BoolArray, name: str, shape: str = "/", ink: str = MASKED) -> Trace:
    pattern = {"shape": shape, "fgcolor": ink, "fgopacity": 1, "bgcolor": CLEAR, "size": 6}
    return blocks(cells, name, {"color": CLEAR, "pattern": pattern | {"solidity": 0.2}})


def blocks(cells: BoolArray, name: str, marker: dict[str, Any]) -> Trace:
    """A bar over each run of cells, since only bars can be filled with a pattern."""
    edges = np.diff(cells.astype(int), prepend=0, append=0)
    (rows, starts), (_, ends) = np.nonzero(edges == 1), np.nonzero(edges == -1)
    if not len(rows):
        return {}
    return {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "y": rows.tolist(),
        "base": (starts - 0.5).tolist(),
        "x": (ends - starts).tolist(),
        "width": 1,
        "marker": marker | {"line": {"width": 0}},
        "hoverinfo": "skip",
        "unselected": {"marker": {"opacity": 1}},
    }
