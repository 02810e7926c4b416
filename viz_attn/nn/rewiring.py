"""One network tried under many settings, without building it anew for each."""

from dataclasses import replace
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.nn.classifier import BiRNNAttention
from viz_attn.nn.pooling import weighted_sum
from viz_attn.nn.rnn import GATE_FUNCTIONS
from viz_attn.nn.runner import compiled


class Rewired:
    """Changes the network in place, so use one of these at a time, on a network of your own."""

    def __init__(self, network: BiRNNAttention, options: dict[str, Any]) -> None:
        self.network = network
        network.architecture = replace(network.architecture, **options)
        for rnn, gate in zip(network.rnns, options["recurrent_activation"], strict=True):
            rnn.gate = GATE_FUNCTIONS[gate]
        self.pool = compiled(
            self._pool, tf.TensorSpec([None, None], tf.int32)
        )  # (B, T) → (B, width)

    def _pool(self, rows: IntArray) -> FloatArray:
        return weighted_sum(*self.network.attend(self.network.project(rows), rows != 0))

    def logits(self, pooled: FloatArray, activations: list[str]) -> FloatArray:
        for layer, name in zip(self.network.hidden, activations, strict=True):
            layer.activation = keras.activations.get(name)
        return np.asarray(self.network.decide(pooled))
