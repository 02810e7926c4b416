"""A classifier's result as HTML, styled by text.css. Everything from the user is escaped."""

from collections.abc import Sequence
from html import escape

import numpy as np

from viz_attn.arrays import FloatArray
from viz_attn.charts.colours import DIVERGING, SEQUENTIAL, colour
from viz_attn.results import Explanation, percent
from viz_attn.tokens import Span

OTHER_CLASSES = 4  # listed after the prediction
CUT_OFF_SHOWN = 120  # characters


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


def heatmap(
    explanation: Explanation,
    values: FloatArray,
    top: float,
    text: str | None = None,
    struck: Sequence[Span] = (),
) -> str:
    """The text with each word coloured by its value (words,), at full strength for ±`top`.

    If words were struck out before it was explained, `text` is the text that still has them.
    """
    text = explanation.text if text is None else text
    unknown = explanation.by_word(explanation.unknown) > 0
    marks = [
        (span, word(label, span, value, top, strange))
        for span, label, value, strange in zip(
            explanation.word_spans, explanation.words, values, unknown, strict=True
        )
    ]
    marks += [
        ((start, end), f'<s data-span="[{start},{end}]">{escape(text[start:end])}</s>')
        for start, end in struck
    ]
    first, last = explanation.read
    parts, reached = [], first
    for (start, end), mark in sorted(marks, key=lambda pair: pair[0]):
        parts += [skipped(text[reached:start]), mark]
        reached = max(reached, end)
    parts.append(skipped(text[reached:last]))
    if first:
        parts.insert(0, cut_off("…" + text[:first][-CUT_OFF_SHOWN:]))
    if text[max(reached, last) :].strip():
        parts.append(cut_off(text[max(reached, last) :][:CUT_OFF_SHOWN] + "…"))
    size = "long" if len(values) > 40 else "short"
    return f'<div class="va-text va-{size}" dir="auto">{"".join(parts)}</div>'


def word(label: str, span: Span, value: float, top: float, unknown: bool) -> str:
    strength = value / top
    kinds = {"va-unknown": unknown, "va-added": span[0] == span[1], "va-dark": strength > 0.8}
    classes = " ".join(name for name, applies in kinds.items() if applies)
    place = f' data-span="[{span[0]},{span[1]}]"' if span[0] < span[1] else ""
    return (
        f'<span class="va-word {classes}"{place} data-value="{number(value)}"'
        f' style="background:{colour(strength)}">{escape(label)}</span>'
    )


def skipped(text: str) -> str:
    """What lies between words: spaces, and anything that the tokenizer dropped."""
    return f'<span class="va-skipped">{escape(text)}</span>' if text.strip() else text


def cut_off(text: str) -> str:
    return f'<span class="va-cut">{escape(text)}</span>'


def legend(title: str, top: float, signed: bool, *shown: str) -> str:
    """The colour scale, and a key to the special marks that the `shown` heatmaps have."""
    stops = ",".join(f"{c} {place:.0%}" for place, c in (DIVERGING if signed else SEQUENTIAL))
    keys = {"va-unknown": "unknown word", "va-skipped": "dropped", "va-cut": "cut off"}
    key = "".join(
        f'<span class="{kind}">{meaning}</span>'
        for kind, meaning in keys.items()
        if any(f'{kind}"' in html or f"{kind} va-" in html for html in shown)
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
