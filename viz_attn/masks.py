"""Who may see whom. A mask is True where a query (row) may see a key (column).

Masks combine with `&`: a key is visible only if every one of them allows it.
"""

import numpy as np
from numpy.typing import ArrayLike

from viz_attn.arrays import BoolArray, FloatArray
from viz_attn.errors import InputError

Mask = str | ArrayLike | None


def full(queries: int, keys: int | None = None) -> BoolArray:
    """Everyone sees everyone."""
    return np.ones((queries, queries if keys is None else keys), bool)


def causal(queries: int, keys: int | None = None) -> BoolArray:
    """Query i sees keys ≤ i."""
    return np.tri(queries, keys, dtype=bool)


def prefix(length: int, size: int) -> BoolArray:
    """Everyone sees the first `size` tokens; after them, the mask is causal."""
    return causal(length) | (np.arange(length) < size)


def window(length: int, reach: int) -> BoolArray:
    """A query sees itself, and the keys up to `reach` places away on either side."""
    places = np.arange(length)
    return abs(places[:, None] - places) <= reach


def padding(length: int, left: int = 0, right: int = 0) -> BoolArray:
    """True for the `length` real tokens between the padding: a `q_mask` or `v_mask`."""
    return np.repeat([False, True, False], [left, length, right])


NAMED = {"history_only": causal, "causal": causal, "none": full}


def checked(mask: ArrayLike | None, shape: tuple[int, ...], name: str) -> BoolArray:
    """A user's 0/1 array as booleans. None hides nothing."""
    if mask is None:
        return np.ones(shape, bool)
    try:
        values = np.asarray(mask)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} must be an array of 0 and 1, with shape {shape}.") from error
    if values.shape != shape:
        raise InputError(f"{name} has shape {values.shape}, but these tokens need {shape}.")
    if values.dtype.kind not in "biuf" or not ((values == 0) | (values == 1)).all():
        raise InputError(f"{name} may hold only 1 (visible) and 0 (hidden).")
    return values.astype(bool)


def visible(
    queries: int, keys: int, a_mask: Mask = None, v_mask: ArrayLike | None = None
) -> BoolArray:
    """What `a_mask` (a name or a matrix) and `v_mask` (keys,) both allow: (queries, keys)."""
    if not isinstance(a_mask, str):
        allowed = checked(a_mask, (queries, keys), "The mask")
    elif a_mask in NAMED:
        allowed = NAMED[a_mask](queries, keys)
    else:
        raise InputError(f"There is no mask {a_mask!r}. Use {', '.join(NAMED)} or a 0/1 matrix.")
    return allowed & checked(v_mask, (keys,), "v_mask")


def softmax_by_subtraction(scores: FloatArray, mask: BoolArray) -> FloatArray:
    """The classic bug, kept for the lesson: hide a key by subtracting a large number.

    In float32, `score - 1e12` is the same number whatever the score. A query that sees nothing
    therefore spreads its weight evenly over keys that it must not see.
    """
    lowered = scores.astype(np.float32) - np.float32(1e12) * ~mask
    powers = np.exp(lowered - lowered.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)
