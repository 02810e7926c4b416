"""The steps of one head, and a model's guesses, as heatmaps and bars."""

from collections.abc import Sequence

import altair as alt
import numpy as np

from viz_attn.arrays import FloatArray
from viz_attn.charts.classifier import by_sign, either
from viz_attn.charts.colours import GREY, colour
from viz_attn.charts.heatmap import MASKED, Axis, Heatmap, Scale
from viz_attn.charts.labels import label_expression, printable
from viz_attn.results.steps import Steps

WINDOW = 16  # tokens along a side: few enough to print every number
# Each kind of vector's field in `Steps`, and whether a row is a query (0) or a key (1).
VECTORS = {
    "query": ("queries", 0),
    "key": ("keys", 1),
    "value": ("values", 1),
    "output": ("output", 0),
}


def around(position: int, length: int) -> range:
    """A page of tokens that holds this one. It stays put while the position moves inside it."""
    first = max(min(position // WINDOW * WINDOW, length - WINDOW), 0)
    return range(first, min(first + WINDOW, length))


def keys_for(steps: Steps, cell: tuple[int, int]) -> list[int]:
    """The chosen key and those that its query weighs most, in order. Of equals, the nearest."""
    query, key = cell
    keys = np.arange(len(steps.labels))
    ranked = np.lexsort((abs(keys - query), -steps.weights[query], keys != key))
    return sorted(ranked[:WINDOW].tolist())


def cells(steps: Steps, step: str, cell: tuple[int, int]) -> Heatmap:
    """Queries × keys around a cell, at the step scores, scaling, mask or softmax."""
    rows, columns = around(cell[0], len(steps.labels)), keys_for(steps, cell)
    shown = np.ix_(rows, columns)
    values = {"scores": steps.scores, "softmax": steps.weights}.get(step, steps.scaled)[shown]
    scale = Scale.signed("score" if step == "scores" else "scaled score", values)
    if step == "softmax":
        scale = Scale.of_weights(float(values.max()) or 1)
    keyed = {MASKED: ~steps.visible[shown]} if step in ("mask", "softmax") else {}
    sides = _tokens("query", steps, rows), _tokens("key", steps, columns)
    return Heatmap("", values, scale, *sides, keyed, cell)


def vectors(steps: Steps, name: str, cell: tuple[int, int]) -> Heatmap:
    """Tokens × dimensions, for a name in `VECTORS`. The row that the cell uses is marked."""
    field, side = VECTORS[name]
    position = cell[side]
    rows = keys_for(steps, cell) if side else around(position, len(steps.labels))
    shown, sides = getattr(steps, field)[rows], (_tokens("token", steps, rows), Axis("dimension"))
    title = f"{name.capitalize()} vectors"
    return Heatmap(title, shown, Scale.signed(name, shown), *sides, pin=(position, -1))


def _tokens(name: str, steps: Steps, positions: Sequence[int]) -> Axis:
    return Axis(name, [steps.labels[i] for i in positions], positions)


def idea(steps: Steps, query: int) -> list[alt.LayerChart]:
    """How well each token matches this query, the share that this earns it, and the mix."""
    keys = keys_for(steps, (query, query))
    records = [
        {
            "position": key,
            "token": printable(steps.labels[key]),
            "match": float(steps.scaled[query, key]) if steps.visible[query, key] else 0,
            "share": float(steps.weights[query, key]),
            "visible": bool(steps.visible[query, key]),
        }
        for key in keys
    ]
    names = alt.Axis(labelExpr=label_expression(steps.labels), labelOverlap=False, labelLimit=80)
    base = alt.Chart({"values": records}).encode(alt.Y("position:O", title=None, axis=names))

    def bars(field: str, digits: str) -> alt.LayerChart:
        across = alt.X(f"{field}:Q", axis=None, scale=alt.Scale(padding=44, nice=False))
        numbers = base.transform_calculate(
            end=f"max(datum.{field}, 0)",
            said=f"datum.visible ? format(datum.{field}, '{digits}') : 'hidden from it'",
        ).mark_text(align="left", dx=5, color="currentColor", aria=False)
        drawn = base.mark_bar(cornerRadiusEnd=3).encode(across, color=by_sign(field))
        numbered = drawn + numbers.encode(x="end:Q", text="said:N")
        return numbered.properties(height=22 * len(keys) + 16)

    rest = {"position": len(steps.labels), "share": 1 - float(steps.weights[query, keys].sum())}
    ring = alt.Chart({"values": [*records, rest]}).encode(
        alt.Theta("share:Q", stack=True), alt.Order("position:Q")
    )
    slices = ring.mark_arc(innerRadius=52, outerRadius=88, padAngle=0.015).encode(
        color=either("datum.visible", colour(1), GREY),
        opacity=alt.Opacity(
            "share:Q", legend=None, scale=alt.Scale(domain=[0, 0.5], range=[0.25, 1], clamp=True)
        ),
    )
    named = ring.transform_calculate(
        said="datum.share < 0.04 ? '' : datum.visible ? '“' + datum.token + '”' : 'others'"
    ).mark_text(radius=112, limit=70, color="currentColor", aria=False)
    mix = (slices + named.encode(text="said:N")).properties(height=260)
    return [bars("match", ".1f"), bars("share", ".0%"), mix]


def product(steps: Steps, cell: tuple[int, int]) -> list[alt.Chart]:
    """A query, a key and their product, dimension by dimension. The last adds up to the score."""
    query, key = steps.queries[cell[0]], steps.keys[cell[1]]
    records = [
        {"dimension": d, "q": q, "k": k, "q × k": q * k}
        for d, (q, k) in enumerate(zip(query.tolist(), key.tolist(), strict=True))
    ]
    fields = ("q", "k", "q × k")
    base = alt.Chart({"values": records}).mark_bar()
    ticks = alt.Axis(values=list(range(0, len(query), max(len(query) // 8, 1))), labelAngle=0)
    return [
        base.encode(
            alt.X("dimension:O", axis=ticks if field == fields[-1] else None),
            alt.Y(f"{field}:Q", axis=alt.Axis(tickCount=3, minExtent=34, maxExtent=34)),
            color=by_sign(field),
            tooltip=["dimension:O", *(alt.Tooltip(f"{name}:Q", format=".4f") for name in fields)],
        ).properties(height=190 if field == fields[-1] else 100)
        for field in fields
    ]


def guesses(words: Sequence[str], runs: dict[str, FloatArray]) -> alt.LayerChart:
    """The probability of each word, in each run. The last run is the one in colour."""
    records = [
        {"rank": i, "word": word, "run": run, "probability": float(probabilities[i])}
        for run, probabilities in runs.items()
        for i, word in enumerate(words)
    ]
    axis = alt.Axis(labelExpr=label_expression(words), labelOverlap=False, labelLimit=70)
    base = alt.Chart({"values": records}).encode(
        alt.X("probability:Q", axis=alt.Axis(format="%", tickCount=5), scale=alt.Scale(nice=True)),
        alt.Y("rank:O", title="answer", axis=axis),
        alt.YOffset("run:N", sort=list(runs)),
        tooltip=["word:N", "run:N", alt.Tooltip("probability:Q", format=".2%")],
    )
    scale = alt.Scale(domain=list(runs), range=[GREY, colour(1)][-len(runs) :])
    bars = base.mark_bar(cornerRadiusEnd=2).encode(
        alt.Color("run:N", scale=scale, legend=alt.Legend(title=None, orient="top"))
    )
    numbers = base.mark_text(align="left", dx=4, fontSize=11, color="currentColor", aria=False)
    return (bars + numbers.encode(alt.Text("probability:Q", format=".1%"))).properties(
        height=len(words) * (12 + 14 * len(runs)) + 90
    )
