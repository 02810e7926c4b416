"""The Dataset page's figures."""

from collections.abc import Mapping, Sequence

import numpy as np

from viz_attn.charts.colours import hexadecimal, on_white
from viz_attn.charts.dataset import Bar, Confusion
from viz_attn.charts.export import marks
from viz_attn.charts.export.figure import Columns, Figure
from viz_attn.charts.export.heatmap import heatmap_figure
from viz_attn.charts.export.render import FAINT, Spec
from viz_attn.charts.heatmap import Axis, Heatmap, Scale
from viz_attn.charts.labels import shortened
from viz_attn.errors import InputError
from viz_attn.evaluation.scores import Evaluation, rate

LONGEST_BAR, PITCH = 180, 22  # pixels
LONGEST_NAME = 100  # characters: classes often differ only in how their names end


def confusion_figure(result: Evaluation) -> Figure:
    if not result.judged:
        raise InputError("A confusion matrix needs labels that match the model's classes.")
    shown = Confusion.of(result)
    matrix = Heatmap(
        "",
        result.confusion[np.ix_(shown.rows, shown.columns)],
        Scale("share of the row", -1, 1),
        Axis("label", [result.class_names[i] for i in shown.rows], longest=LONGEST_NAME),
        Axis("prediction", [result.outcomes[i] for i in shown.columns], longest=LONGEST_NAME),
        shades=shown.shades,
    )
    caption = f"{rate(result.accuracy)} right, of {result.subject}. {shown.reading}"
    return heatmap_figure("Confusion matrix", caption, [matrix])


def bars_figure(title: str, caption: str, lists: Mapping[str, Sequence[Bar]]) -> Figure:
    """Lists of bars under their names, on one scale."""
    rows = [(name, bar) for name, bars in lists.items() for bar in bars]
    top = max([bar.value for _, bar in rows], default=0)

    def panel(name: str, bars: Sequence[Bar]) -> Spec:
        boxes, names, values = [], [], []
        for i, bar in enumerate(bars):
            wide, y = LONGEST_BAR * bar.value / top if bar.value > 0 else 0, (i + 0.5) * PITCH
            boxes.append(marks.box(0, y - 6, wide, 12))
            names.append(marks.label(shortened(bar.name, LONGEST_NAME), -8, y))
            values.append(marks.label(f"{round(bar.value, 3):,}", wide + 6, y))
        layers = marks.marks("rect", boxes, fill=hexadecimal(on_white(1)), cornerRadius=2)
        layers += marks.texts(names or [marks.label("None", -8, PITCH / 2)], 13, align="right")
        layers += marks.texts(values, 11, align="left", color=FAINT)
        return marks.sheet(layers, LONGEST_BAR, max(len(bars), 1) * PITCH, name)

    def chart() -> Spec:
        return {"concat": [panel(*each) for each in lists.items()], "columns": 2, "spacing": 30}

    def numbers() -> Columns:
        return {
            "list": [name for name, _ in rows],
            "name": [bar.name for _, bar in rows],
            "value": [bar.value for _, bar in rows],
        }

    return Figure(title, caption, chart, numbers)
