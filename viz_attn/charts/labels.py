"""Tokens as they are printed on an axis."""

from itertools import groupby

from viz_attn.passages import Passage

LONGEST = 40
SHOWN = str.maketrans({"\n": "↵", "\r": "↵", "\t": "⇥", " ": "␣"})
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def shortened(text: str) -> str:
    return text if len(text) <= LONGEST else text[: LONGEST - 1] + "…"


def token_labels(passage: Passage) -> list[str]:
    """White space is made visible, and tokens that share one character are numbered: 😀₁ 😀₂."""
    labels = []
    for (token, _), same in groupby(zip(passage.tokens, passage.spans, strict=True)):
        label = shortened(token if token.strip() else token.translate(SHOWN)) or "␣"
        count = len(list(same))
        numbers = [str(i + 1).translate(SUBSCRIPTS) for i in range(count)] if count > 1 else [""]
        labels += [label + number for number in numbers]
    return labels
