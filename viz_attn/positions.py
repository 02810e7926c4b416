"""How a model knows word order: position encodings, and the sentence vectors made with them."""

from collections.abc import Callable
from numbers import Integral

import numpy as np

from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError
from viz_attn.settings import limit

ALIBI_HEADS = 8
BASE = 10_000  # the slowest wave takes about 2π times this many positions


def _memory_network(length: int, dim: int) -> FloatArray:
    j, k = np.ogrid[1 : length + 1, 1 : dim + 1]
    return ((2 * k / dim - 1) * (2 * j / length - 1) + 1) / 2


def _memory_network_centered(length: int, dim: int) -> FloatArray:
    j, k = np.ogrid[1 : length + 1, 1 : dim + 1]
    return 1 + 4 * (k - dim / 2) * (j - length / 2) / (dim * length)


def _angles(length: int, dim: int) -> FloatArray:
    """Dimensions 2i and 2i + 1 share an angle, which grows more slowly the larger i is."""
    return np.outer(np.arange(length), float(BASE) ** (-(np.arange(dim) // 2 * 2) / dim))


def _sinusoidal(length: int, dim: int) -> FloatArray:
    angles = _angles(length, dim)
    return np.where(np.arange(dim) % 2, np.cos(angles), np.sin(angles))


def _rotary(length: int, dim: int) -> FloatArray:
    return _angles(length, dim) * (np.arange(dim) < dim // 2 * 2)  # an odd one out doesn't turn


def _alibi(length: int, heads: int) -> FloatArray:
    """Slopes fall geometrically to 1/256. Heads past a power of two take the slopes in between."""
    whole = 1 << (int(heads).bit_length() - 1)
    steps = np.r_[1 : whole + 1, np.arange(heads - whole) + 0.5]
    return np.outer(-np.arange(length), 2 ** (-8 * steps / whole))


FORMULAS: dict[str, Callable[[int, int], FloatArray]] = {
    "bag_of_words": lambda length, dim: np.ones((length, dim)),
    "memory_network": _memory_network,
    "memory_network_centered": _memory_network_centered,
    "sinusoidal": _sinusoidal,
    "rotary": _rotary,
    "alibi": _alibi,
}
MULTIPLIERS = ("bag_of_words", "memory_network", "memory_network_centered")


def position_encoding(
    kind: str, length: int, dim: int, table: FloatArray | None = None
) -> FloatArray:
    """One row for each position: (length, dim).

    "bag_of_words", "memory_network" and "memory_network_centered" multiply the embeddings.
    "sinusoidal" is added to them, as is "learned", the corner of a model's `table`.
    "rotary" is the angle in radians by which each pair of dimensions (2i, 2i + 1) turns.
    "alibi" is added to scores: a row is a distance from query to key, a column one of `dim` heads.
    """
    if kind not in (kinds := (*FORMULAS, "learned")):
        raise InputError(f"There is no encoding {kind!r}. Choose from {', '.join(kinds)}.")
    for name, size in (("length", length), ("dim", dim)):
        if not isinstance(size, Integral) or size < 1:
            raise InputError(f"{name} must be a whole number from 1 up, not {size!r}.")
    if (mb := int(length) * int(dim) * 8 // 10**6) > (most := limit("maps_mb")):
        raise InputError(f"{length:,} × {dim:,} numbers take {mb:,} MB. The limit is {most:,} MB.")
    if kind != "learned":
        return FORMULAS[kind](length, dim)
    if table is None:
        raise InputError(
            "A learned encoding needs a model's position table. Rotary ones have none."
        )
    if length > len(table) or dim > table.shape[1]:
        raise InputError(
            f"The learned table has {len(table):,} positions of {table.shape[1]:,} dimensions. "
            f"Ask for no more than that, not {length:,} of {dim:,}."
        )
    return table[:length, :dim]


def score_bias(by_distance: FloatArray) -> FloatArray:
    """One ALiBi head's column, laid out as (queries, keys). A causal model masks the upper half."""
    places = np.arange(len(by_distance))
    return by_distance[abs(places[:, None] - places)]


def rotated(vectors: FloatArray, angles: FloatArray) -> FloatArray:
    """Each pair of dimensions turned by its angle. Both are (positions, dim)."""
    paired = vectors.shape[1] // 2 * 2
    across = np.zeros_like(vectors)  # a quarter turn: (a, b) → (−b, a)
    across[:, 0:paired:2], across[:, 1:paired:2] = -vectors[:, 1:paired:2], vectors[:, 0:paired:2]
    return vectors * np.cos(angles) + across * np.sin(angles)


def similarity(kind: str, encoding: FloatArray) -> FloatArray:
    """How alike every two positions are, up to 1: (length, length).

    It is the cosine of their rows, and for rotary that of one vector turned to both positions.
    For ALiBi it is the factor that the first column's bias puts on a weight.
    """
    if kind == "alibi":
        return np.exp(score_bias(encoding[:, 0]))
    rows = rotated(np.ones_like(encoding), encoding) if kind == "rotary" else encoding
    units = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return units @ units.T


def sentence_vector(
    embeddings: FloatArray,
    kind: str = "bag_of_words",
    table: FloatArray | None = None,
    head: int = 0,
) -> FloatArray:
    """One vector for the words of a sentence: (words, dim) → (dim,).

    A multiplier gives the sum of the weighted words. The other encodings act through attention, so
    one untrained head reads the words from the last position. Its query is their mean, which leaves
    the encoding as its only clue to their order. `head` picks ALiBi's slope.
    """
    words = np.asarray(embeddings, float)
    length, dim = words.shape
    encoding = position_encoding(kind, length, ALIBI_HEADS if kind == "alibi" else dim, table)
    if kind in MULTIPLIERS:
        return (encoding * words).sum(axis=0)
    size = np.sqrt(np.mean(words**2)) or 1  # a transformer's inputs are about 1 in each dimension
    query, keys = words.mean(axis=0) / size, words / size
    bias = encoding[::-1, head] if kind == "alibi" else 0
    if kind == "rotary":
        query, keys = rotated(query[None], encoding[-1:])[0], rotated(keys, encoding)
    elif kind != "alibi":
        added = encoding / size if kind == "learned" else encoding
        query, keys = query + added[-1], keys + added
    scores = keys @ query / np.sqrt(dim) + bias
    weights = np.exp(scores - np.logaddexp.reduce(scores))
    return weights @ words


def difference(first: FloatArray, second: FloatArray) -> float:
    """The distance between two vectors, as a share of their mean length."""
    lengths = np.linalg.norm(first) + np.linalg.norm(second)
    return float(2 * np.linalg.norm(first - second) / lengths) if lengths else 0.0
