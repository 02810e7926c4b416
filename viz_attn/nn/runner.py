"""A classifier's network as compiled functions of NumPy arrays.

Each is traced once, for inputs of any size, and may be called from several threads.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.nn.classifier import BiRNNAttention
from viz_attn.nn.pooling import weighted_sum
from viz_attn.nn.softmax import masked_softmax

IDS = tf.TensorSpec([None], tf.int32)
ROWS = tf.TensorSpec([None, None], tf.int32)
VECTOR = tf.TensorSpec([None], tf.float32)


def compiled(function: Callable[..., Any], *signature: tf.TensorSpec) -> Callable[..., Any]:
    graph = tf.function(function, input_signature=signature, autograph=False)
    return lambda *arrays: tf.nest.map_structure(np.asarray, graph(*arrays))


class Runner:
    def __init__(self, network: BiRNNAttention, even: bool = False) -> None:
        self.network, self.even = network, even
        pooled = tf.TensorSpec([(network.hidden or [network.classifier])[0].kernel.shape[0]])
        self.attend = compiled(self._attend, IDS)
        self.decide = compiled(self._decide, pooled)
        self.slope = compiled(self._slope, pooled, VECTOR)
        self.path_gradients = compiled(self._path_gradients, IDS, VECTOR, VECTOR)
        self._batch = compiled(self._logits, IDS, ROWS)

    def logits(self, rows: IntArray) -> FloatArray:
        """(B, T) → (B, outputs). Each distinct id is projected only once."""
        distinct, picks = np.unique(rows, return_inverse=True)
        return self._batch(distinct.astype(np.int32), picks.astype(np.int32))

    def _weigh(self, projected: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        weights, values = self.network.attend(projected, present)
        if self.even:
            skips = self.network.architecture.attention_skips_padding
            weights = masked_softmax(tf.zeros_like(weights), present if skips else None)
        return weights, values

    def _logits(self, distinct: Tensor, picks: Tensor) -> Tensor:
        projected = tf.gather(self.network.project(distinct), picks)
        attended = self._weigh(projected, tf.gather(distinct, picks) != 0)
        return self.network.decide(weighted_sum(*attended))

    def _attend(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """One text's weights (T,) and values (T, width)."""
        weights, values = self._weigh(self.network.project(ids)[None], ids[None] != 0)
        return weights[0], values[0]

    def _decide(self, pooled: Tensor) -> Tensor:
        return self.network.decide(pooled[None])[0]

    def _slope(self, pooled: Tensor, direction: Tensor) -> tuple[Tensor, Tensor]:
        """∂margin/∂pooled (width,), and the part of the margin that the dense biases make."""
        biases = [layer.bias.value for layer in [*self.network.hidden, self.network.classifier]]
        margin = tf.reduce_sum(self._decide(pooled) * direction)
        slope, *by_bias = tf.gradients(margin, [pooled, *biases])
        return slope, sum(tf.reduce_sum(b * g) for b, g in zip(biases, by_bias, strict=True))

    def _path_gradients(
        self, ids: Tensor, scales: Tensor, direction: Tensor
    ) -> tuple[Tensor, Tensor]:
        """With the embeddings scaled: margins (S,), and embedding·∂margin/∂embedding (S, T)."""
        gains = scales[:, None] * tf.ones_like(ids, tf.float32)
        projected = gains[..., None, None] * self.network.project(ids)
        attended = self._weigh(projected, tf.broadcast_to(ids != 0, tf.shape(gains)))
        margins = tf.reduce_sum(self.network.decide(weighted_sum(*attended)) * direction, -1)
        return margins, tf.gradients(margins, gains)[0]
