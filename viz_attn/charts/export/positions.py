"""The Positions page's figures."""

from collections.abc import Mapping

from viz_attn.arrays import FloatArray
from viz_attn.charts.colours import colour
from viz_attn.charts.export.figure import Columns, Figure, stacked
from viz_attn.charts.export.heatmap import Axis, Matrix, heatmap_figure
from viz_attn.charts.export.marks import Scale
from viz_attn.charts.export.render import Spec
from viz_attn.charts.labels import shortened
from viz_attn.charts.positions import KINDS, MOST_DIMENSIONS, picture_of, similarity_of
from viz_attn.errors import InputError

TITLES = {"heatmap": "Position encodings", "similarity": "Similarity of positions"}


def position_figure(
    encodings: Mapping[str, FloatArray],
    view: str = "heatmap",
    caption: str = "",
) -> Figure:
    """Encodings side by side. Each is what `position_encoding` gave, under the name of its kind."""
    if view not in TITLES or not encodings or not encodings.keys() <= KINDS.keys():
        raise InputError(
            f"Give {{kind: encoding}} with kinds from {', '.join(KINDS)}, and heatmap or "
            f"similarity as the view. These are {list(encodings)} and {view!r}."
        )
    matrices = []
    for kind, encoding in encodings.items():
        p = (picture_of if view == "heatmap" else similarity_of)(kind, encoding)
        sides = Axis(p.rows, first=p.first), Axis(p.columns, first=p.first)
        scale = Scale(p.name, float(p.low), float(p.high))
        matrices.append(Matrix(KINDS[kind][0], p.values, scale, *sides))
    return heatmap_figure(TITLES[view], caption, matrices)


def vectors_figure(
    vectors: Mapping[str, tuple[FloatArray, FloatArray]], texts: tuple[str, str]
) -> Figure:
    """The two texts' vectors under each kind of encoding. The numbers hold every dimension."""

    def panel(kind: str, pair: tuple[FloatArray, FloatArray]) -> Spec:
        encoding = {
            "x": {"field": "dimension", "type": "quantitative", "axis": {"grid": False}},
            "y": {"field": "value", "type": "quantitative", "title": "sentence vector"},
        }
        styles = ({"color": colour(-0.55), "size": 4}, {"color": colour(1), "size": 1.5})
        layers = [
            {"data": {"values": rows}, "mark": {"type": "line", **style}, "encoding": encoding}
            for vector, style in zip(pair, styles, strict=True)
            for values in [vector[:MOST_DIMENSIONS].tolist()]
            for rows in [[{"dimension": i, "value": value} for i, value in enumerate(values)]]
        ]
        return {"layer": layers, "title": KINDS[kind][0], "width": 300, "height": 150}

    def numbers() -> Columns:
        tables: list[Columns] = []
        for kind, (first, second) in vectors.items():
            places: Columns = {"encoding": [kind] * len(first), "dimension": [*range(len(first))]}
            tables.append(places | {"first": first.tolist(), "second": second.tolist()})
        return stacked(tables)

    def chart() -> Spec:
        return {"concat": [panel(*each) for each in vectors.items()], "columns": 3}

    first, second = map(shortened, texts)
    caption = f"Orange: “{first}”. Blue: “{second}”. Up to {MOST_DIMENSIONS} dimensions are drawn."
    return Figure("Sentence vectors", caption, chart, numbers, about={"texts": texts})
