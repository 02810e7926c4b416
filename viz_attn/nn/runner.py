"""A classifier's network as compiled functions of NumPy arrays.

Each is traced once, for inputs of any length, and may be called from several threads.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from viz_attn.arrays import IntArray
from viz_attn.nn import text_variants
from viz_attn.nn.classifier import BiRNNAttention
from viz_attn.nn.pooling import weighted_sum
from viz_attn.nn.softmax import masked_softmax
from viz_attn.nn.text_variants import ROWS

IDS = tf.TensorSpec([None], tf.int32)
VECTOR = tf.TensorSpec([None])
WORTH_COMPILING = 1_000  # tokens in a batch: XLA takes half a second to start


def compiled(function: Callable[..., Any], *signature: tf.TensorSpec) -> Callable[..., Any]:
    graph = tf.function(function, input_signature=signature, autograph=False)
    traced = cache(graph.get_concrete_function)

    def run(*arrays: Any) -> Any:
        pairs = zip(arrays, signature, strict=True)
        typed = [tf.constant(np.asarray(array, spec.dtype.name)) for array, spec in pairs]
        return tf.nest.map_structure(np.asarray, traced()(*typed))

    return run


def in_groups(rows: Any) -> Any:
    """(rows, ...) → (groups, ROWS, ...), filled up with repeats."""
    return np.resize(rows, (-(-len(rows) // ROWS), ROWS, *rows.shape[1:]))


class Runner:
    def __init__(self, network: BiRNNAttention, even: bool = False) -> None:
        self.network, self.rnn, self.even = network, network.rnns[0], even
        self.follows_keys = False  # whether XLA is worth its start for a single text too
        self.shares_states = type(network.pooling) in text_variants.TOKEN_BY_TOKEN and not (
            even or network.rnns[1:] or network.architecture.sees_padding
        )  # whether `without_each` holds for this network
        width = (network.hidden or [network.classifier])[0].kernel.shape[0]
        pooled = tf.TensorSpec([None, width])
        self.logits = self._from_ids(self._finish)  # (B, T) → (B, outputs)
        self.attend = self._from_ids(self._weigh)  # (B, T) → weights (B, T), values (B, T, width)
        # With its optional argument in sight, TensorFlow would format an error at every call.
        self.decide = compiled(lambda x: network.decide(x), pooled)
        self.slope = compiled(self._slopes, pooled, tf.TensorSpec([None, None]))
        self.without_each = compiled(self._without_each, IDS, IDS, IDS)
        self.path_gradients = compiled(self._path_gradients, IDS, VECTOR, VECTOR)

    def _weigh(self, h: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        weights, values = self.network.attend_states(h, present)
        if self.even:
            skips = self.network.architecture.attention_skips_padding
            weights = masked_softmax(tf.zeros_like(weights), present if skips else None)
        return weights, values

    def _finish(self, h: Tensor, present: Tensor) -> Tensor:
        """From the first recurrent layer's output to logits."""
        return self.network.decide(weighted_sum(*self._weigh(h, present)))

    def _from_ids(self, ending: Callable[[Tensor, Tensor], Any]) -> Callable[[IntArray], Any]:
        """The first recurrent layer and then `ending`, by whichever way is faster for the batch."""
        network = self.network

        def plainly(ids: Tensor) -> Any:
            return ending(self.rnn.recur(network.project(ids), network.seen(ids != 0, 0)), ids != 0)

        def picked(ids: Tensor, projected: Tensor, picks: Tensor) -> Any:
            """By XLA, for rows that are given as places in `ids`."""
            present = tf.gather(ids, picks) != 0
            h = text_variants.picked_states(self.rnn, projected, picks, network.seen(present, 0))
            return ending(h, present)

        def alone(ids: Tensor) -> Any:
            return picked(ids[0], network.project(ids[0]), tf.range(tf.size(ids))[None])

        def fused(distinct: Tensor, groups: Tensor) -> Any:
            run = partial(picked, distinct, network.project(distinct))
            floats = (tf.float32,) * 2 if ending == self._weigh else tf.float32
            return tf.map_fn(run, groups, fn_output_signature=floats, parallel_iterations=2)

        one = compiled(alone, tf.TensorSpec([1, None], tf.int32))
        few = compiled(plainly, tf.TensorSpec([None, None], tf.int32))
        many = compiled(fused, IDS, tf.TensorSpec([None, ROWS, None], tf.int32))

        def either(rows: IntArray) -> Any:
            if self.follows_keys and len(rows) == 1:
                return one(rows)
            if rows.size < WORTH_COMPILING or len(rows) < ROWS / 2:
                return few(rows)
            distinct, picks = np.unique(rows, return_inverse=True)  # each is projected only once
            groups = many(distinct, in_groups(picks))
            return tf.nest.map_structure(lambda x: x.reshape(-1, *x.shape[2:])[: len(rows)], groups)

        return either

    def _slopes(self, pooled: Tensor, directions: Tensor) -> tuple[Tensor, Tensor]:
        """∂margin/∂pooled (B, width), and the part of the margin that dense biases make (B,)."""
        biases = [layer.bias.value for layer in [*self.network.hidden, self.network.classifier]]

        def slope(row: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
            margin = tf.reduce_sum(self.network.decide(row[0][None]) * row[1])
            found, *by_bias = tf.gradients(margin, [row[0], *biases])
            return found, sum(tf.reduce_sum(b * g) for b, g in zip(biases, by_bias, strict=True))

        return tf.vectorized_map(slope, (pooled, directions))

    def _without_each(self, ids: Tensor, owners: Tensor, words: Tensor) -> Tensor:
        """Logits (words, outputs) with each word deleted in turn."""
        projected, pooling = self.network.project(ids), self.network.pooling
        pooled = text_variants.pooled_without(self.rnn, pooling, projected, owners, words)
        return self.network.decide(pooled)

    def _path_gradients(
        self, ids: Tensor, scales: Tensor, direction: Tensor
    ) -> tuple[Tensor, Tensor]:
        """With the embeddings scaled: margins (S,), and embedding·∂margin/∂embedding (S, T).

        S must be a multiple of ROWS.
        """
        present = ids[None] != 0
        projected, seen = self.network.project(ids), self.network.seen(present, 0)

        def margin(h: Tensor) -> Tensor:
            return tf.reduce_sum(self._finish(h, tf.tile(present, (ROWS, 1))) * direction, -1)

        margins, slopes = tf.map_fn(
            lambda group: text_variants.path_gradients(self.rnn, projected, seen, group, margin),
            tf.reshape(scales, (-1, ROWS)),
            fn_output_signature=(tf.float32,) * 2,
            parallel_iterations=2,
        )
        return tf.reshape(margins, [-1]), tf.reshape(slopes, (-1, tf.size(ids)))
