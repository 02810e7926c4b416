"""A training run's curves."""

from typing import Any

import altair as alt

from viz_attn.charts.classifier import BASELINE, LINES, by_name
from viz_attn.charts.colours import colour
from viz_attn.training.report import Report

STYLES = {"Held out": LINES[0], "Training": (colour(-1), [6, 3]), "Majority class": BASELINE}


def accuracy_curves(report: Report) -> alt.LayerChart:
    lines: dict[str, list[float | None]] = {
        "Held out": [check.score.accuracy for check in report.checks],
        "Training": [check.training_accuracy for check in report.checks],
        "Majority class": [report.baseline.accuracy] * len(report.checks),
    }
    return curves(report, lines, "Accuracy", "~%")


def loss_curves(report: Report) -> alt.LayerChart:
    lines: dict[str, list[float | None]] = {
        "Held out": [check.loss for check in report.checks],
        "Training": [check.training_loss for check in report.checks],
    }
    return curves(report, lines, "Loss", "~f")


def curves(
    report: Report, lines: dict[str, list[float | None]], title: str, style: str
) -> alt.LayerChart:
    """A line for each kind of row, and a dot on the model that is kept."""
    rows: list[dict[str, Any]] = [
        {"rows": name, "epoch": check.epoch, "value": round(value, 3), "kept": check is report.best}
        for name, values in lines.items()
        for check, value in zip(report.checks, values, strict=True)
        if value is not None
    ]
    axis = alt.Axis(format=style, tickCount=4)
    base = alt.Chart({"values": rows}).encode(
        alt.X("epoch:Q", title="Epoch", axis=alt.Axis(grid=False, tickCount=5, format="~f")),
        alt.Y("value:Q", title=title, scale=alt.Scale(zero=False), axis=axis),
        tooltip=[
            alt.Tooltip("rows:N", title="Rows"),
            alt.Tooltip("epoch:Q", title="Epoch", format=".2f"),
            alt.Tooltip("value:Q", title=title, format=style),
        ],
    )
    looks = by_name("rows", {name: STYLES[name] for name in lines})
    drawn = base.mark_line(point=alt.OverlayMarkDef(size=200, opacity=0)).encode(*looks)
    kept = base.transform_filter("datum.kept && datum.rows == 'Held out'")
    return (drawn + kept.mark_circle(size=90, opacity=1, color=colour(1))).properties(height=250)
