"""The one exported picture of coloured text."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import regex

from viz_attn.charts.colours import GREY, INK, hexadecimal, on_white
from viz_attn.charts.export import fonts, marks
from viz_attn.charts.export.figure import WIDTH
from viz_attn.charts.export.heatmap import grey
from viz_attn.charts.export.marks import Scale, box, label, texts
from viz_attn.charts.export.render import Spec
from viz_attn.charts.labels import printable, shortened
from viz_attn.charts.text import DARK, Piece

MOST_BREAKS = 40  # a text of more lines is run together
LONGEST_PIECE = 300
REMARKS = {
    "unknown": "dotted: unknown",
    "skipped": "grey: skipped by the model",
    "cut": "shaded: cut off",
    "struck": "struck out",
}
RULES = {"struck": (0.52, [1, 0]), "unknown": (0.9, [1.5, 2])}  # how far down, and the dashes


def coloured_text(pieces: Sequence[Piece], scale: Scale, title: str, size: int) -> Spec:
    high, pitch, letters, boxes = size * 1.45, size * 1.75, [], []
    rules: dict[str, list[dict[str, Any]]] = {kind: [] for kind in RULES}
    line = 0
    for piece, x, line, wide in laid_out(pieces, size):
        y, ink, fill = line * pitch, GREY, "#f0f0f4" if piece.kind == "cut" else ""
        if piece.kind == "aside":
            ink, fill = INK, hexadecimal(grey(piece.value))
        elif piece.value is not None:
            strength = scale.strength(piece.value)
            ink, fill = "white" if strength > DARK else "black", hexadecimal(on_white(strength))
        boxes += [box(x, y, wide, high, fill=fill)] if fill else []
        letters.append(label(piece.text, x + wide / 2, y + high * 0.53, fill=ink))
        if piece.kind in RULES:
            rules[piece.kind].append(box(x, y + high * RULES[piece.kind][0], wide, 0, stroke=ink))
    layers = marks.marks("rect", boxes, cornerRadius=size / 5) + texts(letters, size)
    for kind, (_, dashes) in RULES.items():
        layers += marks.marks("rule", rules[kind], strokeDash=dashes, strokeWidth=size / 14)
    return marks.sheet(layers, WIDTH, line * pitch + high, title)


def remark(pieces: Sequence[Piece]) -> str:
    """For the legend: what the marks that occur mean."""
    kinds = {piece.kind for piece in pieces}
    return " · ".join(meaning for kind, meaning in REMARKS.items() if kind in kinds)


def laid_out(pieces: Sequence[Piece], size: int) -> Iterator[tuple[Piece, float, int, float]]:
    """(a piece or part of one, x, line, width). Hebrew or Arabic runs from the right."""
    text = "".join(piece.text for piece in pieces if piece.kind != "added")
    directions = (unicodedata.bidirectional(letter) for letter in text)
    mirrored = next((way for way in directions if way in ("L", "R", "AL")), "L") != "L"
    breaks, margin = text.count("\n") <= MOST_BREAKS, size * 0.26
    x, line = 0.0, 0
    for piece in pieces:
        for part in regex.findall(r"\s+|\S+", shortened(piece.text, LONGEST_PIECE)):
            if part.isspace():
                if down := min(part.count("\n"), 2) * breaks:
                    x, line = 0, line + down
                x += size * 0.2 * (x > 0)
                continue
            for stretch in fonts.wrapped(printable(part), size, WIDTH - margin):
                wide = fonts.width(stretch, size) + margin
                closing = len(stretch) == 1 and unicodedata.category(stretch) == "Po"
                if x and x + wide > WIDTH + closing * size * 1.3:  # a comma may hang over the edge
                    x, line = 0, line + 1
                yield piece._replace(text=stretch), WIDTH - x - wide if mirrored else x, line, wide
                x += wide + 1
