"""A multi-head layer as a model of its own, so that it can be saved and opened again."""

from collections.abc import Sequence
from typing import Any

import keras
from tensorflow import Tensor

from viz_attn.nn.attention import MultiHeadAttention


@keras.saving.register_keras_serializable("viz_attn")
class LoneAttention(keras.Model):
    """x (B, T, D) → (B, T, out). `options` are the layer's; `widths` are those of q, k and v."""

    def __init__(
        self,
        widths: Sequence[int],
        options: dict[str, Any],
        format: int,
        causal: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.attention = MultiHeadAttention(**options)
        self.attention.build(*[(None, None, width) for width in widths])
        given = {"widths": list(widths), "options": options, "format": format, "causal": causal}
        self.arguments = lambda: given  # as an attribute, Keras would wrap it
        self.causal = causal
        self.built = True

    def call(self, x: Tensor, keys: Tensor | None = None, values: Tensor | None = None) -> Tensor:
        keys = x if keys is None else keys
        a_mask = "history_only" if self.causal else None
        return self.attention(x, keys, keys if values is None else values, a_mask=a_mask)

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name} | self.arguments()
