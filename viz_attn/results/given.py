"""Reading and checking attention that was computed elsewhere, for `AttentionMaps.from_arrays`."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from viz_attn.arrays import BoolArray, FloatArray
from viz_attn.errors import InputError
from viz_attn.settings import limit
from viz_attn.text.passages import Passage

ROUNDING = 0.02  # how far past 1 a row saved in 16 bits may sum


def _without_torch(values: Any) -> Any:
    """PyTorch's tensors as NumPy's: also on a GPU, requiring grad, or in a tuple of layers."""
    if hasattr(values, "detach"):
        return values.detach().cpu().float().numpy()
    if isinstance(values, list | tuple) and values and not np.isscalar(values[0]):
        return [_without_torch(part) for part in values]
    return values


def _numbers(name: str, values: Any) -> FloatArray:
    try:
        array = np.asarray(_without_torch(values))
    except (ValueError, TypeError, RuntimeError) as error:  # ragged, or symbolic
        raise InputError(f"{name} can't be read as one array of numbers: {error}") from error
    if not np.can_cast(array.dtype, np.float32, "same_kind"):
        raise InputError(f"{name} holds values of type {array.dtype}. It must hold real numbers.")
    _check_size(name, array.size)
    with np.errstate(over="ignore"):
        return array.astype(np.float32, copy=False)


def _check_size(name: str, count: int) -> None:
    if (mb := count * 4 / 1e6) > (most := limit("maps_mb")):
        raise InputError(f"{name} takes {mb:,.0f} MB. Keep fewer layers or tokens: {most:,} MB.")


def token_list(name: str, tokens: Iterable[object] | None) -> list[object] | None:
    if isinstance(tokens, str):
        raise InputError(f"{name} is one string. Give a list with one string for each token.")
    return None if tokens is None else list(tokens)


def are_steps(weights: Any) -> bool:
    """`generate` gives a tuple of steps, each a tuple of layers (batch, heads, queries, keys)."""
    match weights:
        case [[layer, *_], *_] if isinstance(weights[0], tuple):
            return layer is None or len(getattr(layer, "shape", ())) == 4
    return False


def joined_steps(steps: Any) -> tuple[FloatArray, bool]:
    """The steps' rows as one map, and whether its keys grew with its queries."""
    parts = [checked_weights(step, []) for step in steps]
    if parts[-1].shape[2] > 1:  # with no cache, each step reads everything again
        parts = parts[-1:]
    queries, keys = np.array([part.shape[2:] for part in parts]).T
    grew = (keys == queries.cumsum()).all()
    across = (keys == keys[0]).all() and not 1 < queries[0] == keys[0]
    if not (grew or across) or len({part.shape[:2] for part in parts}) > 1:
        raise InputError(
            "These steps don't line up, as under a sliding window. Run the model once on all that "
            "it generated, and give those attentions."
        )
    _check_size("weights", math.prod(parts[0].shape[:2]) * queries.sum() * keys[-1])
    padded = [np.pad(p, [(0, 0)] * 3 + [(0, keys[-1] - p.shape[3])]) for p in parts]
    return np.concatenate(padded, axis=2), bool(grew)


def checked_weights(weights: ArrayLike, key_tokens: list[object] | None) -> FloatArray:
    if isinstance(weights, tuple) and all(part is None for part in weights):
        raise InputError(
            "There are no weights. A Hugging Face model gives them when it is loaded with "
            'attn_implementation="eager" and called with output_attentions=True.'
        )
    values = _numbers("weights", weights)
    found = values.shape
    if values.ndim == 5 and 1 in found[:2]:
        values = values.reshape(-1, *found[2:])
    # A column is a pooling's weights, since a lone key would get all of each row's.
    column = values.ndim in (2, 3) and found[-1] == 1 and len(key_tokens or "") != 1
    if column and not (values == 1).all():
        values = values.swapaxes(-1, -2)
    if not 1 <= values.ndim <= 4 or values.size == 0:
        raise InputError(
            f"weights has shape {found}. Give one text's, as (layers, heads, queries, keys)."
        )
    values = values.reshape((1,) * (4 - values.ndim) + values.shape)
    if (heads := values.shape[0] * values.shape[1]) > (most := limit("maps_heads")):
        raise InputError(f"weights {found} has {heads:,} heads in all. Keep at most {most:,}.")
    if (longest := max(values.shape[2:])) > (most := limit("maps_tokens")):
        raise InputError(f"weights {found} has {longest:,} tokens. Keep at most {most:,}.")
    low, high = values.min(), values.max()
    if not np.isfinite([low, high]).all():
        raise InputError("weights holds NaN or infinity. A query that sees nothing needs zeros.")
    if low < 0 or high > 1 + ROUNDING:
        raise InputError(
            f"weights runs from {low:.3g} to {high:.3g}. Give attention after the softmax."
        )
    if (total := values.sum(axis=-1).max()) > 1 + ROUNDING:
        raise InputError(
            f"A row of weights adds up to {total:.3g}, not 1. The last axis must be the keys, "
            "and dropout must be off."
        )
    return values


def checked_passage(name: str, tokens: Iterable[object] | None, count: int, side: str) -> Passage:
    passage = Passage.of(range(count) if tokens is None else tokens)
    if len(passage.tokens) != count:
        raise InputError(
            f"There are {len(passage.tokens):,} {name}, but weights has {count:,} {side}. "
            "Give one for each, added tokens such as [CLS] included."
        )
    return passage


def checked_visible(visible: ArrayLike | None, weights: FloatArray) -> BoolArray:
    layers, _, queries, keys = weights.shape
    if visible is None:
        return np.ones((queries, keys), bool)
    values = _numbers("visible", visible)
    masks = math.prod(values.shape[:-2])
    fits = values.shape[-2:] in ((queries, keys), (1, keys), (keys,))
    if not (fits and masks in (1, layers) and np.isin(values, (0, 1)).all()):
        raise InputError(
            f"visible must be 0s and 1s of shape {(queries, keys)} or {(keys,)}, or such a matrix "
            "for each layer, with 1 where a query sees a key. "
            f"It has shape {values.shape} and values {np.unique(values)[:4]}."
        )
    seen = np.broadcast_to(values.reshape(masks, -1, keys) == 1, (masks, queries, keys))
    if (leak := weights.max(axis=1).max(where=~seen, initial=0)) > 1e-6:
        raise InputError(
            f"visible hides a key that has weight {leak:.3g}. It must be 1 where a query sees a "
            "key. Leave it out to look at weights that ignore their mask."
        )
    return seen
