"""A classifier's result as HTML, styled by text.css. Everything from the user is escaped."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np
import regex

from viz_attn.arrays import FloatArray
from viz_attn.charts.colours import DIVERGING, SEQUENTIAL, colour
from viz_attn.results.explanation import Explanation, percent
from viz_attn.text.tokens import Span

OTHER_CLASSES = 4  # listed after the prediction
CUT_OFF_SHOWN = 120  # characters
DARK = 0.85  # on a stronger colour, letters are white
# A tokenizer may drop a skin tone, but it is still drawn with its emoji.
MODIFIERS = regex.compile(r"[\p{Emoji_Modifier}\ufe0f]+")
KEYS = {"unknown": "unknown word", "skipped": "dropped", "cut": "cut off"}
READING = {
    "attention": "Stronger colour is more weight: where the model looked, for or against.",
    "contribution": "What each word added to the margin: blue is for {}, orange against.",
    "leave_one_out": "How far {} falls without each word: blue is for it, orange against.",
    "integrated_gradients": "Each word's part in the margin: blue is for {}, orange against.",
}


class Piece(NamedTuple):
    """A stretch of coloured text, as a page, a figure and a terminal all draw it."""

    text: str
    kind: str  # word, unknown, added or aside, with a value; space, skipped, cut, struck or masked
    value: float | None = None
    span: Span = (0, 0)


def prediction(explanation: Explanation, before: float | None = None) -> str:
    """The class, its percentage and a bar. `before` leaves a mark where the bar used to end."""
    names, probabilities = explanation.class_names, explanation.probabilities
    others = [i for i in np.argsort(-probabilities) if names[i] != explanation.prediction]
    notes = [] if before is None else [f"was {percent(before)}"]
    if len(names) > 2 or not np.isclose(probabilities.sum(), 1):
        notes += [f"{names[i]} {percent(probabilities[i])}" for i in others[:OTHER_CLASSES]]
    mark = "" if before is None else f'<i class="va-was" style="left:{before:.1%}"></i>'
    return (
        f'<div class="va-prediction"><strong role="status">{escape(explanation.prediction)} '
        f'{escape(percent(explanation.confidence))}</strong><span class="va-bar">'
        f'<i style="width:{explanation.confidence:.1%}"></i>{mark}</span>'
        f"<small>{escape(' · '.join(notes))}</small></div>"
    )


def pieces(
    explanation: Explanation,
    values: FloatArray,
    text: str | None = None,
    struck: Sequence[Span] = (),
) -> list[Piece]:
    """The whole text in reading order, with a value (words,) on each word.

    If words were struck out before it was explained, `text` is the text that still has them.
    """
    text = explanation.text if text is None else text
    unknown = explanation.by_word(explanation.unknown) > 0
    marks = [
        Piece(label, "unknown" if strange else "word" if span[0] < span[1] else "added", v, span)
        for span, label, v, strange in zip(
            explanation.word_spans, explanation.words, values.tolist(), unknown, strict=True
        )
    ]
    marks += [Piece(text[start:end], "struck", None, (start, end)) for start, end in struck]
    first, last = explanation.read
    parts, reached = [], first
    for mark in sorted(marks, key=lambda mark: mark.span):
        start, end = mark.span
        if start < end and not mark.text.isascii() and (tail := MODIFIERS.match(text, end)):
            mark, end = mark._replace(text=mark.text + tail[0]), tail.end()
        parts += [between(text[reached:start]), mark]
        reached = max(reached, end)
    parts.append(between(text[reached:last]))
    if first:
        parts.insert(0, Piece("…" + text[:first][-CUT_OFF_SHOWN:], "cut"))
    if (rest := text[max(reached, last) :]).strip():
        parts.append(Piece(rest[:CUT_OFF_SHOWN] + "…", "cut"))
    return [part for part in parts if part.text or part.value is not None]


def between(text: str) -> Piece:
    """What lies between words: spaces, and anything that the tokenizer dropped."""
    return Piece(text, "skipped" if text.strip() else "space")


def heatmap(
    explanation: Explanation,
    values: FloatArray,
    top: float,
    text: str | None = None,
    struck: Sequence[Span] = (),
) -> str:
    """The `pieces`, each word coloured by its value, at full strength for ±`top`."""
    parts = "".join(marked_up(piece, top) for piece in pieces(explanation, values, text, struck))
    size = "long" if len(values) > 40 else "short"
    return f'<div class="va-text va-{size}" dir="auto">{parts}</div>'


def marked_up(piece: Piece, top: float) -> str:
    text, kind, value, (start, end) = piece
    place = f' data-span="[{start},{end}]"' if start < end else ""
    if kind == "struck":
        return f"<s{place}>{escape(text)}</s>"
    if value is None:
        return text if kind == "space" else f'<span class="va-{kind}">{escape(text)}</span>'
    kinds = {"va-unknown": kind == "unknown", "va-added": not place, "va-dark": value / top > DARK}
    classes = " ".join(name for name, applies in kinds.items() if applies)
    return (
        f'<span class="va-word {classes}"{place} data-value="{number(value)}"'
        f' style="background:{colour(value / top)}">{escape(text)}</span>'
    )


def skipped(text: str) -> str:
    return marked_up(between(text), 1)


def legend(title: str, top: float, signed: bool, *shown: str) -> str:
    """The colour scale, and a key to the special marks that the `shown` heatmaps have."""
    stops = ",".join(f"{c} {place:.0%}" for place, c in (DIVERGING if signed else SEQUENTIAL))
    key = "".join(
        f'<span class="va-{kind}">{meaning}</span>'
        for kind, meaning in KEYS.items()
        if any(f'va-{kind}"' in html or f"va-{kind} va-" in html for html in shown)
    )
    return (
        f'<div class="va-legend"><span>{escape(title)}</span>{key}<span class="va-scale">'
        f'{number(-top) if signed else 0}<i style="background:linear-gradient(90deg,{stops})"></i>'
        f"{number(top)}</span></div>"
    )


def top_of(*values: FloatArray) -> float:
    """The end of one scale that holds all of these."""
    return max(float(np.abs(array).max()) for array in values) or 1.0


def number(value: float) -> str:
    return f"{value:.3f}" if abs(value) >= 0.01 or value == 0 else f"{value:.2g}"
