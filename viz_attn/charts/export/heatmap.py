"""A heatmap on paper, and its numbers. It repeats what canvas/heatmap.js draws."""

import base64
import io
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from viz_attn.charts.colours import GREY, INK, faded, hexadecimal, on_white
from viz_attn.charts.explorer import largest
from viz_attn.charts.export import fonts, marks
from viz_attn.charts.export.figure import Columns, Figure, stacked
from viz_attn.charts.export.marks import box, label, texts
from viz_attn.charts.export.render import FAINT, Spec
from viz_attn.charts.heatmap import Axis, Heatmap, Key, Scale
from viz_attn.charts.labels import printable, shortened
from viz_attn.charts.text import DARK

MOST_SHAPES = 4_096  # cells; more become one image
MOST_LABELS, LINE, LARGEST_CELL = 80, 11, 44  # tokens along a side, and pixels for each
ASIDE = Key("set aside, 0 to 1", GREY, "", 1)


def heatmap_figure(title: str, caption: str, matrices: Sequence[Heatmap]) -> Figure:
    cells = sum(matrix.values.size for matrix in matrices)
    return Figure(title, caption, lambda: heatmaps(matrices), partial(numbers, matrices), cells)


def heatmaps(matrices: Sequence[Heatmap]) -> Spec:
    """Side by side. They share one legend if they share a scale."""
    count = len(matrices)
    side = 520 if count == 1 else 300
    panels = [panel(matrix, side, MOST_SHAPES * 3 // max(count, 3)) for matrix in matrices]
    grid = {"columns": 2 if count == 4 else 3 if count <= 9 else 4, "spacing": 30}
    if len({matrix.scale for matrix in matrices} - {None}) > 1:
        pairs = zip(panels, matrices, strict=True)
        return grid | {"concat": [{"vconcat": [p, legend([m], side)]} for p, m in pairs]}
    return {"vconcat": [grid | {"concat": panels}, legend(matrices, side)]}


def legend(matrices: Sequence[Heatmap], side: int) -> Spec:
    keys = [key for matrix in matrices for key in matrix.keys]
    keys += [ASIDE for matrix in matrices if matrix.aside]
    scales = dict.fromkeys(matrix.scale for matrix in matrices if matrix.scale)
    remark = "a dot is its largest cell" * any(dot(matrix, side) > 1 for matrix in matrices)
    return marks.legend(list(scales), list(dict.fromkeys(keys)), remark)


def panel(matrix: Heatmap, side: int, most_shapes: int) -> Spec:
    rows, columns = matrix.values.shape
    tall, wide = length(matrix.rows, rows, side), length(matrix.columns, columns, side)
    down, across = tall / rows, wide / columns
    if matrix.values.size <= most_shapes:
        pixels = coloured(matrix)
        cells = (
            box(j * across, i * down, across, down, fill=ink, stroke=ink)
            for i, j in np.argwhere(pixels.min(axis=2) < 255)
            for ink in [hexadecimal(pixels[i, j])]
        )
        layers = marks.marks("rect", cells, strokeWidth=0.3)  # which closes the seams
    else:
        layers = images([(coloured(matrix, dot(matrix, side)), 0, 0)], wide, tall)
    for key, where in matrix.keyed.items():
        layers += marks.stripes(where, key, 0, 0, wide, tall) if key.pattern else []
    if min(across, down) >= 21:
        layers += texts(printed(matrix, down, across), 10 if across < 36 else 12)
    layers += marks.marks("rect", [box(0, 0, wide, tall)], filled=False, stroke=marks.EDGE)
    if matrix.pin:
        pairs = zip(matrix.positions, matrix.pin, strict=True)
        i, j = (shown.index(at) if at in shown else -1 for shown, at in pairs)
        bands = [box(0, i * down, wide, down)] * (i >= 0)
        bands += [box(j * across, 0, across, tall)] * (j >= 0)
        layers += marks.marks("rect", bands, filled=False, stroke=INK, strokeWidth=0.4)
        cell = [box(j * across, i * down, across, down)] * (len(bands) == 2)
        layers += marks.marks("rect", cell, filled=False, stroke=INK, strokeWidth=1.8)
    return marks.sheet(layers + axes(matrix, wide, tall), wide, tall, matrix.title)


def dot(matrix: Heatmap, side: int) -> int:
    """How many tokens share a dot. As on the screen, one strong weight must not vanish."""
    return math.ceil(2 * max(matrix.values.shape) / side) if matrix.columns.labels else 1


def length(axis: Axis, count: int, side: int) -> int:
    """A side grows to keep its tokens readable, up to a point. Then positions are numbered."""
    if axis.labels and count <= MOST_LABELS * side / 520:
        return max(min(side, max(count * LARGEST_CELL, min(count * 90, 240))), count * LINE)
    return side


def coloured(matrix: Heatmap, block: int = 1) -> NDArray[Any]:
    """(rows, columns, 3), with each block of cells as its largest."""

    def pooled(cells: NDArray[Any]) -> NDArray[Any]:
        return largest(largest(cells.T, block).T, block)

    pixels = on_white(pooled(matrix.strengths))
    if matrix.aside:
        pixels[:, 0] = grey(pooled(matrix.values[:, :1])[:, 0])
    for key, where in matrix.keyed.items():
        pixels[~pooled(~where)] = marks.filled(key)
    return pixels


def grey(weights: Any) -> NDArray[Any]:
    return faded(GREY, Scale.of_weights().strength(weights))


def images(placed: Sequence[tuple[NDArray[Any], float, float]], wide: int, tall: int) -> list[Spec]:
    """(pixels, x, y), each stretched to one size."""
    from PIL import Image

    rows = []
    for pixels, x, y in placed:
        # Enlarged, since some viewers blur an image whatever it asks for.
        down, across = (max(2 * to // n, 1) for to, n in zip((tall, wide), pixels.shape))  # noqa: B905
        stream = io.BytesIO()
        Image.fromarray(pixels.repeat(down, 0).repeat(across, 1)).save(stream, "png")
        url = "data:image/png;base64," + base64.b64encode(stream.getvalue()).decode()
        rows.append({"url": url, "x": x, "y": y})
    corner = {"align": "left", "baseline": "top"}
    return marks.marks("image", rows, width=wide, height=tall, aspect=False, smooth=False, **corner)


def printed(matrix: Heatmap, down: float, across: float) -> list[dict[str, Any]]:
    dark = matrix.strengths > DARK
    dark[:, 0] &= not matrix.aside
    return [
        label(text, (j + 0.5) * across, (i + 0.5) * down, fill="white" if dark[i, j] else "black")
        for i, row in enumerate(matrix.printed)
        for j, text in enumerate(row)
        if text
    ]


def ticks(axis: Axis, count: int, step: float) -> list[tuple[float, str]]:
    """(pixels along the side, text): tokens if they fit, else round positions."""
    if axis.labels and step >= LINE:
        names = [printable(shortened(name, axis.longest)) for name in axis.labels]
        return [((i + 0.5) * step, name) for i, name in enumerate(names)]
    every = next((n for n in (1, 2, 5, 10, 20, 50, 100, 200, 500) if n * step >= 32), 1000)
    positions = enumerate(axis.positions or range(count))
    return [((i + 0.5) * step, str(at)) for i, at in positions if at % every == 0]


def axes(matrix: Heatmap, wide: int, tall: int) -> list[Spec]:
    rows, columns = matrix.values.shape
    down, across = tall / rows, wide / columns
    beside, above = ticks(matrix.rows, rows, down), ticks(matrix.columns, columns, across)
    size = 10 if LINE <= min(down, across) < 14 else 12
    left, longest = (
        max((fonts.width(text, size) for _, text in side), default=0) for side in (beside, above)
    )
    layers = texts((label(text, -6, y) for y, text in beside), size, align="right")
    if longest < across - 4 or len(above) < columns:
        layers, top = layers + texts((label(text, x, -10) for x, text in above), size), 14.0
    else:
        angle = 60 if across >= 16 else 90
        slanted = (label(text, x, -6) for x, text in above)
        layers += texts(slanted, size, align="left", angle=360 - angle)
        top = longest * math.sin(math.radians(angle)) + 6
    layers += texts([label(matrix.columns.name, wide / 2, -top - 14)], color=FAINT)
    return layers + texts([label(matrix.rows.name, -left - 20, tall / 2)], color=FAINT, angle=270)


def numbers(matrices: Sequence[Heatmap]) -> Columns:
    """A row for each cell. A masked cell has no value, which is not the same as 0."""
    names = {(m.rows.name, m.columns.name) for m in matrices}
    sides = names.pop() if len(names) == 1 else ("row", "column")
    tables = []
    for matrix in matrices:
        size, (rows, columns) = matrix.values.size, matrix.values.shape
        tags = matrix.tags or ({"picture": matrix.title} if matrix.title else {})
        table: Columns = {name: [tag] * size for name, tag in tags.items()}
        places = np.indices((rows, columns)).reshape(2, -1)
        both = zip(sides, (matrix.rows, matrix.columns), matrix.positions, places, strict=True)
        for name, axis, positions, place in both:
            name = name.replace(" ", "_")
            numbered = f"{name}_position" if matrix.rows.labels else name
            table[numbered] = np.take(positions, place).tolist()
            if axis.labels:
                table[name] = np.array(axis.labels, object)[place].tolist()
        values, states = exact(matrix.values), np.full(size, "visible", object)
        for key, where in matrix.keyed.items():
            states[where.ravel()] = key.name
            values[where.ravel() & bool(key.pattern)] = None
        table["value"] = values.tolist()
        tables.append(table | {"state": states.tolist()} if matrix.keyed else table)
    return stacked(tables)


def exact(values: NDArray[Any]) -> NDArray[Any]:
    """Flat, in the fewest digits that still give the same float32."""
    flat = values.ravel()
    return (flat.astype(str).astype(float) if flat.dtype == np.float32 else flat).astype(object)
