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


class Rewired:
    """Changes the network in place and traces it so. Give it a network that nobody else uses."""

    def __init__(self, network: BiRNNAttention, options: dict[str, Any]) -> None:
        self.network = network
        network.architecture = replace(network.architecture, **options)
        for rnn, gate in zip(network.rnns, options["recurrent_activation"], strict=True):
            rnn.gate = GATE_FUNCTIONS[gate]

        def pool(rows: tf.Tensor) -> tf.Tensor:
            return weighted_sum(*network.attend(network.project(rows), rows != 0))

        rows = tf.TensorSpec([None, None], tf.int32)
        self.graph = tf.function(pool, autograph=False).get_concrete_function(rows)

    def pool(self, rows: IntArray) -> FloatArray:
        """(B, T) → (B, width)"""
        return np.asarray(self.graph(tf.constant(rows, tf.int32)))

    def logits(self, pooled: FloatArray, activations: list[str]) -> FloatArray:
        for layer, name in zip(self.network.hidden, activations, strict=True):
            layer.activation = keras.activations.get(name)
        return np.asarray(self.network.decide(pooled))
