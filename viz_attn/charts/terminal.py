"""Coloured text for a terminal. Nothing from the user can steer it."""

from collections.abc import Sequence

import numpy as np
from rich.text import Text

from viz_attn.charts.colours import hexadecimal, on_white
from viz_attn.charts.labels import printable
from viz_attn.charts.text import DARK, Piece, number

FAINTEST = 0.1  # weaker words keep the terminal's own colours
SHADES = np.linspace(-1, 1, 41)
STYLES = [
    f"{'#ffffff' if shade > DARK else '#000000'} on {hexadecimal(rgb)}" * (abs(shade) >= FAINTEST)
    for shade, rgb in zip(SHADES.tolist(), on_white(SHADES), strict=True)
]


def style(strength: float) -> str:
    return STYLES[round((strength + 1) / 2 * (len(STYLES) - 1))]


def coloured(pieces: Sequence[Piece], top: float) -> Text:
    """On one line, at full strength for ±`top`."""
    line = Text()
    for text, kind, value, _ in pieces:
        look = ("" if kind == "space" else "dim") if value is None else style(value / top)
        look += " underline" * (kind == "unknown")
        line.append(" " if kind == "space" else printable(text), look.strip())
    return line


def legend(name: str, top: float, signed: bool) -> Text:
    steps = np.linspace(-1 if signed else 0, 1, 11).tolist()
    bar = [(" ", style(step)) for step in steps]
    return Text.assemble(
        (f"{name}  {number(-top) if signed else 0} ", "dim"), *bar, (f" {number(top)}", "dim")
    )
