"""Wires and trains a plain BiGRU so that its attention foretells what deleting a word would do.

Ordinarily a word that gets no attention still changes the GRU's state, and through it the answer.
Here the first number of each word vector is the word's salience s. It is added to the word's
attention score, and it opens the GRU's update gates. Both grow as exp(s): a word that attention
passes over also leaves the state as it was. Only the values of weights are set; no layer changes.
"""

from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from scripts import fitting
from viz_attn.nn import BiRNNAttention

SCALE = 8.0  # s is stored divided by this, which is near the size of a vector's other numbers
RELAY = 0.5  # keeps the two tanh that s passes through nearly linear
TEXTS, DELETIONS = 20, 6  # leave-one-out is sampled: this many of a batch, and of a text


def pin(variable: Any, *settings: tuple[Any, float]) -> None:
    """Set entries, each given as (index, value), and put them back after every training step."""
    fixed = np.full(variable.shape, np.nan, np.float32)
    for index, value in settings:
        fixed[index] = value
    variable.constraint = lambda weights: tf.where(np.isnan(fixed), weights, fixed)
    variable.assign(variable.constraint(variable))


def wire(network: BiRNNAttention) -> None:
    """Forward unit 0 forgets everything and carries s to the pooling's inner unit 0."""
    rnn, pooling, at = network.rnns[0], network.pooling, np.s_
    units = rnn.units
    relay = at[0, ..., ::units]  # its update gate, reset gate and candidate
    keep_gates, candidate = at[:, 0, :units], at[0, 0, 2 * units]
    pin(rnn.kernel, (at[:, 0], 0), (keep_gates, -SCALE), (relay, 0), (candidate, RELAY))
    pin(rnn.recurrent_kernel, (relay, 0), (at[0, 0], 0))
    pin(rnn.bias, (relay, 0), (at[0, 0], -20))
    pin(rnn.recurrent_bias, (relay, 0))
    pin(pooling.W, (at[0], 0), (at[:, 0], 0), (at[0, 0], RELAY))
    pin(pooling.b, (at[0], 0))
    pin(pooling.query, (at[0], SCALE / RELAY**2))
    pin(network.classifier.kernel, (at[0], 0))


def openness(x: Tensor, present: Tensor) -> Tensor:
    """A loss that lowers the salience of each word that the answer can do without."""
    gates = tf.where(present, tf.exp(x[..., 0] * SCALE / 2), 0)
    return tf.reduce_sum(gates) / tf.reduce_sum(tf.cast(present, gates.dtype))


def disagreement(
    network: BiRNNAttention, x: Tensor, present: Tensor, odds: Tensor, attention: Tensor
) -> Tensor:
    """A loss for each pair of tokens that attention and leave-one-out put in opposite orders."""
    x, present, odds, attention = (part[:TEXTS] for part in (x, present, odds, attention))
    length = tf.shape(x)[1]
    picks = tf.math.top_k(tf.where(present, tf.random.uniform(tf.shape(present)), -1), DELETIONS)
    stays = present[:, None] & tf.one_hot(picks.indices, length, False, True)  # (B, K, T)
    after, _ = fitting.run(network, tf.repeat(x, DELETIONS, 0), tf.reshape(stays, (-1, length)))
    change = tf.stop_gradient(tf.abs(odds[:, None] - tf.reshape(after, (-1, DELETIONS))))  # (B, K)
    scores = tf.math.log(tf.gather(attention, picks.indices, batch_dims=1) + 1e-9)
    real = picks.values >= 0
    above = (change[..., None] > change[:, None]) & real[..., None] & real[:, None]  # (B, K, K)
    costs = tf.nn.softplus(scores[:, None] - scores[..., None])
    pairs = tf.cast(above, costs.dtype)
    return tf.math.divide_no_nan(tf.reduce_sum(costs * pairs), tf.reduce_sum(pairs))
