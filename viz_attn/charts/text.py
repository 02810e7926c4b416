"""A classifier's result as HTML, styled by text.css. Everything from the user is escaped."""

from collections.abc import Container, Iterator, Sequence
from html import escape
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from viz_attn.arrays import FloatArray
from viz_attn.charts.colours import DIVERGING, SEQUENTIAL, colour
from viz_attn.results.explanation import Explanation
from viz_attn.text.tokens import Span

UNCLEAR = "no clear sentiment"
OTHER_CLASSES = 4  # listed after the prediction
CUT_OFF_SHOWN = 120  # characters
DARK, BRIGHT = 0.94, -0.78  # past these, letters are white on blue and black on orange
# A tokenizer may drop a skin tone, but it is still drawn with its emoji.
MODIFIERS = regex.compile(r"[\p{Emoji_Modifier}\ufe0f]+")
KEYS = {"unknown": "unknown word", "skipped": "skipped by the model", "cut": "cut off"}


class Piece(NamedTuple):
    """A stretch of coloured text, as a page, a figure and a terminal all draw it."""

    text: str
    kind: str  # word, unknown, added or aside, with a value; space, skipped, cut, struck or masked
    value: float | None = None
    span: Span = (0, 0)


class Before(NamedTuple):
    """The actual answer, where the text or the model has been changed."""

    said: str  # its headline
    confidence: float  # in what is predicted now


def rated(name: str, amount: str) -> str:
    """“positive 95%”, but “class 0: 95%”."""
    return f"{name}{':' * name[-1:].isdigit()} {amount}"


def likeliest(explanation: Explanation) -> str:
    return rated(explanation.prediction, explanation.amount(explanation.confidence))


def headline(explanation: Explanation) -> str:
    said = likeliest(explanation)
    return f"{UNCLEAR} (leans {said})" if explanation.unclear else said


def prediction(explanation: Explanation, before: Before | None = None) -> str:
    """The class, its percentage and a bar, with a mark where the bar ended `before`."""
    names, probabilities = explanation.class_names, explanation.probabilities
    others = [i for i in np.argsort(-probabilities) if names[i] != explanation.prediction]
    said = likeliest(explanation)
    said, notes = (UNCLEAR, [f"leans {said}"]) if explanation.unclear else (said, [])
    notes += [f"was {before.said}"] if before else []
    if len(names) > 2 or not np.isclose(probabilities.sum(), 1):
        notes += [
            rated(names[i], explanation.amount(probabilities[i])) for i in others[:OTHER_CLASSES]
        ]
    mark = f'<i class="va-was" style="left:{before.confidence:.1%}"></i>' if before else ""
    bar = (
        f'<span class="va-bar{" va-unclear" * bool(explanation.unclear)}">'
        f'<i style="width:{explanation.confidence:.1%}"></i>{mark}</span>'
    )
    return answer(said, notes, "" if explanation.is_score else bar)


def answer(said: str, notes: Sequence[str], bar: str = "", title: str = "") -> str:
    above = title and f'<span class="va-title">{escape(title)}</span>'
    return (
        f'<div class="va-prediction">{above}<strong role="status">{escape(said)}</strong>{bar}'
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
    words = zip(explanation.word_spans, explanation.words, values.tolist(), unknown, strict=True)
    marks = [
        Piece(label, "unknown" if strange else "word" if span[0] < span[1] else "added", v, span)
        for span, label, v, strange in words
    ]
    first, last = explanation.read
    left, right = max(0, first - CUT_OFF_SHOWN), last + CUT_OFF_SHOWN
    marks += [
        Piece(text[a:b], "struck", None, (a, b)) for a, b in struck if left <= a and b <= right
    ]

    def gaps(start: int, end: int) -> Iterator[Piece]:
        """What lies between words: spaces, and what was cut off or dropped by the tokenizer."""
        edges = [start, *(min(max(edge, start), end) for edge in (first, last)), end]
        for kind, (a, b) in zip(("cut", "skipped", "cut"), pairwise(edges), strict=True):
            yield between(text[a:b], kind)

    parts, reached = [Piece("…", "cut")] * (left > 0), left
    for mark in sorted(marks, key=lambda mark: mark.span):
        start, end = mark.span
        if start < end and not mark.text.isascii() and (tail := MODIFIERS.match(text, end)):
            mark, end = mark._replace(text=mark.text + tail[0]), tail.end()
        parts += [*gaps(reached, start), mark] if start > reached else [mark]
        reached = max(reached, end)
    parts += [*gaps(reached, right), *[Piece("…", "cut")] * (right < len(text))]
    return [part for part in parts if part.text or part.value is not None]


def between(text: str, kind: str = "skipped") -> Piece:
    return Piece(text, kind if text.strip() else "space")


def heatmap(parts: Sequence[Piece], top: float) -> str:
    """Each word coloured by its value, at full strength for ±`top`."""
    size = "long" if sum(part.value is not None for part in parts) > 40 else "short"
    html = "".join(marked_up(part, top) for part in parts)
    return f'<div class="va-text va-{size}" dir="auto">{html}</div>'


def marked_up(piece: Piece, top: float) -> str:
    text, kind, value, (start, end) = piece
    place = f' data-span="[{start},{end}]"' if start < end else ""
    if kind == "struck":
        return f"<s{place}>{escape(text)}</s>"
    if value is None:
        return text if kind == "space" else f'<span class="va-{kind}">{escape(text)}</span>'
    kinds = {"va-unknown": kind == "unknown", "va-added": not place}
    kinds |= {"va-dark": value / top > DARK, "va-bright": value / top < BRIGHT}
    classes = " ".join(name for name, applies in kinds.items() if applies)
    return (
        f'<span class="va-word {classes}"{place} data-value="{number(value)}"'
        f' style="background:{colour(value / top)}">{escape(text)}</span>'
    )


def skipped(text: str) -> str:
    return marked_up(between(text), 1)


def legend(title: str, top: float, signed: bool, kinds: Container[str]) -> str:
    """The colour scale, and a key to these kinds of piece."""
    stops = ",".join(f"{c} {place:.0%}" for place, c in (DIVERGING if signed else SEQUENTIAL))
    key = "".join(f'<span class="va-{kind}">{KEYS[kind]}</span>' for kind in KEYS if kind in kinds)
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
