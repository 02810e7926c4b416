"""A classifier's results as Altair charts."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from typing import Any

import altair as alt

from viz_attn.arrays import FloatArray
from viz_attn.charts.colours import colour
from viz_attn.charts.labels import label_expression
from viz_attn.explain.study import MEASURES
from viz_attn.results.explanation import TrustCheck

MOST_LABELS = 80


def bars(labels: Sequence[str], values: FloatArray, unit: str, title: str) -> dict[str, Any]:
    """Vega-Lite for a bar a token or word, placed by position so that repeats stay apart."""
    rows = [
        {"position": i, "label": label, "value": float(value), "spoken": f"{label}: {value:.3f}"}
        for i, (label, value) in enumerate(zip(labels, values, strict=True))
    ]
    axis = {"values": list(range(0, len(rows), 10 * (len(rows) // 100 + 1))), "labelAngle": 0}
    if len(rows) <= MOST_LABELS:
        roomy = f"width > {7 * max(map(len, labels)) * len(labels)}"  # pixels for level labels
        axis = {
            "labelExpr": label_expression(labels),
            "labelAngle": {"expr": f"{roomy} ? 0 : -90"},
            "labelAlign": {"expr": f"{roomy} ? 'center' : 'right'"},
            "labelBaseline": {"expr": f"{roomy} ? 'top' : 'middle'"},
            "labelOverlap": True,
            "labelLimit": 90,
        }
    spec = deepcopy(empty_bars(unit, title))
    spec["encoding"]["x"]["axis"] = axis
    return spec | {"datasets": {"bars": rows}}


@cache
def empty_bars(unit: str, title: str) -> dict[str, Any]:
    """Made once: Altair takes longer over a chart than the model does over a text."""
    spec = (
        alt.Chart(alt.NamedData("bars"), height=230)
        .mark_bar(cornerRadiusEnd=2)
        .encode(
            alt.X("position:O", title=unit),
            alt.Y("value:Q", title=title, axis=alt.Axis(tickCount=4)),
            color=alt.condition("datum.value < 0", alt.value(colour(-1)), alt.value(colour(1))),
            description="spoken:N",
            tooltip=[
                alt.Tooltip("label:N", title=unit),
                alt.Tooltip("position:O", title="Position"),
                alt.Tooltip("value:Q", title=title, format=".4f"),
            ],
        )
        .to_dict()
    )
    del spec["config"]  # Altair's default size
    return spec


def deletion_curves(check: TrustCheck, in_margin: bool) -> alt.LayerChart:
    """What is left of the prediction as each method's top words go."""
    titles = {name: MEASURES.get(name, "Random words") for name in check.curves}
    rows = [
        {"method": titles[name], "deleted": int(count), "margin": float(m), "probability": float(p)}
        for name, curve in check.curves.items()
        for count, m, p in zip(curve.counts, curve.margins, curve.probabilities, strict=True)
    ]
    styles = {  # colour and dashes both, so that lines which coincide still show
        "attention": (colour(1), [1, 0]),
        "contribution": (colour(-1), [8, 4]),
        "leave_one_out": ("#12a58c", [4, 4]),
        "integrated_gradients": ("#d65fa8", [10, 3, 2, 3]),
        "random": ("#8a8a96", [2, 3]),
    }
    colours, dashes = zip(*(styles[name] for name in titles), strict=True)
    methods = list(titles.values())
    legend = alt.Legend(title=None, orient="bottom", columns=3, symbolType="stroke")
    left = (
        alt.Y("margin:Q", title="Margin")
        if in_margin
        else alt.Y("probability:Q", title="Probability", axis=alt.Axis(format="%"))
    )
    lines = (
        alt.Chart({"values": rows})
        .mark_line(point=True)
        .encode(
            alt.X(
                "deleted:Q",
                title="Words deleted",
                axis=alt.Axis(tickMinStep=1, format="d", grid=False),
            ),
            left,
            alt.Color("method:N", scale=alt.Scale(domain=methods, range=colours), legend=legend),
            alt.StrokeDash(
                "method:N", scale=alt.Scale(domain=methods, range=dashes), legend=legend
            ),
            tooltip=[
                "method:N",
                "deleted:Q",
                alt.Tooltip("probability:Q", format=".1%"),
                alt.Tooltip("margin:Q", format=".2f"),
            ],
        )
    )
    tested = int(check.curves["attention"].counts[check.tested])
    rule = alt.Chart({"values": [{"deleted": tested}]}).mark_rule(color="#8a8a96")
    return (rule.encode(x="deleted:Q") + lines).properties(height=320)
