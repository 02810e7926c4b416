"""Attention pooling: the states h (B, T, D) become one vector, a weighted sum over tokens."""

from typing import Any

import keras
from keras import activations, constraints, ops, regularizers
from tensorflow import Tensor

from viz_attn.formulas import FORMULAS, Formula
from viz_attn.nn.softmax import masked_softmax

Shape = tuple[int | None, ...]


class AttentionPooling(keras.layers.Layer):
    """What the kinds share. Each has its own tensors, and `formula` is a name in `FORMULAS`."""

    def __init__(self, formula: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.formula = formula

    def score(self, h: Tensor) -> tuple[Tensor, Tensor]:
        """Scores (B, T) and the values that they weigh (B, T, width)."""
        return scored(FORMULAS[self.formula], h, self.W, self.b, getattr(self, "query", None))

    def attend(self, h: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Weights (B, T), exactly 0 where the mask is 0, and values (B, T, width)."""
        scores, values = self.score(h)
        return masked_softmax(scores, None if mask is None else ops.cast(mask, "bool")), values

    def finish(self, summed: Tensor) -> Tensor:
        return activations.get(FORMULAS[self.formula].after)(summed)

    def call(
        self, h: Tensor, mask: Tensor | None = None, return_weights: bool = False
    ) -> Tensor | tuple[Tensor, Tensor]:
        weights, values = self.attend(h, mask)
        pooled = self.finish(weighted_sum(weights, values))
        return (pooled, weights) if return_weights else pooled

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor | None = None) -> None:
        """The token axis ends here, and so does its mask."""

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"formula": self.formula}


def scored(formula: Formula, h: Tensor, W: Any, b: Any, query: Any) -> tuple[Tensor, Tensor]:
    keys = ops.matmul(activations.get(formula.before)(h), W) + b  # (B, T, size)
    scores = activations.get(formula.inside)(keys)
    if formula.projects:
        scores = ops.matmul(scores, query)
    if formula.scaled:
        scores /= query.shape[0] ** 0.5
    return scores[..., 0], keys if formula.sums_keys else h


def weighted_sum(weights: Tensor, values: Tensor) -> Tensor:
    return ops.matmul(weights[:, None, :], values)[:, 0]  # (B, width)


@keras.saving.register_keras_serializable("viz_attn")
class RaffelPooling(AttentionPooling):
    """Raffel and Ellis (2015): the score is tanh(h·W + b), and h is summed.

    The tanh keeps any two weights within a factor of e². The optional bias has one value for each
    *position*, so it fixes the length of the input.
    """

    def __init__(
        self,
        bias: bool = False,
        W_regularizer: Any = None,
        b_regularizer: Any = None,
        W_constraint: Any = None,
        b_constraint: Any = None,
        formula: str = "raffel",
        **kwargs: Any,
    ) -> None:
        super().__init__(formula, **kwargs)
        self.bias = bias
        self.W_regularizer = regularizers.get(W_regularizer)
        self.b_regularizer = regularizers.get(b_regularizer)
        self.W_constraint = constraints.get(W_constraint)
        self.b_constraint = constraints.get(b_constraint)

    def build(self, input_shape: Shape) -> None:
        _, length, width = input_shape
        if self.bias and length is None:
            raise ValueError("A bias for each position needs inputs of one fixed length.")
        self.W, self.b = self.weight("W", width, "glorot_uniform"), 0.0
        if self.bias:
            self.input_spec = keras.InputSpec(shape=(None, length, width))
            self.b = self.weight("b", length, "zeros")

    def weight(self, name: str, rows: int | None, initializer: str) -> Any:
        rules = {kind: getattr(self, f"{name}_{kind}") for kind in ("regularizer", "constraint")}
        return self.add_weight((rows, 1), initializer, name=name, **rules)

    def get_config(self) -> dict[str, Any]:
        names = ["bias", "W_regularizer", "b_regularizer", "W_constraint", "b_constraint"]
        serialize = keras.saving.serialize_keras_object
        return super().get_config() | {name: serialize(getattr(self, name)) for name in names}


class ProjectedPooling(AttentionPooling):
    """Scores h W + b, which is `size` wide (by default as wide as h), against a learned vector."""

    formula: str  # unless another is given

    def __init__(self, size: int | None = None, formula: str = "", **kwargs: Any) -> None:
        super().__init__(formula or self.formula, **kwargs)
        self.size = size

    def build(self, input_shape: Shape) -> None:
        size = self.size or input_shape[-1]
        self.W = self.add_weight((input_shape[-1], size), name="W")
        self.b = self.add_weight((size,), "zeros", name="b")
        self.query = self.add_weight((size, 1), name="query")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"size": self.size}


@keras.saving.register_keras_serializable("viz_attn")
class KeyQueryPooling(ProjectedPooling):
    """The score is key·query, where key = h W + b, and the *keys* are summed."""

    formula = "key_query"


@keras.saving.register_keras_serializable("viz_attn")
class ContextPooling(ProjectedPooling):
    """Yang et al. (2016): the score is tanh(h W + b)·query, and h is summed."""

    formula = "context"


def pooling_layer(formula: str, options: dict[str, Any]) -> AttentionPooling:
    """The layer that has this formula's tensors."""
    projected = KeyQueryPooling if FORMULAS[formula].sums_keys else ContextPooling
    return (projected if FORMULAS[formula].projects else RaffelPooling)(formula=formula, **options)
