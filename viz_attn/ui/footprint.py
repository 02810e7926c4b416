"""About how much memory a value keeps alive, found quickly enough to ask at every key."""

import gc
import sys
from collections import Counter
from functools import partial
from io import BytesIO
from itertools import islice
from types import CellType, FunctionType, MethodType
from typing import Any

import numpy as np

SAMPLE = 8  # a long list is judged by so many of its items
LARGE = 100_000  # bytes
FOLLOWED = (
    "viz_attn.",
    "cachetools",
    "plotly.graph_objs._figure",
)  # whose objects are entered


def footprint(value: object, shared: tuple[type, ...] = ()) -> Counter[int]:
    """Bytes, by the id of what holds them: so a large array that two values hold can count once.

    Objects of the `shared` types are left out.
    """
    sizes, seen, waiting = Counter[int](), set(), [(value, 1.0)]
    while waiting:
        part, times = waiting.pop()
        while isinstance(part, np.ndarray) and isinstance(part.base, np.ndarray):
            part = part.base  # a view keeps all of it
        if id(part) in seen or isinstance(part, shared):
            continue
        seen.add(id(part))
        size = own_size(part)
        if size >= LARGE:  # whether one item of a sample holds it or all do
            sizes[id(part)] = size
        else:
            sizes[id(value)] += int(times * size)
        inner, stands_for = inside(part)
        waiting += [(each, times * stands_for) for each in inner]
    return sizes


def own_size(part: Any) -> int:
    if isinstance(part, np.ndarray):
        return part.nbytes
    if isinstance(part, BytesIO):
        return len(part.getvalue())
    return sys.getsizeof(part) + (4 * part.count_params() if is_network(part) else 0)


def inside(part: Any) -> tuple[list[Any], float]:
    """What it holds or a sample of that, and how many items each one stands for."""
    if isinstance(part, list | tuple):
        step = 1 if len(part) <= 4 * SAMPLE else len(part) // SAMPLE
        return list(part[::step]), step
    if isinstance(part, dict):
        some = list(islice(part.values(), 500))
        return some, len(part) / max(len(some), 1)
    if isinstance(part, FunctionType):
        return list(part.__closure__ or ()), 1
    if isinstance(part, partial | MethodType | CellType):
        return gc.get_referents(part), 1
    if type(part).__module__.startswith(FOLLOWED) and not is_network(part):
        return list(getattr(part, "__dict__", {}).values()), 1
    return [], 1


def is_network(part: Any) -> bool:
    return hasattr(type(part), "count_params") and part.built
