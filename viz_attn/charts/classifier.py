"""A classifier's results as Altair charts."""

import json
from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from itertools import cycle, pairwise
from typing import Any

import altair as alt
import numpy as np

from viz_attn.arrays import FloatArray
from viz_attn.charts.colours import GREY, colour
from viz_attn.charts.labels import printable
from viz_attn.explain.study import MEASURES, title_of
from viz_attn.results.trust_check import TrustCheck

# Colour and dashes both, so that lines which coincide still show.
LINES = [(colour(1), [1, 0]), (colour(-1), [8, 4]), ("#12a58c", [4, 4]), ("#d65fa8", [10, 3, 2, 3])]
BASELINE = GREY, [2, 3]
ROW, MOST_ROWS = 32, 3  # bars: a phone has room for that many labels


def bars(
    labels: Sequence[str], values: FloatArray, unit: str, title: str
) -> tuple[dict[str, Any], str]:
    """Vega-Lite for rows of labelled bars, and a note on any that are left out."""
    drawn = np.sort(np.argsort(-abs(values), kind="stable")[: ROW * MOST_ROWS])
    rows = np.array_split(drawn, -(-len(drawn) // ROW))
    domain = [min(0, float(values.min())), max(0, float(values.max()))]
    charts = []
    for row in map(np.ndarray.tolist, rows):
        names = [labels[i] for i in row]
        sizes = [min(len(printable(name).encode()), 13) for name in names]  # wide scripts: more
        crowded = max(map(sum, pairwise([0, *sizes])))
        roomy = f"width > {3.2 * crowded * len(row):.0f}"  # pixels for level labels
        chart = deepcopy(empty_bars(unit, title))
        chart["encoding"]["x"]["axis"] = {
            "labelExpr": f"{json.dumps([*map(printable, names)])}[indexof({row}, datum.value)]",
            "labelAngle": {"expr": f"{roomy} ? 0 : -90"},
            "labelAlign": {"expr": f"{roomy} ? 'center' : 'right'"},
            "labelBaseline": {"expr": f"{roomy} ? 'top' : 'middle'"},
            "labelFontSize": {"expr": f"min(12, width / {len(row)})"},
            "labelOverlap": False,
            "labelLimit": 90,
            "title": unit if row[-1] == drawn[-1] else None,
        }
        chart["encoding"]["y"]["scale"] = {"domain": domain, "nice": True}
        only = [{"filter": {"field": "position", "oneOf": row}}]
        charts.append(chart | {"transform": only, "height": 220 if len(rows) == 1 else 100})
    data = [
        {"position": i, "label": label, "value": value, "spoken": f"{label}: {value:.3f}"}
        for i, (label, value) in enumerate(zip(labels, values.tolist(), strict=True))
    ]
    things = f"{len(data):,} {unit.lower()}s"
    note = f"The {len(drawn)} strongest of {things} are drawn, in reading order."
    spec = charts[0] if len(charts) == 1 else {"vconcat": charts}
    return spec | {"datasets": {"bars": data}}, note * (len(drawn) < len(data))


@cache
def empty_bars(unit: str, title: str) -> dict[str, Any]:
    """Made once: Altair takes longer over a chart than the model does over a text."""
    tooltip = [
        alt.Tooltip("label:N", title=unit),
        alt.Tooltip("position:O", title="Position"),
        alt.Tooltip("value:Q", title=title, format=".4f"),
    ]
    x, y = alt.X("position:O", title=unit), alt.Y("value:Q", title=title).axis(tickCount=4)
    chart = alt.Chart(alt.NamedData("bars")).mark_bar(cornerRadiusEnd=2)
    chart = chart.encode(x, y, color=by_sign("value"), description="spoken:N", tooltip=tooltip)
    spec = chart.to_dict()
    del spec["config"], spec["$schema"]  # Altair's default size
    return spec


def deletion_curves(check: TrustCheck, in_margin: bool) -> alt.LayerChart:
    """What is left of the prediction as each method's top words go."""
    titles = {name: title_of(name) for name in check.curves}
    rows = [
        {"method": titles[name], "deleted": int(count), "margin": float(m), "probability": float(p)}
        for name, curve in check.curves.items()
        for count, m, p in zip(curve.counts, curve.margins, curve.probabilities, strict=True)
    ]
    styles = dict(zip(MEASURES, cycle(LINES))) | {"random": BASELINE}
    probability = alt.Y("probability:Q", title="Probability").axis(format="%")
    amounts = alt.Tooltip("probability:Q", format=".1%"), alt.Tooltip("margin:Q", format=".2f")
    lines = alt.Chart({"values": rows}).encode(
        alt.X("deleted:Q", title="Words deleted").axis(tickMinStep=1, format="d", grid=False),
        alt.Y("margin:Q", title="Margin") if in_margin else probability,
        *by_name("method", {title: styles[name] for name, title in titles.items()}, columns=3),
        tooltip=["method:N", "deleted:Q", *amounts],
    )
    tested = int(check.curves["random"].counts[check.tested])
    rule = alt.Chart({"values": [{"deleted": tested}]}).mark_rule(color=GREY)
    return (rule.encode(x="deleted:Q") + lines.mark_line(point=True)).properties(height=320)


def by_sign(field: str) -> Any:
    return either(f"datum['{field}'] < 0", colour(-1), colour(1))


def either(test: str, met: str, otherwise: str) -> Any:
    """`alt.condition` leaves a cycle of errors, which would keep the callers' results alive."""
    return alt.ColorValue(otherwise, condition={"test": test, "value": met})


def by_name(field: str, styles: dict[str, tuple[str, list[int]]], **layout: Any) -> list[Any]:
    """Each line's colour and dashes, under one legend."""
    legend = alt.Legend(title=None, orient="bottom", symbolType="stroke", **layout)
    channels = zip((alt.Color, alt.StrokeDash), zip(*styles.values(), strict=True), strict=True)
    return [
        channel(f"{field}:N", scale=alt.Scale(domain=list(styles), range=looks), legend=legend)
        for channel, looks in channels
    ]
