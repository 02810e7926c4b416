"""A classifier's network, stopping to show what each stage made."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tensorflow import Tensor

from viz_attn.nn.classifier import BiRNNAttention
from viz_attn.nn.pooling import weighted_sum
from viz_attn.nn.runner import compiled
from viz_attn.nn.softmax import masked_softmax


def staged(network: BiRNNAttention, even: bool) -> Callable[..., Any]:
    """Ids (1, T) → the arrays of a `Stages`."""

    def run(ids: Tensor) -> Any:
        present, made = ids != 0, [tf.cast(network.embedding(ids), network.compute_dtype)]
        for depth, rnn in enumerate(network.rnns):
            made.append(rnn.recur(rnn.project(made[-1]), network.seen(present, depth)))
        scores, values = network.pooling.score(made[-1])
        scores = tf.zeros_like(scores) if even else scores
        skips = network.architecture.attention_skips_padding
        weights = masked_softmax(scores, present if skips else None)
        found = made[0], made[1:], scores, weights, weighted_sum(weights, values)
        return tf.nest.map_structure(lambda x: x[0], found)

    return compiled(run, tf.TensorSpec([1, None], tf.int32))
