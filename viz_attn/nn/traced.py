"""Any Keras classifier, traced once, as functions of NumPy arrays that reach inside it."""

import math
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.nn import landmarks
from viz_attn.nn.axes import Axes

TRACING = threading.RLock()
Feeds = list[tuple[Tensor, Any]]


def trace(network: Callable[[Tensor], Any], length: int | None) -> Any:
    """With any `tf.function` of the model's own laid open."""
    with TRACING:
        eagerly = tf.config.functions_run_eagerly()
        tf.config.run_functions_eagerly(True)
        try:
            return tf.compat.v1.wrap_function(network, [tf.TensorSpec([None, length], tf.int32)])
        finally:
            tf.config.run_functions_eagerly(eagerly)


class Traced:
    """`trial` are some rows of ids (B, T), on whose values the attention is found."""

    def __init__(
        self, network: Callable[[Tensor], Any], length: int | None, trial: IntArray
    ) -> None:
        self.whole, self.parts = trace(network, length), dict[Any, Any]()
        self.ids, answer = self.whole.inputs[0], self.whole.structured_outputs
        scores, self.activation = landmarks.logits_of(landmarks.answer_among(answer))
        self.embeddings = landmarks.embeddings_of(self.ids, scores)
        between = landmarks.on_the_way(self.embeddings, scores)
        axes = Axes(between, lambda wanted: self.run(wanted, trial))
        values, answers = [each for _, each in axes.seen], axes.seen[-1][1]
        self.attention = landmarks.attention_among(axes, scores, *trial.shape)
        self.weights = [each.tensor for each in self.attention]
        self.outputs = answers[0].size
        self.shapes = {each.shape for each in values}, trial.shape
        with self.whole.graph.as_default():
            self.logits = tf.reshape(tf.cast(scores, tf.float32), (-1, self.outputs))
            if not self.activation and self.outputs > 1 and landmarks.are_shares(answers, -1):
                self.logits, self.activation = tf.math.log(self.logits + 1e-37), "softmax"
            self.directions = tf.compat.v1.placeholder(tf.float32, (None, self.outputs))
        self.run([self.logits], trial)  # before a gradient makes its loops keep every step
        self.gradients: dict[str, list[Tensor]] = {}

    def run(self, wanted: Sequence[Tensor], ids: IntArray, *given: tuple[Tensor, Any]) -> list[Any]:
        """Only what `wanted` needs is computed. A `given` tensor takes the value beside it."""
        feeds = [(self.ids, ids), *given]
        key = tuple(tensor.name for tensor in wanted), tuple(tensor.name for tensor, _ in feeds)
        if key not in self.parts:
            with TRACING:
                self.parts[key] = self.whole.prune([tensor for tensor, _ in feeds], list(wanted))
        try:
            found = self.parts[key](*(tf.constant(value, tensor.dtype) for tensor, value in feeds))
        except tf.errors.InvalidArgumentError as error:
            reason = error.message.strip().splitlines()[-2:][0]
            raise InputError(
                f"The model fails on {ids.shape[1]:,} ids of up to {ids.max():,}. Check maxlen, "
                f"and that the vocabulary is its own. TensorFlow says: {reason[:200]}"
            ) from error
        return [np.asarray(tensor) for tensor in found]

    def rows(self, ids: IntArray) -> int:
        """Of the smallest table that the ids are looked up in."""
        with TRACING, self.whole.graph.as_default():
            tables = [vectors.op.inputs[0] for vectors in self.embeddings]
            shapes = [
                tf.raw_ops.VariableShape(input=t) if t.dtype == tf.resource else tf.shape(t)
                for t in tables
            ]
        return int(min(shape[0] for shape in self.run(shapes, ids)))

    def largest(self, width: int) -> int:
        """About how many numbers the largest tensor holds, for one text of this width."""
        shapes, (texts, tried) = self.shapes
        sizes = (math.prod(width if n == tried else n for n in shape) for shape in shapes)
        return max(1, max(sizes) // texts)

    def slopes(self, tensors: list[Tensor]) -> list[Tensor]:
        """∂margin/∂tensor, for the margins along `directions`."""
        with TRACING, self.whole.graph.as_default():
            if (name := tensors[0].name) not in self.gradients:
                found = tf.gradients(
                    self.logits, tensors, self.directions, unconnected_gradients="zero"
                )
                self.gradients[name] = list(map(tf.convert_to_tensor, found))
        return self.gradients[name]

    def laid_out(self, values: Sequence[FloatArray]) -> list[FloatArray]:
        """For each attention layer, (texts, heads, queries, keys)."""
        return [layer.laid_out(each) for layer, each in zip(self.attention, values, strict=True)]

    def attend(
        self, ids: IntArray, directions: FloatArray, given: Feeds
    ) -> tuple[FloatArray, list[FloatArray], list[FloatArray]]:
        """The logits, each layer's weights, and the margin's slope in those."""
        wanted, count = [self.logits, *self.weights, *self.slopes(self.weights)], len(self.weights)
        logits, *found = self.run(wanted, ids, (self.directions, directions), *given)
        layers = zip(self.attention, found[:count], found[count:], strict=True)
        slopes = [layer.laid_out_slopes(weights, by) for layer, weights, by in layers]
        return logits, self.laid_out(found[:count]), slopes

    def path_gradients(
        self, ids: IntArray, scales: FloatArray, directions: FloatArray, given: Feeds
    ) -> tuple[FloatArray, FloatArray]:
        """Each row has its embeddings scaled: logits (S, outputs), and x·∂margin/∂x (S, T)."""
        vectors = self.run(self.embeddings, ids[:1])
        gains = np.maximum(scales, 1e-6)[:, None, None]  # a model may divide by a vector's length
        scaled = [(t, x * gains) for t, x in zip(self.embeddings, vectors, strict=True)]
        wanted = [self.logits, *self.slopes(self.embeddings)]
        logits, *slopes = self.run(wanted, ids, (self.directions, directions), *scaled, *given)
        return logits, np.sum([(x * by).sum(-1) for x, by in zip(vectors, slopes, strict=True)], 0)

    def visible(self, ids: IntArray) -> list[Any]:
        """What no mask hides, in each layer's own shape. With no words, no score underflows."""
        blank = [(t, np.zeros((*ids.shape, t.shape[-1]))) for t in self.embeddings]
        return [weights != 0 for weights in self.run(self.weights, ids, *blank)]

    def evenly(self, ids: IntArray) -> Feeds:
        """A mean in place of every layer's weights."""
        return [
            (layer.tensor, seen / np.maximum(seen.sum(layer.keys, keepdims=True), 1))
            for layer, seen in zip(self.attention, self.visible(ids), strict=True)
        ]
