"""One BiRNN tried under many settings, without building it anew for each."""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from viz_attn.architecture import Architecture
from viz_attn.arrays import FloatArray, IntArray
from viz_attn.nn.classifier import BiRNNAttention
from viz_attn.nn.forward import traced
from viz_attn.nn.pooling import weighted_sum


class AdjustableNetwork:
    """Changes the network in place. Give it one that nobody else uses."""

    def __init__(self, network: BiRNNAttention) -> None:
        self.network = network
        self.graphs: dict[str, Callable[..., tf.Tensor]] = {}  # by the cells' functions

    def states(self, rows: IntArray, a: Architecture) -> tf.Tensor:
        """(B, T) → (B, T, width)"""
        functions = a.each("recurrent_activation"), a.each("cell_activation")
        if (key := repr(functions)) not in self.graphs:
            for rnn, *pair in zip(self.network.rnns, *functions, strict=True):
                rnn.recurrent_activation, rnn.activation = pair
            signature = tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None], bool)
            self.graphs[key] = traced(lambda *inputs: self._recur(*inputs), *signature)
        skips = tf.constant(a.each("rnn_skips_padding"))
        return self.graphs[key](tf.constant(rows, tf.int32), skips)

    def _recur(self, rows: tf.Tensor, skips: tf.Tensor) -> tf.Tensor:
        h = tf.cast(self.network.embedding(rows), tf.float32)
        for depth, rnn in enumerate(self.network.rnns):
            h = rnn.call(h, (rows != 0) | ~skips[depth])
        return h

    def pool(self, h: tf.Tensor, rows: IntArray, formula: str, skips: bool) -> FloatArray:
        """(B, T, width) → (B, width)"""
        pooling = self.network.pooling
        pooling.formula = formula
        scores, values = pooling.score(h)
        visible = (rows != 0) | (not skips)
        weights = tf.nn.softmax(tf.where(visible, scores, tf.float32.min)) * visible
        return np.asarray(pooling.finish(weighted_sum(weights, values)))

    def logits(self, pooled: FloatArray, activations: list[str]) -> FloatArray:
        for layer, name in zip(self.network.hidden, activations, strict=True):
            pooled = keras.activations.get(name)(pooled @ layer.kernel.value + layer.bias.value)
        last = self.network.classifier
        return np.asarray(pooled @ last.kernel.value + last.bias.value)
