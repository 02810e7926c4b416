"""Names for the kinds of array that results hold, and a check on weights."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

BoolArray = NDArray[np.bool_]
FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]

LARGEST_WEIGHT = 1e15  # training gives none so large, and float32 overflows soon after


def usable(weights: FloatArray) -> bool:
    """Whether no weight is NaN, infinite or absurd. It makes no copy."""
    extremes = weights.min(initial=0), weights.max(initial=0)
    return all(abs(float(extreme)) < LARGEST_WEIGHT for extreme in extremes)
