"""The one softmax that every kind of attention uses."""

import ml_dtypes
from keras import ops
from keras.backend import standardize_dtype
from tensorflow import Tensor


def masked_softmax(scores: Tensor, visible: Tensor | None = None) -> Tensor:
    """Softmax over the last axis. A hidden entry is exactly 0, even when its whole row is."""
    if visible is None:
        return ops.softmax(scores)
    lowest = ml_dtypes.finfo(standardize_dtype(scores.dtype)).min
    return ops.where(visible, ops.softmax(ops.where(visible, scores, lowest)), 0)
