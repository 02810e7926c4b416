"""Tokens as they are printed on an axis."""

import json
from collections.abc import Iterable
from itertools import groupby

import regex

from viz_attn.text.passages import Passage

LONGEST = 40
SHOWN = str.maketrans({"\n": "↵", "\r": "↵", "\t": "⇥", " ": "␣"})
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Cs}\p{NChar}\u2028-\u202e\u2066-\u2069]")


def shortened(text: str, longest: int = LONGEST) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def printable(text: str) -> str:
    """With an escape such as \\x1b for all that would steer a terminal or break an XML file."""
    return UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def label_expression(labels: Iterable[str]) -> str:
    """Has a Vega axis of positions print these labels. Repeated tokens stay apart that way."""
    return f"{json.dumps([printable(label) for label in labels])}[datum.value]"


def token_labels(passage: Passage) -> list[str]:
    """White space is made visible, and tokens that share one character are numbered: 😀₁ 😀₂."""
    labels = []
    for (token, _), same in groupby(zip(passage.tokens, passage.spans, strict=True)):
        label = shortened(token if token.strip() else token.translate(SHOWN)) or "␣"
        count = len(list(same))
        numbers = [str(i + 1).translate(SUBSCRIPTS) for i in range(count)] if count > 1 else [""]
        labels += [label + number for number in numbers]
    return labels
