"""A table's results as HTML, styled by dataset.css. Everything from the user is escaped.

What can be chosen is a button, with its value as JSON in `data-pick`.
"""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from html import escape
from typing import NamedTuple

import numpy as np

from viz_attn.arrays import FloatArray
from viz_attn.charts.colours import colour
from viz_attn.evaluation.scores import Evaluation, rate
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
    share = result.unknown_share
    unknown = [f"{share:.1%} of words unknown"] * (share >= 0.0005)
    if result.accuracy is None:
        return (
            f'<div class="va-prediction"><strong>{counted(len(result.rows), "prediction")}</strong>'
            f"<small>{''.join(unknown)}</small></div>"
        )
    guess = f"always giving the commonest label gets {rate(result.baseline)}"
    return (
        f'<div class="va-prediction"><strong role="status">{rate(result.accuracy)} right</strong>'
        f'<span class="va-bar"><i style="width:{result.accuracy:.1%}"></i>'
        f'<i class="va-was" style="left:{result.baseline:.1%}"></i></span>'
        f"<small>of {' · '.join([result.subject, guess, *unknown])}</small></div>"
    )


class Confusion(NamedTuple):
    """What the screen and the export draw of a confusion matrix."""

    rows: list[int]
    columns: list[int]
    shades: FloatArray  # (rows, columns): the share of the row, negative for mistakes
    reading: str

    @classmethod
    def of(cls, result: Evaluation) -> "Confusion":
        """Of many classes, those that are in the most mistakes."""
        matrix, (right, labelled, predicted) = result.confusion, result.tallies.T
        mistakes = labelled + predicted - 2 * right
        rows = sorted(np.argsort(-mistakes, kind="stable")[:MATRIX_CLASSES].tolist())
        square = result.outcomes == result.class_names
        columns = rows if square else list(range(len(result.outcomes)))
        shares = (matrix / np.maximum(matrix.sum(1, keepdims=True), 1))[np.ix_(rows, columns)]
        shades = np.where(result.is_right(*np.ix_(rows, columns)), shares, -shares)
        reading = (
            "Each box counts texts: blue is right, orange wrong. "
            "The deeper its colour, the larger its share of the texts in its row."
        )
        if len(rows) < len(matrix):
            reading += f" Of {len(matrix):,} classes, these {len(rows)} have the most mistakes."
        return cls(rows, columns, shades, reading)


def confusion(result: Evaluation, chosen: object) -> str:
    shown = Confusion.of(result)

    def cell(i: int, j: int, shade: float) -> str:
        if not (count := result.confusion[i, j]):
            return '<td class="va-none">0</td>'
        told = escape(f"{count:,} {result.cell_name(i, j)} ({rate(abs(shade))} of the row)")
        strength = 0.07 * np.sign(shade) + 0.63 * shade  # pale enough for the page's own ink
        about = f'title="{told}" aria-label="{told}" style="background:{colour(strength)}"'
        return f"<td>{button(f'{count:,}', [i, j], chosen, about)}</td>"

    heads = "".join(
        f'<th scope="col"><span>{escape(result.outcomes[j])}</span></th>' for j in shown.columns
    )
    rows = "".join(
        f'<tr><th scope="row">{escape(result.class_names[i])}</th>'
        f"{''.join(map(partial(cell, i), shown.columns, shades))}</tr>"
        for i, shades in zip(shown.rows, shown.shades, strict=True)
    )
    longest = max(len(result.class_names[i]) for i in shown.rows)
    words = " ".join(result.outcomes[j] for j in shown.columns).split()
    many = len(shown.columns) * max([7, *map(len, words)]) > 33  # letters across a phone
    return (
        f'<div class="va-scroll"><table class="va-matrix{" va-many" * many}" '
        f'style="--name:{longest}ch">'
        f'<tr><td></td><th class="va-axis" colspan="{len(shown.columns)}">The model predicted</th>'
        f'</tr><tr><th class="va-axis">Right answer</th>{heads}</tr>{rows}</table></div>'
        f'<div class="va-legend">{shown.reading} Click one to read them.</div>'
    )


def class_scores(result: Evaluation) -> str:
    meanings = {
        "Texts": "How many have this label",
        "Precision<small>right when predicted</small>": "Of the texts that got this answer",
        "Recall<small>share found</small>": "Of the texts with this label",
        "F1<small>blend of those two</small>": "The harmonic mean of those two",
    }
    heads = "".join(f'<th scope="col" title="{why}">{name}</th>' for name, why in meanings.items())
    rows = "".join(
        f'<tr><th scope="row">{escape(name)}</th><td>{scores.labelled:,}</td>'
        f"{''.join(f'<td>{rate(score)}</td>' for score in scores.scores)}</tr>"
        for name, scores in result.by_class.items()
    )
    return (
        f'<div class="va-scroll va-scores"><table><tr><th scope="col">Label</th>{heads}</tr>'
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
