"""A transformer's network as functions of NumPy arrays, each stopping as early as it can.

All blocks are alike, so one is traced, once, for texts of any length, and the others lend it
their parameters. That makes the first picture of a 30-layer model as quick as the later ones.
"""

import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import reduce
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from viz_attn.arrays import BoolArray, FloatArray, IntArray
from viz_attn.blueprint import Blueprint
from viz_attn.errors import InputError
from viz_attn.nn.transformer import TransformerNetwork
from viz_attn.runs import HeadVectors, Inputs

# Long texts take turns: one uses every core, and several at once only multiply the memory.
LONG_TOKENS, LONG_TURN = 256, threading.Lock()


def in_turn(tokens: int) -> AbstractContextManager[Any]:
    return LONG_TURN if tokens > LONG_TOKENS else nullcontext()


def part(network: TransformerNetwork, path: str) -> keras.Layer:
    """The layer at a path such as blocks.0.attention.q_dense."""
    steps = path.split(".")
    return reduce(lambda at, s: at[int(s)] if s.isdigit() else getattr(at, s), steps, network)


def filled(blueprint: Blueprint, parts: Iterable[tuple[str, list[FloatArray]]]) -> "Forward":
    network = TransformerNetwork(blueprint)
    for path, arrays in parts:
        for variable, array in zip(part(network, path).weights, arrays, strict=True):
            if array.shape != tuple(variable.shape):
                raise InputError(
                    f"The weights of {path} have shape {array.shape}, but config.json describes "
                    f"{tuple(variable.shape)}. Use the config that was saved with these weights."
                )
            variable.assign(array)
    return Forward(network)


class Forward:
    def __init__(self, network: TransformerNetwork) -> None:
        self.network, self.block, b = network, network.blocks[0], network.blueprint
        self.parameters = [[tf.identity(w) for w in block.weights] for block in network.blocks]
        self.megabytes, self.block_parameters = b.megabytes, b.block_parameters
        self.labels = network.classifier and network.classifier.get_weights()  # kernel and bias
        whole, flags = tf.TensorSpec([None], tf.int32), tf.TensorSpec([None], tf.bool)
        x = tf.TensorSpec([1, None, b.width])
        vectors = tf.TensorSpec([1, b.heads, None, b.head_size])
        weights = tf.TensorSpec([1, b.heads, None, None])
        visible = tf.TensorSpec([None, None], tf.bool)

        self._embed = traced(lambda ids, *rest: network.embed(ids[None], *rest), *[whole] * 3)
        self._look = self.for_any_block(self._look_around, x, whole, visible)
        self._advance = self.for_any_block(
            self.block.advance, x, weights, vectors, tf.TensorSpec([1, None], tf.bool), flags
        )

    def weights(self, fed: Inputs) -> tuple[FloatArray, BoolArray]:
        """Nothing after the last softmax is computed."""
        found = np.empty((*fed.head_mask.shape, *fed.visible.shape), np.float32)
        last = len(found) - 1
        found[last] = np.asarray(self._look_from(fed, last, self._stream(fed, last, found))[0])[0]
        return found, fed.visible

    def vectors(self, fed: Inputs, layer: int, head: int) -> HeadVectors:
        _, *vectors = self._look_from(fed, layer, self._stream(fed, layer))
        queries, keys, values = (np.asarray(v)[0, head] for v in vectors)
        return HeadVectors(queries, keys, values, self.block.attention.scale)

    def output(self, fed: Inputs, layer: int) -> FloatArray:
        weights, _, _, values = self._look_from(fed, layer, self._stream(fed, layer))
        attention = self.network.blocks[layer].attention
        return attention.mix(weights, values, fed.q_mask[None], fed.head_mask[layer]).numpy()[0]

    def features(self, fed: Inputs, position: int | slice) -> FloatArray:
        return self.network.features(self._stream(fed, len(self.parameters))[:, position]).numpy()

    def rows(self, path: str, numbers: IntArray) -> FloatArray:
        return tf.gather(part(self.network, path).embeddings, numbers).numpy()

    def arrays(self, path: str) -> list[FloatArray]:
        return part(self.network, path).get_weights()

    def logits(self, features: FloatArray) -> FloatArray:
        """(texts, width) → (texts, labels or words)"""
        if self.labels is None:
            return self.network.word_scores(features).numpy()
        return features @ self.labels[0] + self.labels[1]

    def toward(self, direction: FloatArray) -> FloatArray:
        """The gradient of logits · direction for the features, in which it is linear."""
        if self.labels is not None:
            return direction @ self.labels[0].T
        words = np.flatnonzero(direction)
        return direction[words] @ self.rows(self.network.blueprint.next_word or "words", words)

    def _stream(self, fed: Inputs, layers: int, found: FloatArray | None = None) -> Tensor:
        """x after so many blocks, whose weights go into `found`."""
        x = self._embed(fed.ids, fed.positions, fed.segments)
        with in_turn(len(fed.ids)):
            for layer, parameters in enumerate(self.parameters[:layers]):
                weights, _, _, values = self._look_from(fed, layer, x)
                if found is not None:
                    found[layer] = np.asarray(weights)[0]
                masks = fed.q_mask[None], fed.head_mask[layer]
                x = self._advance(parameters, x, weights, values, *masks)
        return x

    def _look_from(self, fed: Inputs, layer: int, x: Tensor) -> tuple[Tensor, ...]:
        return self._look(self.parameters[layer], x, fed.positions, fed.visible)

    def _look_around(self, x: Tensor, positions: Tensor, visible: Tensor) -> tuple[Tensor, ...]:
        queries, keys, values = self.block.vectors(x, positions)
        return self.block.attention.weigh(queries, keys, a_mask=visible), queries, keys, values

    def for_any_block(self, method: Callable[..., Any], *signature: Any) -> Callable[..., Any]:
        """A method of the first block, taking some block's parameters as its first argument."""

        def borrowing(parameters: list[Tensor], *inputs: Tensor) -> Any:
            fixed = map(tf.stop_gradient, parameters)
            with keras.StatelessScope(list(zip(self.block.weights, fixed, strict=True))):
                return method(*inputs)

        return traced(borrowing, [tf.TensorSpec(w.shape) for w in self.block.weights], *signature)


def traced(function: Callable[..., Any], *signature: Any) -> Callable[..., Any]:
    return tf.function(function, autograph=False).get_concrete_function(*signature)
