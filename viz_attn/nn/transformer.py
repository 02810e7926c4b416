"""The one transformer. A `Blueprint` makes it GPT-2, BERT or Llama."""

from functools import partial
from typing import Any

import keras
import tensorflow as tf
from keras import layers, ops
from tensorflow import Tensor

from viz_attn.blueprint import Blueprint
from viz_attn.nn.attention import MultiHeadAttention

ACTIVATIONS = {
    "gelu": partial(ops.gelu, approximate=False),
    "gelu_tanh": partial(ops.gelu, approximate=True),
    "relu": ops.relu,
    "silu": ops.silu,
    "tanh": ops.tanh,
}


def norm(b: Blueprint) -> layers.Layer:
    kind = layers.RMSNormalization if b.rms_norm else layers.LayerNormalization
    layer = kind(epsilon=b.epsilon)
    layer.build((None, None, b.width))
    layer.axis = [-1]  # building fixed it at 2, but packed texts have no batch axis
    return layer


def dense(inputs: int, units: int, initializer: Any) -> layers.Dense:
    layer = layers.Dense(units, kernel_initializer=initializer)
    layer.build((None, None, inputs))
    return layer


def table(rows: int, width: int, initializer: Any) -> layers.Embedding:
    layer = layers.Embedding(rows, width, initializer)
    layer.build()
    return layer


class TransformerBlock(layers.Layer):
    """Attention, then an MLP, each added to the stream x (B, T, width).

    It runs in two halves, since whoever wants only the weights needs only the first.
    """

    def __init__(self, b: Blueprint, initializer: Any) -> None:
        super().__init__()
        self.norm_first, self.activation = b.norm_first, ACTIVATIONS[b.activation]
        self.attention_norm = norm(b)
        self.attention = MultiHeadAttention(
            b.heads,
            b.head_size,
            out_dim=b.width,
            scaled=b.scaled,
            key_heads=b.key_heads,
            rotary=b.rotary,
            kernel_initializer=initializer,
        )
        self.attention.build(*[(None, None, b.width)] * 3)
        self.mlp_norm = norm(b)
        self.gate = dense(b.width, b.mlp_size, initializer) if b.gated else None
        self.up = dense(b.width, b.mlp_size, initializer)
        self.down = dense(b.mlp_size, b.width, initializer)
        self.built = True

    def vectors(self, x: Tensor, positions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Queries, keys and values, each (B, heads, T, head_size)."""
        h = self.attention_norm(x) if self.norm_first else x
        attention = self.attention
        return attention.queries(h, positions), attention.keys(h, positions), attention.values(h)

    def advance(
        self,
        x: Tensor,
        weights: Tensor,
        values: Tensor,
        q_mask: Tensor | None = None,
        head_mask: Tensor | None = None,
    ) -> Tensor:
        return self.finish(x, self.attention.mix(weights, values, q_mask, head_mask))

    def finish(self, x: Tensor, attended: Tensor) -> Tensor:
        x = x + attended
        if self.norm_first:
            return x + self.mlp(self.mlp_norm(x))
        x = self.attention_norm(x)
        return self.mlp_norm(x + self.mlp(x))

    def mlp(self, x: Tensor) -> Tensor:
        if self.gate is None:
            return self.down(self.activation(self.up(x)))
        return self.down(self.activation(self.gate(x)) * self.up(x))


class TransformerNetwork(keras.Model):
    """Unpadded texts' ids (B, T) → the stream after the last block (B, T, width)."""

    def __init__(self, blueprint: Blueprint, initializer: Any = "zeros") -> None:
        super().__init__()
        self.blueprint = b = blueprint
        self.words = table(b.vocab_size, b.width, initializer)
        rows = b.first_position + b.positions
        self.positions = None if b.rotary else table(rows, b.width, initializer)
        self.segments = table(b.segments, b.width, initializer) if b.segments else None
        self.blocks = [TransformerBlock(b, initializer) for _ in range(b.layers)]
        self.outer_norm = norm(b)
        if b.next_word == "unembedding":
            self.unembedding = table(b.vocab_size, b.width, initializer)
        self.pooler = dense(b.width, b.width, initializer) if b.pooler else None
        self.classifier = dense(b.width, len(b.labels), initializer) if b.labels else None
        self.head_norm = norm(b) if b.fills_masks else None
        self.word_bias = table(b.vocab_size, 1, initializer) if b.fills_masks else None
        self.built = True

    def call(self, ids: Tensor) -> Tensor:
        positions = ops.arange(ops.shape(ids)[1]) + self.blueprint.first_position
        a_mask = "history_only" if self.blueprint.causal else None
        x = self.embed(ids, positions, ops.zeros_like(ids))
        for block in self.blocks:
            queries, keys, values = block.vectors(x, positions)
            x = block.advance(x, block.attention.weigh(queries, keys, a_mask=a_mask), values)
        return x

    def embed(
        self, ids: Tensor, positions: Tensor, segments: Tensor, scales: Tensor = 1.0
    ) -> Tensor:
        x = self.words(ids) * scales
        if self.positions is not None:
            x += self.positions(positions)
        if self.segments is not None:
            x += self.segments(segments)
        return x if self.blueprint.norm_first else self.outer_norm(x)

    def features(self, x: Tensor) -> Tensor:
        """The last stream (..., width) → what the task head's last layer multiplies."""
        x = self.outer_norm(x) if self.blueprint.norm_first else x
        if self.pooler is not None:
            x = ACTIVATIONS[self.blueprint.pooler or ""](self.pooler(x))
        return x if self.head_norm is None else self.head_norm(x)

    def logits(self, x: Tensor) -> Tensor:
        """The last stream (..., width) → a score for each word (..., vocab_size)."""
        return self.word_scores(self.features(x))

    def word_scores(self, features: Tensor) -> Tensor:
        words = getattr(self, self.blueprint.next_word or "words").embeddings
        scores = tf.matmul(features, words, transpose_b=True)
        return scores if self.word_bias is None else scores + self.word_bias.embeddings[:, 0]
