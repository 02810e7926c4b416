"""A table's results as HTML, styled by dataset.css. Everything from the user is escaped.

What can be chosen is a button, with its value as JSON in `data-pick`.
"""

import json
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from viz_attn.charts.colours import colour
from viz_attn.evaluation.scoring import Evaluation
from viz_attn.text.wording import counted

MATRIX_CLASSES = 20


class Bar(NamedTuple):
    name: str
    value: float
    note: str
    pick: object = None


def button(content: str, pick: object, chosen: object, attributes: str = "") -> str:
    pressed = json.dumps(pick == chosen)
    return (
        f'<button data-pick="{escape(json.dumps(pick))}" aria-pressed="{pressed}" {attributes}>'
        f"{content}</button>"
    )


def headline(result: Evaluation) -> str:
    """The accuracy as a bar, with a mark for the baseline."""
    unknown = f"{result.unknown_share:.1%} of words unknown"
    if result.accuracy is None:
        return (
            f'<div class="va-prediction"><strong>{counted(len(result.rows), "prediction")}</strong>'
            f"<small>{unknown}</small></div>"
        )
    return (
        f'<div class="va-prediction"><strong role="status">{rate(result.accuracy)} right</strong>'
        f'<span class="va-bar"><i style="width:{result.accuracy:.1%}"></i>'
        f'<i class="va-was" style="left:{result.baseline:.1%}"></i></span>'
        f"<small>of {counted(result.judged, 'text')} · always giving the commonest label gets "
        f"{rate(result.baseline)} · {unknown}</small></div>"
    )


def rate(value: float | None) -> str:
    """Never rounded up to perfect."""
    return "–" if value is None else f"{min(value, 0.999) if value < 1 else 1:.1%}"


def confused_classes(result: Evaluation) -> list[int]:
    """Of many classes, those that are in the most mistakes."""
    matrix = result.confusion
    mistakes = matrix.sum(0) + matrix.sum(1) - 2 * matrix.diagonal()
    return sorted(np.argsort(-mistakes, kind="stable")[:MATRIX_CLASSES].tolist())


def confusion(result: Evaluation, chosen: object) -> str:
    matrix, names = result.confusion, [escape(name) for name in result.class_names]
    shown = confused_classes(result)

    def cell(i: int, j: int) -> str:
        count = matrix[i, j]
        if not count:
            return '<td class="va-none">0</td>'
        share = count / matrix[i].sum()
        told = f"{count:,} labelled {names[i]}, predicted {names[j]} ({rate(share)} of the row)"
        strength = (0.1 + 0.9 * share) * (1 if i == j else -1)
        look = f'style="background:{colour(0.7 * strength)}"'  # pale enough for the page's own ink
        about = f'title="{told}" aria-label="{told}" {look}'
        return f"<td>{button(f'{count:,}', [i, j], chosen, about)}</td>"

    heads = "".join(
        f'<th scope="col" title="{names[j]}"><span>{names[j]}</span></th>' for j in shown
    )
    rows = "".join(
        f'<tr><th scope="row" title="{names[i]}">{names[i]}</th>'
        f"{''.join(cell(i, j) for j in shown)}</tr>"
        for i in shown
    )
    reading = "Blue is right, orange wrong, shaded by share of the row. Click to read the texts."
    if len(shown) < len(names):
        reading += f" These are the {len(shown)} classes of {len(names):,} with the most mistakes."
    return (
        f'<div class="va-scroll"><table class="va-matrix{" va-many" * (len(shown) > 4)}">'
        f'<tr><td></td><th class="va-axis" colspan="{len(shown)}">Prediction</th></tr>'
        f'<tr><th class="va-axis">Label</th>{heads}</tr>{rows}</table></div>'
        f'<div class="va-legend">{reading}</div>'
    )


def class_scores(result: Evaluation) -> str:
    meanings = {
        "Texts": "How many have this label",
        "Precision": "Of the texts predicted as this class, the share that are right",
        "Recall": "Of the texts with this label, the share that the model finds",
        "F1": "The harmonic mean of precision and recall",
    }
    heads = "".join(f'<th scope="col" title="{why}">{name}</th>' for name, why in meanings.items())
    rows = "".join(
        f'<tr><th scope="row">{escape(name)}</th><td>{scores.labelled:,}</td>'
        f"{''.join(f'<td>{rate(score)}</td>' for score in scores.scores)}</tr>"
        for name, scores in result.by_class.items()
    )
    return (
        f'<div class="va-scroll va-scores"><table><tr><th scope="col">Class</th>{heads}</tr>'
        f"{rows}</table></div>"
    )


def bar_lists(lists: Mapping[str, Sequence[Bar]], unit: str, chosen: object = None) -> str:
    """Lists of bars under their titles, on one scale. `unit` heads the notes."""
    top = max((bar.value for bars in lists.values() for bar in bars), default=0)

    def line(bar: Bar) -> str:
        width = max(0, bar.value) / top if top > 0 else 0
        content = (
            f'<span dir="auto">{escape(bar.name)}</span><i style="width:{width:.1%}"></i>'
            f"<small>{escape(bar.note)}</small>"
        )
        about = f'title="{escape(bar.name)}: {round(bar.value, 3):,}"'
        return f"<p>{content}</p>" if bar.pick is None else button(content, bar.pick, chosen, about)

    sections = "".join(
        f"<section><header><b>{escape(title)}</b><small>{unit}</small></header>"
        f"{''.join(map(line, bars)) or '<small>None</small>'}</section>"
        for title, bars in lists.items()
    )
    return f'<div class="va-lists">{sections}</div>'


def card(about: str, heatmap: str, row: int) -> str:
    """One text, with a way to open it."""
    opener = f'<button data-pick="{row}" title="Open on the Classifier page">Open ›</button>'
    return f'<article class="va-card"><header>{escape(about)}{opener}</header>{heatmap}</article>'
