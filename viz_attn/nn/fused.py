"""A loop compiled by XLA, for inputs of any length.

XLA compiles anew for each shape. It is given blocks of a fixed number of steps, so that one
compilation serves every text.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tensorflow import Tensor

BLOCK_STEPS = 16
each = tf.nest.map_structure


def fused_scan(step: Callable[[Any, Any], Any], inputs: tuple[Any, ...], start: Any) -> Any:
    """As `tf.scan`, and about three times faster on a few rows. It has no gradient worth using."""

    @tf.function(jit_compile=True, autograph=False)
    def run_block(done: Any, block: Any) -> Any:
        # Each input is fetched a step early. Otherwise XLA merges the fetch with the arithmetic,
        # which then is not vectorised.
        ahead = each(lambda x: tf.concat([x[1:], x[:1]], 0), block)
        first = each(lambda x: x[-1], done), each(lambda x: x[0], block)
        return tf.scan(lambda now, following: (step(*now), following), ahead, first)[0]

    done = each(lambda x: tf.broadcast_to(x, (BLOCK_STEPS, *x.shape)), start)
    blocks = tf.scan(run_block, each(in_blocks, inputs), done)
    return each(lambda x: tf.reshape(x, (-1, *x.shape[2:]))[: tf.shape(inputs[0])[0]], blocks)


def in_blocks(steps: Tensor) -> Tensor:
    """(T, ...) → (blocks, BLOCK_STEPS, ...), filled up with zeros."""
    filling = [(0, -tf.shape(steps)[0] % BLOCK_STEPS)] + [(0, 0)] * (steps.shape.rank - 1)
    return tf.reshape(tf.pad(steps, filling), (-1, BLOCK_STEPS, *steps.shape[1:]))
