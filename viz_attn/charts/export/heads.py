"""The explorer's view as a figure: its heads, zoom, pin and style."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from viz_attn.charts.colours import GREY, INK, hexadecimal, on_white
from viz_attn.charts.explorer import Explorer, Gaze, Switches, opening_view
from viz_attn.charts.export import heatmap, marks, words
from viz_attn.charts.export.figure import Columns, Figure, caption_of
from viz_attn.charts.export.heatmap import ASIDE
from viz_attn.charts.export.marks import box, label, texts
from viz_attn.charts.export.render import FAINT, Spec
from viz_attn.charts.heatmap import MASKED, Axis, Heatmap, Key, Scale
from viz_attn.charts.text import Piece, between
from viz_attn.errors import InputError
from viz_attn.files.npz import to_npz
from viz_attn.results.maps import PARTS, AttentionMaps

Head = tuple[int, int]  # (layer, head)

MOST_HEADS = 16  # in one figure
FEWEST, MOST_LINES = 8, 1500  # as in canvas/: tokens when fully zoomed in, and lines that are drawn


def maps_figure(
    maps: AttentionMaps,
    heads: Iterable[Head] | str,
    style: str,
    pin: Sequence[int],
    zoom: Sequence[int],
    aside: bool,
    name: str,
) -> Figure:
    """For `AttentionMaps.figure`, with its arguments checked."""
    shape = maps.weights.shape
    whole = {"all": overview_figure, "parts": parts_figure}.get(str(heads))
    chosen = [] if whole else [place(h, shape[:2], "a (layer, head) pair") for h in heads]
    if style not in ("heatmap", "lines"):
        raise InputError(f"There is no style {style!r}. Choose heatmap or lines.")
    view = replace(
        Gaze(*chosen[0]) if chosen else opening_view(maps),
        style=style,
        pin=pin and place(pin, shape[2:], "a pin (query, key)"),
        zoom=zoom and place(zoom, (*shape[2:], 10**6), "a zoom (query, key, tokens across)"),
    )
    explorer = Explorer(maps, name, Switches(aside=aside))
    return whole(explorer, view) if whole else head_figure(explorer, view, chosen)


def place(numbers: Any, ends: Sequence[int], what: str) -> Any:
    found = np.asarray(numbers)
    whole = found.shape == (len(ends),) and found.dtype.kind in "iu"
    if not whole or not ((found >= 0) & (found < ends)).all():
        raise InputError(
            f"{numbers!r} is not {what} of these maps. The first number runs from 0 to "
            f"{ends[0] - 1}, and the second from 0 to {ends[1] - 1}."
        )
    return tuple(found.tolist())


def head_figure(explorer: Explorer, view: Gaze, heads: Sequence[Head] = ()) -> Figure:
    """The head in view, or else these `heads` on one scale."""
    header, heads = explorer.header, list(heads) or [(view.layer, view.head)]
    if len(heads) > MOST_HEADS:
        raise InputError(f"{len(heads):,} heads won't fit one figure. Choose {MOST_HEADS} at most.")
    heads = [(layer, 0 if header["mean"] else head) for layer, head in heads]
    about = [header["heads"][layer * header["shape"][1] + head] for layer, head in heads]
    scale = Scale.of_weights(max(head["top"] for head in about))
    matrices = [matrix_of(explorer, view, head, scale) for head in heads]
    title = "Attention heads"
    notes = ["one scale for all", "first token set aside" * header["aside"]]
    if len(heads) == 1:
        title, notes = matrices[0].title, [about[0]["note"], about[0]["habit"]]
        matrices = [replace(matrices[0], title="")]

    def chart() -> Spec:
        if view.style == "lines":
            panels = [lines(explorer, *pair) for pair in zip(heads, matrices, strict=True)]
            keys, remark = [ASIDE] * header["aside"], f"the strongest {MOST_LINES:,} lines at most"
            legend = marks.legend([scale], keys, remark * (matrices[0].values.size > MOST_LINES))
            drawn = {"vconcat": [{"concat": panels, "columns": 3, "spacing": 30}, legend]}
        else:
            drawn = heatmap.heatmaps(matrices)
        if view.pin and len(heads) == 1:
            drawn["vconcat"] += strips(explorer, heads[0], view.pin, scale)
        return drawn

    caption = caption_of(header["model"], *header["notes"], *zoomed(explorer, matrices[0]), *notes)
    figure = figure_of_heads(explorer, view, title, caption, matrices)
    inline = partial(explorer.frame, view) if len(heads) == 1 else None
    return replace(figure, chart=chart, about=figure.about | {"pin": list(view.pin)}, inline=inline)


def parts_figure(explorer: Explorer, view: Gaze) -> Figure:
    """An encoder-decoder's head in view, beside those that its other parts open on."""
    if not explorer.original.others:
        raise InputError("Only an encoder-decoder's maps have parts.")
    matrices = []
    for each, at in explorer.parts(view):
        head = at.layer, 0 if each.options.mean else at.head
        matrix = matrix_of(each, at, head, Scale.of_weights())
        title = f"{PARTS[each.maps.part].capitalize()}, {matrix.title.lower()}"
        matrices.append(replace(matrix, title=title))
    caption = caption_of(explorer.name, *explorer.header["notes"][1:], "one scale for all")
    return figure_of_heads(explorer, view, "A head of each part", caption, matrices)


def figure_of_heads(explorer: Explorer, view: Gaze, *drawn: Any) -> Figure:
    """A `heatmap_figure`, with the texts, the web page and the arrays behind it."""
    about = {"text": explorer.maps.text}
    if cross := explorer.original.parts.get("cross"):
        about = {"text": cross.keys.text, "output": cross.text}
    page, arrays = partial(explorer.page, view), partial(to_npz, explorer.original)
    return replace(heatmap.heatmap_figure(*drawn), about=about, page=page, arrays=arrays)


def name_of(explorer: Explorer, head: Head) -> str:
    which = "mean of heads" if explorer.options.mean else f"head {head[1]}"
    return f"Layer {head[0]}, {which}"


def part_of(explorer: Explorer) -> dict[str, Any]:
    return {"part": explorer.maps.part} if explorer.maps.part else {}


def side_of(explorer: Explorer, axis: int) -> dict[str, Any]:
    return (axis and explorer.header["keys"]) or explorer.header["queries"]


def matrix_of(explorer: Explorer, view: Gaze, head: Head, scale: Scale) -> Heatmap:
    maps = explorer.maps
    queries, keys = maps.weights.shape[2:]
    query, key, span = view.zoom or (0, 0, max(queries, keys))
    rows, columns = (min(max(span, FEWEST), side) for side in (queries, keys))
    query = min(query, queries - rows)
    if view.style == "lines":
        key = int(query * (keys - columns) / (queries - rows or 1) + 0.5)
    key = min(key, keys - columns)
    down, across = slice(query, query + rows), slice(key, key + columns)
    return Heatmap(
        name_of(explorer, head),
        maps.weights[head][down, across],
        scale,
        Axis("query", side_of(explorer, 0)["labels"][down], range(queries)[down]),
        Axis("key", side_of(explorer, 1)["labels"][across], range(keys)[across]),
        {MASKED: ~maps.visible_in(head[0])[down, across]},
        view.pin,
        explorer.header["aside"] and key == 0,
        tags=part_of(explorer)
        | {"layer": head[0], "head": "mean" if explorer.header["mean"] else head[1]},
    )


def zoomed(explorer: Explorer, matrix: Heatmap) -> list[str]:
    if matrix.values.shape == explorer.maps.weights.shape[2:]:
        return []
    queries, keys = matrix.positions
    return [f"queries {queries[0]}–{queries[-1]}, keys {keys[0]}–{keys[-1]}"]


def strips(explorer: Explorer, head: Head, pin: Sequence[int], scale: Scale) -> list[Spec]:
    """The text, coloured by what the pinned query attends to, and by who attends to the key."""
    maps, aside, blocks = explorer.maps, explorer.header["aside"], []
    visible = maps.visible_in(head[0])
    for axis, verb in ((1, "attends to"), (0, "is attended to by")):
        side, at = side_of(explorer, axis), pin[1 - axis]
        line = (at, slice(None)) if axis else (slice(None), at)
        pieces, weights = [], maps.weights[head][line].tolist()
        for i, (weight, seen) in enumerate(zip(weights, visible[line], strict=True)):
            kind = "aside" if aside and (i if axis else at) == 0 else "word"
            pieces += [between(side["gaps"][i])]
            pieces += [Piece(side["labels"][i], *((kind, weight) if seen else ("masked", None)))]
        title = f"“{side_of(explorer, 1 - axis)['labels'][at]}” ({at}) {verb}"
        title += "" if visible[line].all() else " (grey letters: masked)"
        blocks.append(words.coloured_text(pieces, scale, title, 14 if len(pieces) < 300 else 11))
    return blocks


def lines(explorer: Explorer, head: Head, matrix: Heatmap) -> Spec:
    """From the queries in view to every key. Those that lead out of view are cut at the edge."""
    assert matrix.scale
    (rows, columns), (query, key) = matrix.values.shape, (side[0] for side in matrix.positions)
    wide, tall = 200, heatmap.length(matrix.rows, rows, 520)
    down, across = min(tall / rows, 26), min(tall / columns, 26)
    weights = explorer.maps.weights[head][query : query + rows]
    strength = matrix.scale.strength(weights)
    if aside := explorer.header["aside"]:
        strength[:, 0] = np.sqrt(weights[:, 0])
    stands = np.full(weights.shape, not matrix.pin)
    if matrix.pin and query <= matrix.pin[0] < query + rows:
        stands[matrix.pin[0] - query] = True
    order = np.argsort(-(strength + stands * (strength >= 0.03)), axis=None)[:MOST_LINES]
    ink = hexadecimal(on_white(1))
    drawn = [
        box(0, (i + 0.5) * down, wide, (j - key + 0.5) * across - (i + 0.5) * down)
        | {"strokeOpacity": round(value * (1 if stands[i, j] else 0.22), 3)}
        | {"size": round(min(0.5 + 2 * value, max(down, 0.7)), 2)}
        | {"color": GREY if aside and j == 0 else ink}
        for i, j in zip(*np.unravel_index(order[::-1], weights.shape), strict=True)
        if (value := float(strength[i, j])) >= 0.03
    ]
    layers = marks.marks("rule", drawn, clip=True)
    for axis, count, step, x, align in (
        (matrix.rows, rows, down, -6, "right"),
        (matrix.columns, columns, across, wide + 6, "left"),
    ):
        names = (label(text, x, y) for y, text in heatmap.ticks(axis, count, step))
        layers += texts(names, 10 if step < 14 else 12, align=align)
        layers += texts([label(axis.name, x, -12)], align=align, color=FAINT)
    return marks.sheet(layers, wide, max(rows * down, columns * across), matrix.title)


def overview_figure(explorer: Explorer, view: Gaze) -> Figure:
    """Every head's thumbnail, in the order of the screen. The numbers are a row for each head."""
    header = explorer.header
    layers, heads = header["shape"][:2]
    order = explorer.order or list(range(layers * heads))
    across = heads if explorer.order is None and heads > 1 else min(len(order), 8)
    side = int(np.clip(900 // across - 8, 20, 120))
    chosen = view.layer * heads + min(view.head, heads - 1)

    def chart() -> Spec:
        levels = np.frombuffer(explorer.thumbnails, np.uint8).reshape(-1, *header["thumbnail"])
        pixels = on_white(levels / 254)
        pixels[levels == 255] = 232  # stripes this small would hide the rest
        if header["tints"]:  # the map is a faint shade over its head's colour
            under = on_white([head["tint"] for head in header["heads"]])[:, None, None]
            cover = 0.3 * (levels % 255 / 254)[..., None]
            pixels = np.rint(under * (1 - cover)).astype(np.uint8)
        pictures, names, frames = [], [], []
        for rank, index in enumerate(order):
            x, y = rank % across * (side + 8), rank // across * (side + 24)
            about, (layer, head) = header["heads"][index], divmod(index, heads)
            name = f"layer {layer}" if header["mean"] else f"L{layer} H{head}"
            name = caption_of(name, about["score"], "off" * about["off"])
            pictures.append((pixels[index], x, y))
            names.append(label(name, x + side / 2, y + side + 10))
            frames.append(box(x, y, side, side, stroke=INK if index == chosen else marks.EDGE))
        drawn = heatmap.images(pictures, side, side) + marks.marks("rect", frames, filled=False)
        drawn += texts(names, min(11, side / 4.5), color=FAINT)
        grid = marks.sheet(drawn, across * (side + 8) - 8, y + side + 18)
        keys = [Key("masked", "#e8e8e8", "", 1)] * header["masked"]
        scale = Scale("share of the head's largest weight", 0, 1, root=True)
        if header["tints"] and (effects := explorer.effects):
            scale, keys = Scale(effects.name, -effects.top, effects.top), []
        return {"vconcat": [grid, marks.legend([scale], keys)]}

    def numbers() -> Columns:
        about = [header["heads"][index] for index in order]
        scores = [head["score"].replace("−", "-") for head in about]
        table = {name: [part] * len(order) for name, part in part_of(explorer).items()} | {
            "layer": [index // heads for index in order],
            "head": ["mean" if header["mean"] else index % heads for index in order],
            "largest_weight": [head["top"] for head in about],
            "score": [float(score) if score else None for score in scores],
            "habit": [head["habit"] for head in about],
        }
        return table | ({"effect": [head["effect"] for head in about]} if explorer.effects else {})

    reading = ["rows are queries, columns are keys", "first token set aside" * header["aside"]]
    reading += ["a dot is its largest cell" * (max(header["block"]) > 1), header["sorted"]]
    reading += [explorer.effects.leaders()] if explorer.effects else []
    caption = caption_of(header["model"], *header["notes"], *reading)
    return Figure("All heads", caption, chart, numbers, arrays=partial(to_npz, explorer.original))
