"""The functions that a model may apply between its layers, such as `x + y` and `tf.reduce_sum`."""

import re
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from tensorflow import Tensor

from viz_attn.architecture import ACTIVATIONS
from viz_attn.nn.rnn import GATE_FUNCTIONS

FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    **{name: keras.activations.get(name) for name in ACTIVATIONS},
    "softmax": lambda x: tf.nn.softmax(x),
    "log_softmax": lambda x: tf.nn.log_softmax(x),
    "exponential": tf.exp,
    **GATE_FUNCTIONS,
}
DTYPES = {"bool": tf.bool, "int32": tf.int32, "int64": tf.int64}  # all that is real is float32
SPELLINGS = {  # of arguments, in TensorFlow
    "keep_dims": "keepdims",
    "perm": "axes",
    "newshape": "shape",
    "multiples": "repeats",
    "adj_x": "transpose_a",
    "adj_y": "transpose_b",
    "slice_spec": "key",
    "x2": "y",
    "b": "y",
}


def paired(function: Callable[[Tensor, Tensor], Tensor]) -> Callable[..., Tensor]:
    """A plain number or list takes the type of the tensor beside it."""

    def call(x: Any, y: Any) -> Tensor:
        dtype = (x if tf.is_tensor(x) else y).dtype
        x, y = (v if tf.is_tensor(v) else tf.cast(np.float32(v), dtype) for v in (x, y))
        return function(x, y)

    return call


def matmul(x: Tensor, y: Tensor, transpose_a: bool = False, transpose_b: bool = False) -> Tensor:
    return tf.matmul(x, y, transpose_a, transpose_b)


def cast(x: Any, dtype: Any = None, **_: Any) -> Tensor:
    return tf.convert_to_tensor(x) if dtype is None else tf.cast(x, DTYPES.get(dtype, tf.float32))


def einsum(*operands: Any, subscripts: str = "") -> Tensor:
    return tf.einsum(*([subscripts] if subscripts else []), *operands)


def item(x: Tensor, key: Any) -> Tensor:
    return x[tuple(key) if isinstance(key, list) else key]


OPERATORS: dict[str, Callable[..., Tensor]] = {  # by each of their names, in lower case
    "add addv2": paired(ops.add),
    "subtract sub": paired(ops.subtract),
    "multiply mul": paired(ops.multiply),
    "divide truedivide truediv realdiv": paired(ops.divide),
    "maximum": paired(ops.maximum),
    "minimum": paired(ops.minimum),
    "power pow": paired(ops.power),
    "equal eq": paired(ops.equal),
    "notequal ne": paired(ops.not_equal),
    "greater": paired(ops.greater),
    "logicaland": ops.logical_and,
    "logicalor": ops.logical_or,
    "logicalnot": ops.logical_not,
    "where": lambda condition, x, y: ops.where(condition, x, y),
    "sum reducesum": ops.sum,
    "mean reducemean": ops.mean,
    "max amax reducemax": ops.max,
    "min amin reducemin": ops.min,
    "any reduceany": ops.any,
    "all reduceall": ops.all,
    "exp": ops.exp,
    "log": ops.log,
    "sqrt": ops.sqrt,
    "square": ops.square,
    "abs absolute": ops.abs,
    "negative neg": ops.negative,
    "softmax": lambda x, axis=None: ops.softmax(x, -1 if axis is None else axis),
    "gelu": lambda x, approximate=False: ops.gelu(x, approximate),
    **{name: FUNCTIONS[name] for name in ("tanh", "sigmoid", "relu", "silu")},
    "matmul batchmatmulv2": matmul,
    "tensordot": lambda x, y, axes: tf.tensordot(x, y, axes),
    "einsum": einsum,
    "expanddims": ops.expand_dims,
    "squeeze": ops.squeeze,
    "transpose": ops.transpose,
    "swapaxes": ops.swapaxes,
    "reshape": lambda x, shape: tf.reshape(x, shape),
    "concatenate concat": ops.concatenate,
    "stack": ops.stack,
    "tile": lambda x, repeats: tf.tile(x, repeats),
    "broadcastto": lambda x, shape: tf.broadcast_to(x, shape),
    "getitem": item,
    "shape": lambda x, out_type=None: tf.shape(x),
    "range": lambda start, limit=None, delta=1, dtype=None: tf.range(start, limit, delta),
    "cast converttotensor identity": cast,
    "oneslike": lambda x, dtype=None: cast(tf.ones_like(x), dtype),
    "zeroslike": lambda x, dtype=None: cast(tf.zeros_like(x), dtype),
}
BY_NAME = {name: function for names, function in OPERATORS.items() for name in names.split()}


def operator(kind: str) -> Callable[..., Tensor] | None:
    """`kind` is a class of Keras 3, such as `Sum`, or a function such as `math.reduce_sum`."""
    if not (function := BY_NAME.get(re.sub(r".*\.|_", "", kind).lower())):
        return None

    def call(*args: Any, **kwargs: Any) -> Tensor:
        given = {SPELLINGS.get(k, k): v for k, v in kwargs.items() if k != "name" and v is not None}
        return function(*args, **given)

    return call
