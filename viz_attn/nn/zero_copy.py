"""A large table used where it lies. The usual way holds it three times at the peak."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from viz_attn.arrays import FloatArray

ALIGNMENT = 64  # TensorFlow needs this of memory that it didn't allocate


def initializer_of(table: FloatArray) -> Callable[..., Any]:
    """It gives this table, once."""
    usable = table.ctypes.data % ALIGNMENT == 0 and table.flags.carray
    once = [tf.experimental.dlpack.from_dlpack(table.__dlpack__()) if usable else table]
    return lambda shape, dtype: once.pop()
