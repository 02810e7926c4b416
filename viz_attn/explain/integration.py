"""Integrating gradients along the path from 0 to 1, with steps placed where they are needed.

A recurrent network can flip its answer within a thousandth of the path, which evenly spread steps
miss. But the margin is known at every step, so each stretch's own error is known too.
"""

from collections.abc import Callable

import numpy as np

from viz_attn.arrays import FloatArray

TOLERANCE = 0.02


def integrate(
    run: Callable[[FloatArray], tuple[FloatArray, FloatArray]], at_a_time: int, most: int
) -> tuple[FloatArray, float, int]:
    """Each token's integral (T,), the margin where the path starts, and the steps taken.

    `run` takes places on the path (S,), and gives margins (S,) and each token's slope (S, T).
    """
    places: FloatArray = np.linspace(0, 1, at_a_time)
    margins, slopes = run(places)
    while True:
        parts = np.diff(places)[:, None] * (slopes[1:] + slopes[:-1]) / 2  # trapezoids (S − 1, T)
        errors, change = parts.sum(1) - np.diff(margins), float(margins[-1] - margins[0])
        if abs(errors.sum()) <= TOLERANCE * abs(change) or len(places) >= most:
            return parts.sum(0), float(margins[0]), len(places)
        more = new_places(places, np.abs(errors), at_a_time)
        order = np.argsort(np.r_[places, more])
        pairs = zip((places, margins, slopes), (more, *run(more)), strict=True)
        places, margins, slopes = (np.concatenate(pair)[order] for pair in pairs)


def new_places(places: FloatArray, errors: FloatArray, count: int) -> FloatArray:
    """Cut the worst stretches evenly. In n pieces, a stretch has 1/n² of its error."""
    pieces = np.ones(len(errors), int)
    for _ in range(count):
        pieces[np.argmax(errors * (1 / pieces**2 - 1 / (pieces + 1) ** 2))] += 1
    cut = np.flatnonzero(pieces > 1)
    return np.concatenate([np.linspace(places[i], places[i + 1], pieces[i] + 1)[1:-1] for i in cut])
