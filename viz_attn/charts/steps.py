"""The steps of one head, and next-word guesses, as Altair charts."""

import re
from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np

from viz_attn.arrays import BoolArray, FloatArray
from viz_attn.charts.colours import GREY, MASKED, colour
from viz_attn.charts.labels import label_expression
from viz_attn.results.steps import Steps

WINDOW = 16  # tokens along a side: few enough to print every number
STRIPES = alt.LinearGradient(
    gradient="linear",
    x2=1,
    y2=1,
    stops=[
        alt.GradientStop(color=ink, offset=(i + at) / 6)
        for i in range(6)
        for ink, at in ((MASKED, 0), (MASKED, 0.2), ("transparent", 0.2), ("transparent", 1))
    ],
)


def around(position: int, length: int) -> range:
    """A page of tokens that holds this one. It stays put while the position moves inside it."""
    first = max(min(position // WINDOW * WINDOW, length - WINDOW), 0)
    return range(first, min(first + WINDOW, length))


def cell_matrix(
    steps: Steps,
    values: FloatArray,
    title: str,
    cell: tuple[int, int],
    ink: str,
    visible: BoolArray | None = None,
) -> alt.LayerChart:
    """Queries × keys around a cell, with numbers printed in `ink`. A click selects "cell"."""
    labels, signed = steps.labels, values is not steps.weights
    rows, columns = (around(position, len(labels)) for position in cell)
    top = float(abs(values[np.ix_(rows, columns)]).max())
    digits = 0 if top >= 100 else 1 if top >= 10 else 2
    records = []
    for q in rows:
        for k in columns:
            masked = visible is not None and not visible[q, k]
            text = re.sub(r"\b0\.", ".", f"{values[q, k]:.{digits}f}").replace("-", "−")
            records.append(
                {
                    "query": q,
                    "key": k,
                    "pair": f"{labels[q]} → {labels[k]}",
                    "value": 0 if masked else float(values[q, k]),
                    "masked": masked,
                    "text": ("−∞" if signed else "") if masked else text,
                    "exact": "masked" if masked else f"{values[q, k]:.4f}",
                }
            )
    base = alt.Chart({"values": records}).encode(
        alt.X("key:O", title="key", axis=_axis(labels, columns, orient="top", labelAngle=-45)),
        alt.Y("query:O", title="query", axis=_axis(labels, rows)),
        tooltip=[alt.Tooltip("pair:N", title="cell"), alt.Tooltip("exact:N", title=title)],
    )
    size = alt.ExprRef("bandwidth('x') < 22 ? 0 : 10")  # a phone has no room for numbers
    pick = alt.selection_point("cell", fields=["query", "key"], toggle=False)
    layers = [
        base.mark_rect(fill=STRIPES).transform_filter("datum.masked"),
        base.transform_filter(f"datum.query == {cell[0]} && datum.key == {cell[1]}").mark_rect(
            filled=False, stroke=ink, strokeWidth=2
        ),
        base.mark_rect(cursor="pointer").encode(_colour(title, top, signed)).add_params(pick),
        base.mark_text(fontSize=size, color=ink, aria=False, cursor="pointer")
        .encode(text="text:N")
        .add_params(pick),
    ]
    return alt.LayerChart(layer=layers, height=min(44 * len(rows), 350) + 150)


def vectors(
    steps: Steps, values: FloatArray, title: str, position: int, ink: str
) -> alt.LayerChart:
    """Tokens × dimensions around one token, whose row is outlined."""
    rows = around(position, len(values))
    records = [
        {"position": i, "token": steps.labels[i], "dimension": d, "value": value}
        for i in rows
        for d, value in enumerate(values[i].tolist())
    ]
    y = alt.Y("position:O", title="token", axis=_axis(steps.labels, rows))
    cells = (
        alt.Chart({"values": records})
        .mark_rect()
        .encode(
            _dimensions(values.shape[1]),
            y,
            _colour(title, float(abs(values[rows]).max()), signed=True),
            tooltip=["token:N", "dimension:O", alt.Tooltip("value:Q", title=title, format=".4f")],
        )
    )
    row = alt.Chart({"values": [{"position": position}]}).mark_rect(filled=False, stroke=ink)
    return (cells + row.encode(y)).properties(height=14 * len(rows) + 110)


def product(steps: Steps, cell: tuple[int, int]) -> list[alt.Chart]:
    """A query, a key and their product, dimension by dimension. The last adds up to the score."""
    query, key = steps.queries[cell[0]], steps.keys[cell[1]]
    records = [
        {"dimension": d, "q": q, "k": k, "q × k": q * k}
        for d, (q, k) in enumerate(zip(query.tolist(), key.tolist(), strict=True))
    ]
    fields = ("q", "k", "q × k")
    base = alt.Chart({"values": records}).mark_bar()
    return [
        base.encode(
            _dimensions(len(query)) if field == fields[-1] else alt.X("dimension:O", axis=None),
            alt.Y(f"{field}:Q", axis=alt.Axis(tickCount=3, minExtent=34, maxExtent=34)),
            color=alt.condition(
                f"datum['{field}'] < 0", alt.value(colour(-1)), alt.value(colour(1))
            ),
            tooltip=["dimension:O", *(alt.Tooltip(f"{name}:Q", format=".4f") for name in fields)],
        ).properties(height=190 if field == fields[-1] else 100)
        for field in fields
    ]


def guesses(words: Sequence[str], runs: dict[str, FloatArray], ink: str) -> alt.LayerChart:
    """The probability of each word, in each run. The last run is the one in colour."""
    records = [
        {"rank": i, "word": word, "run": run, "probability": float(probabilities[i])}
        for run, probabilities in runs.items()
        for i, word in enumerate(words)
    ]
    base = alt.Chart({"values": records}).encode(
        alt.X("probability:Q", axis=alt.Axis(format="%", tickCount=5), scale=alt.Scale(nice=True)),
        alt.Y("rank:O", title="next token", axis=_axis(words, range(len(words)))),
        alt.YOffset("run:N", sort=list(runs)),
        tooltip=["word:N", "run:N", alt.Tooltip("probability:Q", format=".2%")],
    )
    scale = alt.Scale(domain=list(runs), range=[GREY, colour(1)][-len(runs) :])
    bars = base.mark_bar(cornerRadiusEnd=2).encode(
        alt.Color("run:N", scale=scale, legend=alt.Legend(title=None, orient="top"))
    )
    numbers = base.mark_text(align="left", dx=4, fontSize=11, color=ink, aria=False)
    return (bars + numbers.encode(alt.Text("probability:Q", format=".1%"))).properties(
        height=len(words) * (12 + 14 * len(runs)) + 90
    )


def _axis(labels: Sequence[str], shown: range, **style: Any) -> alt.Axis:
    """Placed by position, so that repeats stay apart."""
    expression = label_expression((labels[i] for i in shown), shown.start)
    return alt.Axis(
        labelExpr=expression, labelOverlap=False, labelFlush=False, labelLimit=70, **style
    )


def _dimensions(width: int) -> alt.X:
    ticks = list(range(0, width, max(width // 8, 1)))
    return alt.X("dimension:O", axis=alt.Axis(values=ticks, labelAngle=0))


def _colour(title: str, top: float, signed: bool) -> alt.Color:
    stops = (-1, -1e-9, 0, 1) if signed else (0, 1)
    scale = alt.Scale(
        domain=[stop * (top or 1) for stop in stops],
        range=[colour(stop) for stop in stops],
        interpolate="rgb",
    )
    legend = alt.Legend(title=title, orient="bottom", titleOrient="left", gradientThickness=10)
    return alt.Color("value:Q", scale=scale, legend=legend)
