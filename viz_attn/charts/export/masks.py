"""The Masks page's pictures, as the exported heatmap takes them."""

from collections.abc import Sequence

import numpy as np

from viz_attn.arrays import BoolArray, FloatArray
from viz_attn.charts.colours import hexadecimal, on_white
from viz_attn.charts.export.heatmap import MASKED, Axis, Matrix
from viz_attn.charts.export.marks import Key, Scale

VISIBLE = Key("visible", hexadecimal(on_white(0.45)), "")
BY_A_MASK = Key("hidden by a_mask")
BY_V_MASK = Key("hidden by v_mask", hexadecimal(on_white(-0.9)), "\\")
LEAK = Key("masked, yet has weight", hexadecimal(on_white(-0.3)), "")


def mask(title: str, labels: Sequence[str], a_mask: BoolArray, v_mask: BoolArray) -> Matrix:
    visible = a_mask & v_mask
    keyed = {
        VISIBLE: visible,
        BY_A_MASK: ~a_mask & v_mask,
        BY_V_MASK: np.broadcast_to(~v_mask, visible.shape),
    }
    sides = Axis("query", labels), Axis("key", labels)
    return Matrix(title, visible.astype(float), None, *sides, keyed)


def weights(title: str, labels: Sequence[str], values: FloatArray, visible: BoolArray) -> Matrix:
    leaked = ~visible & (values > 0)
    sides, keyed = (Axis("query", labels), Axis("key", labels)), {MASKED: ~visible & ~leaked}
    own = values.copy()  # a view would keep every head alive
    return Matrix(title, own, Scale("weight", 0, 1), *sides, keyed | {LEAK: leaked})


def output(title: str, labels: Sequence[str], values: FloatArray) -> Matrix:
    top = float(abs(values).max()) or 1
    return Matrix(
        title, values, Scale("value", -top, top), Axis("query", labels), Axis("dimension")
    )
