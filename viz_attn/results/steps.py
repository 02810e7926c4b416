"""One head's computation, with every number on the way."""

from dataclasses import dataclass
from functools import cached_property

from viz_attn.arrays import BoolArray, FloatArray


@dataclass(frozen=True, eq=False)
class Steps:
    labels: list[str]
    queries: FloatArray  # (tokens, key_size)
    keys: FloatArray  # (tokens, key_size)
    values: FloatArray  # (tokens, head_size)
    scale: float
    visible: BoolArray  # (queries, keys)
    weights: FloatArray  # (queries, keys); the model's own softmax

    @cached_property
    def scores(self) -> FloatArray:
        return self.queries @ self.keys.T  # (queries, keys)

    @cached_property
    def scaled(self) -> FloatArray:
        return self.scores * self.scale

    @cached_property
    def output(self) -> FloatArray:
        return self.weights @ self.values  # (queries, head_size)
