"""Masks, and attention under them: a row for a query, a column for a key."""

from collections.abc import Sequence

import numpy as np

from viz_attn.arrays import BoolArray, FloatArray
from viz_attn.charts.colours import hexadecimal, on_white
from viz_attn.charts.heatmap import MASKED, Axis, Heatmap, Key, Scale

VISIBLE = Key("visible", hexadecimal(on_white(1)), "", 0.45)
BY_V_MASK = Key("masked as padding", hexadecimal(on_white(-1)), "\\")
LEAK = Key("masked, yet has weight", hexadecimal(on_white(-1)), "", 0.3)


def mask(labels: Sequence[str], a_mask: BoolArray, v_mask: BoolArray) -> Heatmap:
    visible, padded = a_mask & v_mask, np.broadcast_to(~v_mask, a_mask.shape)
    keyed = {VISIBLE: visible, MASKED: ~a_mask & v_mask, BY_V_MASK: padded}
    sides = Axis("query", labels), Axis("key", labels)
    return Heatmap("The mask", visible.astype(float), None, *sides, keyed)


def weights(title: str, labels: Sequence[str], values: FloatArray, visible: BoolArray) -> Heatmap:
    leaked = ~visible & (values > 0)  # which only a faulty mask allows
    sides, keyed = (Axis("query", labels), Axis("key", labels)), {MASKED: ~visible & ~leaked}
    own = values.copy()  # a view would keep every head alive
    return Heatmap(title, own, Scale.of_weights(), *sides, keyed | {LEAK: leaked})


def output(title: str, labels: Sequence[str], values: FloatArray) -> Heatmap:
    sides = Axis("query", labels), Axis("dimension")
    return Heatmap(title, values, Scale.signed("value", values), *sides)
