"""A recurrent classifier at work on a text, as HTML styled by diagram.css.

Each token has a row, and runs left to right through the stages. Under each stage is what it did
with the row that is lit. Everything from the user is escaped.
"""

from collections.abc import Iterator
from html import escape
from itertools import cycle, groupby
from typing import NamedTuple

import numpy as np

from viz_attn.arrays import FloatArray
from viz_attn.charts.colours import colour
from viz_attn.charts.labels import printable
from viz_attn.charts.text import UNCLEAR, top_of
from viz_attn.models.protocol import PADDING
from viz_attn.results.explanation import Explanation
from viz_attn.results.stages import Stages
from viz_attn.text.wording import counted, percent

CELLS = 16  # of a vector's numbers are drawn
ALL_ROWS, STRONGEST = 24, 10  # tokens: of a longer text, only those with most weight get a row
CLASSES = 4
MARKS = ("Vectors", "Reading", "Score", "Attention", "Weighted sum", "Answer")  # on a phone
TRUNK = 44  # pixels: the width of a ribbon that carries all the weight
LARGEST_POWER = 30  # past this, e to a score is too long to write out


class Row(NamedTuple):
    """One token, or a run of positions that is drawn as their total weight."""

    label: str
    weight: float | None  # None if it is masked
    at: int | None = None  # a token's position
    token: int = 0  # and its number in the explanation


def rows_of(e: Explanation, stages: Stages) -> Iterator[Row]:
    fed = np.flatnonzero(e.places != PADDING)
    most = ALL_ROWS if len(fed) <= ALL_ROWS else STRONGEST
    drawn = set(fed[np.argsort(-stages.weights[fed], kind="stable")[:most]].tolist())

    def kind(at: int) -> int | str:
        return at if at in drawn else "padding" if e.places[at] == PADDING else "more"

    for name, group in groupby(range(len(e.places)), kind):
        run = list(group)
        weight = float(stages.weights[run].sum())
        if name == "padding":
            yield Row(counted(len(run), "blank"), None if stages.masked else weight)
        elif len(run) > 1:
            yield Row(f"{len(run):,} more", weight)
        else:
            token = int(np.searchsorted(fed, run[0]))
            yield Row(printable(e.tokens[token]), weight, run[0], token)


def diagram(e: Explanation, stages: Stages) -> str:
    rows = list(rows_of(e, stages))
    tokens = [i for i, row in enumerate(rows) if row.at is not None]
    first = max(tokens, key=lambda i: rows[i].weight or 0)
    heads = "".join(
        f'<header style="--step:{n}"><b><u>{n}</u>{title}</b><span>{escape(about)}</span></header>'
        for n, (title, about) in enumerate(headings(stages), 1)
    )
    marks = [f"<span><u>{n}</u>{mark}</span>" for n, mark in enumerate(MARKS, 1)]
    stories = "".join(
        f'<ol class="story" data-row="{i}">'
        + "".join(f'<li style="--step:{n}">{part}</li>' for n, part in enumerate(parts, 1))
        + "</ol>"
        for i, parts in ((i, story(e, stages, rows[i])) for i in tokens)
    )
    return (
        f'<div class="diagram" data-first="{first}" style="--layers:{len(stages.states)}">'
        f'<div class="heads">{heads}</div><div class="marks">{"".join(marks[:4])}</div>'
        f'<div class="rows">{"".join(drawn(e, stages, rows))}</div>'
        f'{ribbons(rows)}<div class="marks later">{"".join(marks[4:])}</div>'
        f'<div class="end">{ending(e, stages)}</div>{stories}'
        f'<p class="key">{key(rows)}</p></div>'
    )


def headings(stages: Stages) -> list[tuple[str, str]]:
    cells = " and ".join(dict.fromkeys(stages.cells))
    deep = f", in {len(stages.states)} layers" * (len(stages.states) > 1)
    reading = f"Two readers ({cells}s{deep}) go through the text, one forward and one back"
    scoring = "How much its memories stand out." if not stages.even else "You set them all to 0."
    return [
        ("Word vectors", "Each word is looked up, and becomes a list of numbers."),
        ("Reading both ways", f"{reading}. Each leaves a memory at every word."),
        ("Score", scoring),
        ("Attention", "“Softmax” turns the scores into shares of 100%."),
        ("Weighted sum", "The memories are mixed, each by its share."),
        ("Answer", "The model decides from that mix alone."),
    ]


def drawn(e: Explanation, stages: Stages, rows: list[Row]) -> Iterator[str]:
    shown = [row.at for row in rows if row.at is not None]
    halves = [half for layer in stages.states for half in np.split(layer, 2, axis=1)]
    tables = [(table, top_of(table[shown, :CELLS])) for table in (stages.vectors, *halves)]
    low, high = min(0, stages.scores[shown].min()), max(0, stages.scores[shown].max())
    heaviest = max(row.weight or 0 for row in rows) or 1

    for number, (label, weight, at, token) in enumerate(rows):
        share = "ignored" if weight is None else share_of(weight)
        bar = f'<span class="share"><i style="--part:{(weight or 0) / heaviest:.3f}"></i>'
        bar += f"<em>{escape(share)}</em></span>"
        word = f'<span class="word" dir="auto">{escape(label)}</span>'
        if at is None:
            yield f'<div class="row gap">{word}<hr>{readers([""] * len(halves))}{bar}</div>'
            continue
        vector, *states = (strip(table[at], top) for table, top in tables)
        score, size = float(stages.scores[at]), (high - low) or 1
        reach = f"left:{(min(score, 0) - low) / size:.1%};width:{abs(score) / size:.1%}"
        start, end = e.word_spans[e.word_numbers[token]]
        yield (
            f'<div class="row" role="button" data-row="{number}" data-word="[{start},{end}]"'
            f' data-weight="{weight}" aria-label="{escape(f"{label}: {share}")}"'
            f' style="--n:{number};--back:{len(rows) - 1 - number}">{word}'
            f'<span class="vector">{vector}</span>{readers(states)}'
            f'<span class="score"><span><i style="{reach};background:{colour(np.sign(score))}"></i>'
            f"</span><em>{signed(score, 1)}</em></span>{bar}</div>"
        )


def readers(strips: list[str]) -> str:
    sides = zip(cycle(("forward", "backward")), strips)
    spans = "".join(f'<span class="{side}">{cells}</span>' for side, cells in sides)
    return f'<span class="readers">{spans}</span>'


def strip(values: FloatArray, top: float) -> str:
    return "".join(f'<i style="background:{colour(v / top)}"></i>' for v in values[:CELLS].tolist())


def ribbons(rows: list[Row]) -> str:
    """From each row into one trunk, in which each takes up its weight."""
    paths, reached = [], 0.0
    for number, row in enumerate(rows):
        if row.weight is not None:
            y, middle = 100 * (number + 0.5) / len(rows), reached + row.weight / 2
            to = 50 + (middle - 0.5) * TRUNK * 100 / (26 * max(len(rows), 6))
            paths.append(
                f'<path data-row="{number}" d="M0 {y:.2f}C55 {y:.2f} 45 {to:.2f} 100 {to:.2f}"'
                f' stroke-width="{max(0.6, row.weight * TRUNK):.2f}"/>'
            )
            reached += row.weight
    return (
        '<div class="ribbons"><svg viewBox="0 0 100 100" preserveAspectRatio="none"'
        f' aria-hidden="true">{"".join(paths)}</svg></div>'
    )


def ending(e: Explanation, stages: Stages) -> str:
    classes = "".join(
        f'<p class="{"chosen" * (e.class_names[i] == e.prediction and not e.unclear)}">'
        f"<span>{escape(e.class_names[i])}</span><b>{escape(percent(e.probabilities[i]))}</b>"
        f'<i style="--part:{e.probabilities[i]:.3f}"></i></p>'
        for i in np.argsort(-e.probabilities, kind="stable")[:CLASSES]
    )
    rest = len(e.class_names) - CLASSES
    note = UNCLEAR if e.unclear else f"and {rest:,} more" * (rest > 0)
    return (
        f'<span class="mix">{strip(stages.summed, top_of(stages.summed[:CELLS]))}</span>'
        f'<span class="arrow"></span><div class="classes">{classes}<small>{note}</small></div>'
    )


def story(e: Explanation, stages: Stages, row: Row) -> list[str]:
    """What each stage did with this row's token."""
    at, word = row.at, f"<b>“<bdi>{escape(row.label[:24])}</bdi>”</b>"
    forward, backward = np.split(stages.states[0][at], 2)
    score, share = float(stages.scores[at]), escape(share_of(row.weight or 0))
    seen = stages.scores[(e.places != PADDING) | (not stages.masked)].astype(float)
    softmax = ""
    if abs(seen).max() < LARGEST_POWER:
        power, total = np.exp(score), np.exp(seen).sum()
        softmax = f"<code>e<sup>{signed(score)}</sup> = {short(power)}</code>, out of"
        softmax += f" <code>{short(total)}</code> for the whole text: "
    values = "memories, after one more layer," if stages.projected else "memories"
    push = e.contributions[row.token]
    return [
        f"{word}{', which it doesn’t know,' * bool(e.unknown[row.token])} is"
        f" {counted(stages.vectors.shape[1], 'number')}: {listing(stages.vectors[at])}",
        f"{'In layer 1, the' if stages.states[1:] else 'The'} memory from the start to here:"
        f" {listing(forward)}From the end back to here: {listing(backward)}",
        f"It scores <code>{signed(score)}</code>",
        f"{softmax or 'It gets '}<b>{share}</b>",
        f"Its {values} are <b>{share}</b> of the mix: {listing(stages.summed)}",
        f"Its part of the mix pushes {'toward' if push >= 0 else 'away from'}"
        f" <b>{escape(e.prediction)}</b>, by <code>{signed(abs(push))}</code> points",
    ]


def key(rows: list[Row]) -> str:
    cells = strip(np.linspace(-1, 1, 7), 1)
    gaps = " A dotted row adds up words with little attention, or blanks that fill out the text."
    return (
        "<b>Point at a word to follow it.</b> These are the model's real numbers. A strip shows"
        f' the first {CELLS} of a list, from below zero <span class="vector">{cells}</span> to'
        " above. Points are its tally for an answer, before that becomes a percentage."
        f"{gaps * any(row.at is None for row in rows)}"
    )


def share_of(weight: float) -> str:
    """Unlike a probability, a weight can be whole: a lone word has it all."""
    return "100%" if weight == 1 else percent(weight)


def listing(values: FloatArray) -> str:
    return (
        f'<code class="list">{" ".join(map(signed, values[:3]))}{" …" * (len(values) > 3)}</code>'
    )


def signed(value: float, digits: int = 2) -> str:
    return f"{value:z.{digits}f}".replace("-", "−")


def short(value: float) -> str:
    return np.format_float_positional(value, 3, unique=False, fractional=False, trim="-")
