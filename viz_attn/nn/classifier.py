"""The classifier: embedding → bidirectional RNN → attention pooling → dense layers."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import keras
from keras import layers, ops
from tensorflow import Tensor

from viz_attn.architecture import CELL, RULES, Architecture
from viz_attn.nn.pooling import pooling_layer, weighted_sum
from viz_attn.nn.rnn import BiRNN


@keras.saving.register_keras_serializable("viz_attn")
class BiRNNAttention(keras.Model):
    """Ids (B, T), with 0 as padding → probabilities (B, classes).

    Takes the fields of `Architecture` as arguments. `metadata` is any text to save with the model.
    """

    def __init__(
        self, metadata: str = "", embedding_initializer: Any = "uniform", **kwargs: Any
    ) -> None:
        options = {name: kwargs.pop(name) for name in RULES if name in kwargs}
        super().__init__(**kwargs)
        self.metadata = metadata
        self.architecture = a = Architecture(**options)
        self.embedding = layers.Embedding(
            a.vocab_size, a.embedding_dim, embedding_initializer, dtype=a.embedding_dtype
        )
        self.rnns = [BiRNN(*layer) for layer in zip(*map(a.each, CELL), strict=True)]
        self.pooling = pooling_layer(a.pooling, a.pooling_options or {})
        activations = a.each("dense_activation")
        self.hidden = [layers.Dense(*d) for d in zip(a.dense_size, activations, strict=True)]
        self.classifier = layers.Dense(a.classes)
        self.dropout = layers.Dropout(a.dropout)

        self.embedding.build()
        x = keras.KerasTensor((None, a.maxlen if a.sees_padding else None, a.embedding_dim))
        stack: list[Any] = [*self.rnns, self.pooling, *self.hidden, self.classifier]
        for layer in stack:
            x = layer(x)
        self.built = True

    def call(self, ids: Tensor, training: bool = False) -> Tensor:
        logits, _ = self.trace(ids, training)
        return keras.activations.get(self.architecture.last_activation)(logits)

    def trace(self, ids: Tensor, training: bool = False) -> tuple[Tensor, Tensor]:
        """Logits (B, classes), and the attention weights behind them (B, T)."""
        weights, values = self.attend(self.project(ids, training), ops.not_equal(ids, 0))
        return self.decide(weighted_sum(weights, values), training), weights

    def project(self, ids: Tensor, training: bool = False) -> Tensor:
        """All that happens to a token before it meets its neighbours. Linear in its embedding."""
        x = ops.cast(self.embedding(ids), self.compute_dtype)
        return self.rnns[0].project(self.dropout(x, training=training))

    def attend(self, projected: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """Weights (B, T) and the values that they weigh (B, T, width)."""
        return self.attend_states(self.rnns[0].recur(projected, self.seen(present, 0)), present)

    def attend_states(self, h: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """The same, from the first recurrent layer's output."""
        for depth, rnn in enumerate(self.rnns[1:], 1):
            h = rnn.recur(rnn.project(h), self.seen(present, depth))
        skips = self.architecture.attention_skips_padding
        return self.pooling.attend(h, present if skips else None)

    def seen(self, present: Tensor, depth: int) -> Tensor:
        """Which tokens the recurrent layer at this depth reads: (B, T)."""
        skips = self.architecture.each("rnn_skips_padding")[depth]
        return present if skips else ops.ones_like(present)

    def decide(self, pooled: Tensor, training: bool = False) -> Tensor:
        x = self.dropout(self.pooling.finish(pooled), training=training)
        for layer in self.hidden:
            x = layer(x)
        return self.classifier(x)  # logits (B, classes)

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return input_shape[0], self.architecture.classes

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "metadata": self.metadata} | asdict(self.architecture)


def load_trusted(path: Path) -> Any:
    """A model that ships with viz-attn. Keras may run code from a file: never pass it a user's."""
    return keras.saving.load_model(path, compile=False)
