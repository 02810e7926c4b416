"""One scale for weights and one for signed values.

Both fade to transparent at zero, so they suit light and dark pages alike. Indigo against orange
stays distinct with every common kind of colour blindness.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

INDIGO = (91, 88, 240)
ORANGE = (232, 113, 10)
INK, GREY = "#1c1e2b", "#8a8a96"  # on white paper


def colour(value: float) -> str:
    """The CSS colour of a value from -1 to 1. Weights use the upper half."""
    red, green, blue = INDIGO if value >= 0 else ORANGE
    return f"rgba({red},{green},{blue},{abs(value):.3f})"


def on_white(values: ArrayLike) -> NDArray[Any]:
    """The same colours where nothing can be transparent, as bytes: (..., 3)."""
    strength = np.asarray(values, np.float32).clip(-1, 1)[..., None]
    ink = np.where(strength >= 0, INDIGO, ORANGE).astype(np.uint8)
    return np.rint(255 - abs(strength) * (255 - ink)).astype(np.uint8)


def faded(ink: str, opacity: ArrayLike) -> NDArray[Any]:
    """A colour #rrggbb on white, as bytes: (..., 3)."""
    full = np.frombuffer(bytes.fromhex(ink[1:]), np.uint8)
    return np.rint(255 - np.asarray(opacity)[..., None] * (255 - full)).astype(np.uint8)


def hexadecimal(rgb: NDArray[Any]) -> str:
    return "#" + rgb.tobytes().hex()


# (position, colour) stops of a gradient
SEQUENTIAL = [(0.0, colour(0)), (1.0, colour(1))]
DIVERGING = [(0.0, colour(-1)), (0.5, colour(-1e-9)), (0.5, colour(0)), (1.0, colour(1))]
