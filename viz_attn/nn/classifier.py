"""The classifier: embedding → bidirectional RNN → attention pooling → dense layers."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import keras
from keras import layers, ops
from tensorflow import Tensor

from viz_attn.errors import InputError
from viz_attn.formulas import FORMULAS
from viz_attn.nn.pooling import pooling_layer, weighted_sum
from viz_attn.nn.rnn import GATE_FUNCTIONS, GATES, BiRNN


@dataclass(frozen=True)
class Architecture:
    """Every option of the classifier. One that may be a list takes a value for each layer."""

    vocab_size: int = 5000
    embedding_dim: int = 100
    embedding_dtype: str = "float32"  # as stored: float16 halves a file, and is for frozen vectors
    units: int | Sequence[int] = 128  # in each direction
    cell: str | Sequence[str] = "gru"
    recurrent_activation: str | Sequence[str] = "sigmoid"
    cell_activation: str | Sequence[str] = "tanh"
    pooling: str = "context"
    pooling_options: dict[str, Any] | None = None  # the pooling layer's own arguments
    dense_size: Sequence[int] = ()
    dense_activation: str | Sequence[str] = "relu"
    classes: int = 2  # outputs: a single sigmoid stands for two classes
    last_activation: str = "softmax"
    maxlen: int | None = None
    rnn_skips_padding: bool | Sequence[bool] = True
    attention_skips_padding: bool = True
    dropout: float = 0.0

    def __post_init__(self) -> None:
        choices: dict[str, Collection[str]] = {
            "cell": GATES,
            "recurrent_activation": GATE_FUNCTIONS,
            "pooling": FORMULAS,
            "last_activation": ("softmax", "sigmoid"),
        }
        for name, allowed in choices.items():
            for value in per_layer(getattr(self, name), 1):
                if value not in allowed:
                    raise InputError(f"{name} must be one of {', '.join(allowed)}, not {value!r}.")
        if self.classes == 1 and self.last_activation == "softmax":
            raise InputError("A softmax over one output is always 1. Use a sigmoid.")
        if self.sees_padding and self.maxlen is None:
            raise InputError("This model's result depends on its padding, so it needs a maxlen.")

    @property
    def sees_padding(self) -> bool:
        """Whether a text must be padded to exactly `maxlen` to get the right result."""
        return self.position_bias or self.rnn_reads_padding or not self.attention_skips_padding

    @property
    def rnn_reads_padding(self) -> bool:
        return not all(per_layer(self.rnn_skips_padding, 1))

    @property
    def position_bias(self) -> bool:
        return bool((self.pooling_options or {}).get("bias"))


def per_layer(value: Any, count: int) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value] * count


@keras.saving.register_keras_serializable("viz_attn")
class BiRNNAttention(keras.Model):
    """Ids (B, T), with 0 as padding → probabilities (B, classes).

    Takes the fields of `Architecture` as arguments. `metadata` is any text to save with the model.
    """

    def __init__(
        self, metadata: str = "", embedding_initializer: Any = "uniform", **kwargs: Any
    ) -> None:
        options = {f.name: kwargs.pop(f.name) for f in fields(Architecture) if f.name in kwargs}
        super().__init__(**kwargs)
        self.metadata = metadata
        self.architecture = a = Architecture(**options)
        units = per_layer(a.units, 1)
        cells = [
            per_layer(x, len(units)) for x in (a.cell, a.recurrent_activation, a.cell_activation)
        ]
        activations = per_layer(a.dense_activation, len(a.dense_size))

        self.embedding = layers.Embedding(
            a.vocab_size, a.embedding_dim, embedding_initializer, dtype=a.embedding_dtype
        )
        self.rnns = [BiRNN(*layer) for layer in zip(units, *cells, strict=True)]
        self.pooling = pooling_layer(a.pooling, a.pooling_options or {})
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
        skips = per_layer(self.architecture.rnn_skips_padding, len(self.rnns))[depth]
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
