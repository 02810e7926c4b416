"""What the exported figures share: marks placed in pixels, stripes and a legend."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viz_attn.arrays import BoolArray
from viz_attn.charts.colours import INK, faded, hexadecimal, on_white
from viz_attn.charts.export import fonts
from viz_attn.charts.export.render import FAINT, Spec
from viz_attn.charts.heatmap import Key, Scale

STRIPE_GAP, BAR = 6, 130  # pixels
EDGE = "#d4d4dc"


def marks(kind: str, rows: Iterable[dict[str, Any]], **style: Any) -> list[Spec]:
    """A layer, if there are rows. Their fields are channels, in pixels and plain colours."""
    if not (values := list(rows)):
        return []
    encoding: Spec = {}
    for channel, value in values[0].items():
        encoding[channel] = {"field": channel}
        if channel not in ("x2", "y2", "text", "url"):
            measured = "nominal" if isinstance(value, str) else "quantitative"
            encoding[channel] |= {"type": measured, "scale": None}
        if channel in ("x", "y"):
            encoding[channel]["axis"] = None
    return [{"data": {"values": values}, "mark": {"type": kind, **style}, "encoding": encoding}]


def box(x: float, y: float, wide: float, tall: float, **more: Any) -> dict[str, Any]:
    corners = {"x": x, "y": y, "x2": x + wide, "y2": y + tall}
    return {name: round(float(place), 2) for name, place in corners.items()} | more


def label(text: str, x: float, y: float, **more: Any) -> dict[str, Any]:
    return {"text": text, "x": round(float(x), 2), "y": round(float(y), 2), **more}


def texts(rows: Iterable[dict[str, Any]], size: float = 12, **style: Any) -> list[Spec]:
    return marks("text", rows, **{"fontSize": size, "color": INK, "baseline": "middle"} | style)


def sheet(layers: list[Spec], wide: float, tall: float, title: str = "") -> Spec:
    heading = {"text": fonts.wrapped(title, 14, max(wide, 240)), "frame": "group", "offset": 8}
    spec = {"layer": layers, "width": round(wide), "height": round(tall)}
    return spec | ({"title": heading} if title else {})


def stripes(cells: BoolArray, key: Key, x: float, y: float, wide: int, tall: int) -> list[Spec]:
    """Over the true cells of a grid that fills this box. Lines, as Vega has no patterns."""
    rows, columns = cells.shape
    starts = np.arange(-tall, wide, STRIPE_GAP)[:, None]  # where each line meets the top edge
    down = np.arange(tall)
    across = starts + down
    if mirrored := key.pattern == "/":
        cells = cells[:, ::-1]
    covered = cells[(2 * down + 1) * rows // (2 * tall), across.clip(0, wide - 1) * columns // wide]
    edges = np.diff(covered & (across >= 0) & (across < wide), prepend=False, append=False)
    lines, ends = (found.reshape(-1, 2) for found in np.nonzero(edges))
    xs = starts[lines, 0] + ends
    segments = np.hstack([x + (wide - xs if mirrored else xs), y + ends]).tolist()
    records = (dict(zip(("x", "x2", "y", "y2"), segment, strict=True)) for segment in segments)
    return marks("rule", records, color=key.colour, strokeWidth=0.6, strokeOpacity=key.opacity)


def filled(key: Key) -> NDArray[Any]:
    """The colour of its cells, under any stripes."""
    return faded(key.colour, 0 if key.pattern else key.opacity)


def legend(scales: Sequence[Scale], keys: Sequence[Key] = (), remark: str = "") -> Spec:
    """One line of colour bars and keys."""
    layers, names, ticks, x = [], [], [], 0.0
    for scale in scales:
        names.append(label(scale.name, x, 6))
        x += fonts.width(scale.name, 12) + 12
        shades = on_white([-1, 0, 1] if scale.low < 0 else [0, 0.5, 1])
        stops = [{"offset": i / 2, "color": hexadecimal(rgb)} for i, rgb in enumerate(shades)]
        fill = {"gradient": "linear", "x1": 0, "x2": 1, "y1": 0, "y2": 0, "stops": stops}
        layers += marks("rect", [box(x, 0, BAR, 11)], fill=fill, stroke=EDGE, strokeWidth=0.5)
        for i, tick in enumerate(scale.ticks):
            printed = f"{tick:,.0f}" if abs(tick) >= 100 else f"{tick:.2g}"
            ticks.append(label(printed.replace("-", "−"), x + i * BAR / 2, 22))
        x += BAR + 28
    for key in keys:
        flat = hexadecimal(filled(key))
        layers += marks("rect", [box(x, 0, 18, 11)], fill=flat, stroke=EDGE, strokeWidth=0.5)
        layers += stripes(np.ones((1, 1), bool), key, x, 0, 18, 11) if key.pattern else []
        names.append(label(key.name, x + 24, 6))
        x += fonts.width(key.name, 12) + 42
    names += [label(remark, x, 6)] if remark else []
    layers += texts(names, align="left", color=FAINT) + texts(ticks, 11, color=FAINT)
    return sheet(layers, max(x - 20, 1), 28 if scales else 12)
