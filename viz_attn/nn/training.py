"""Gradient descent on a classifier's network, from embedded texts onward.

The word vectors are learned outside Keras, whose optimisers rewrite the whole table at each step.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from viz_attn.arrays import BoolArray, FloatArray
from viz_attn.errors import InputError
from viz_attn.nn.classifier import BiRNNAttention
from viz_attn.nn.pooling import weighted_sum
from viz_attn.nn.runner import compiled

RANDOM_AT_FIRST = ("kernel", "recurrent_kernel", "W", "query")


class Learner:
    """`network` is the model so far: a running mean of the weights that descent has visited."""

    def __init__(
        self, architecture: dict[str, Any], rate: float, pushed: bool, random: np.random.Generator
    ) -> None:
        try:
            self.network = BiRNNAttention(embedding_initializer="zeros", **architecture)
        except InputError:
            raise
        except (TypeError, ValueError) as error:  # from an argument of the pooling
            raise InputError(f"These options don't make a model: {error}") from error
        wordless: dict[str, Any] = architecture | {"vocab_size": 1}
        self.scout = BiRNNAttention(**wordless)  # the weights that descent moves
        self.pushed, self.random, self.steps = pushed, random, 0
        self.weights = self.scout.weights[1:]
        for weight, mean in zip(self.weights, self.network.weights[1:], strict=True):
            if weight.name in RANDOM_AT_FIRST:  # Keras's own seed is shared by the whole process
                weight.assign(keras.initializers.GlorotUniform(self.seed())(weight.shape))
            mean.assign(weight)
        self.optimizer = keras.optimizers.Adam(rate, global_clipnorm=1.0)
        self.optimizer.build(self.weights)
        self._step = compiled(
            self._descend,
            tf.TensorSpec([None, None, architecture["embedding_dim"]]),
            tf.TensorSpec([None, None], tf.bool),
            tf.TensorSpec([None, architecture["classes"]]),
            tf.TensorSpec([None]),
            tf.TensorSpec([]),
            tf.TensorSpec([], tf.int32),
            tf.TensorSpec([]),
        )

    def seed(self) -> int:
        return int(self.random.integers(2**31))

    def step(
        self,
        x: FloatArray,
        present: BoolArray,
        targets: FloatArray,
        importance: FloatArray,
        push: float,
    ) -> tuple[FloatArray, FloatArray]:
        """Learn from embeddings (B, T, D). Gives the logits before that, and ∂loss/∂x."""
        self.steps += 1
        share = 8 / (7 + self.steps)  # the mean reaches back over about an eighth of all steps
        return self._step(x, present, targets, importance, push, self.seed(), share)

    def _descend(
        self,
        x: Tensor,
        present: Tensor,
        targets: Tensor,
        importance: Tensor,
        push: Tensor,
        seed: Tensor,
        share: Tensor,
    ) -> tuple[Tensor, Tensor]:
        scout, architecture = self.scout, self.scout.architecture
        cross_entropy = {
            "softmax": keras.losses.categorical_crossentropy,
            "sigmoid": keras.losses.binary_crossentropy,
        }[architecture.last_activation]

        def dropped(values: Tensor, place: int) -> Tensor:
            key = tf.stack([seed, place])
            return tf.nn.experimental.stateless_dropout(values, architecture.dropout, key)

        def run(x: Tensor) -> tuple[Tensor, Tensor]:
            pooled = weighted_sum(*scout.attend(scout.rnns[0].project(x), present))
            logits = scout.decide(dropped(pooled, 1))
            losses = cross_entropy(targets, logits, from_logits=True)
            return logits, tf.reduce_mean(importance * losses) + sum(scout.losses)

        seen = dropped(x, 0)
        logits, loss = run(seen)
        if self.pushed:  # adversarial training (Miyato et al. 2017): the worst x within `push`
            [worse] = tf.gradients(loss, seen)
            step = push * tf.math.l2_normalize(worse, [1, 2], 1e-30)
            _, loss = run(seen + tf.stop_gradient(step))
        by_x, *gradients = tf.gradients(loss, [x, *(weight.value for weight in self.weights)])
        self.optimizer.apply(gradients)
        for weight, mean in zip(self.weights, self.network.weights[1:], strict=True):
            mean.assign_add(share * (weight - mean))
        return logits, by_x
