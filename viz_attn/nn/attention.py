"""Multi-head attention, in the form that bert4keras made common."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import keras
from keras import initializers, layers, ops
from keras.backend import result_type
from tensorflow import Tensor

from viz_attn.nn.pooling import Shape
from viz_attn.nn.softmax import masked_softmax


@keras.saving.register_keras_serializable("viz_attn")
class MultiHeadAttention(layers.Layer):
    """q (B, Tq, ·), k and v (B, Tk, ·) → output (B, Tq, out_dim), and weights (B, heads, Tq, Tk).

    Queries and keys are `key_size` wide in each head, and values `head_size`. With `key_heads`,
    neighbouring heads share that many keys and values. `rotary` gives the angle, per position, by
    which each pair of dimensions (i, i + key_size / 2) of a query or key is turned. `activations`
    are those of the four projections: queries, keys, values and output.

    In a mask, 0 hides. Keras's own masks, as from `Embedding(mask_zero=True)`, fill the first two.
    - `q_mask` (B, Tq) sets the output rows of padded queries to zero.
    - `v_mask` (B, Tk) hides padded keys from every query.
    - `a_mask` is "history_only" (query i sees keys ≤ i), or a matrix (Tq, Tk) or (B, Tq, Tk).
    - `head_mask` (heads,) switches heads off: they add nothing to the output.
    """

    def __init__(
        self,
        heads: int,
        head_size: int,
        key_size: int | None = None,
        out_dim: int | None = None,
        use_bias: bool = True,
        scaled: bool = True,
        key_heads: int | None = None,
        rotary: Sequence[float] = (),
        kernel_initializer: Any = "glorot_uniform",
        activations: Sequence[str] = ("linear",) * 4,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True  # the output keeps the queries' mask
        self.heads, self.head_size = heads, head_size
        self.key_size = key_size or head_size
        self.out_dim = out_dim or heads * head_size
        self.key_heads = key_heads or heads
        self.use_bias, self.scaled, self.rotary = use_bias, scaled, tuple(rotary)
        self.activations = tuple(activations)
        self.kernel_initializer = initializers.serialize(initializers.get(kernel_initializer))
        if heads % self.key_heads:
            raise ValueError(f"{heads} heads can't share {key_heads} key heads equally.")
        if rotary and 2 * len(rotary) != self.key_size:
            raise ValueError(f"rotary needs an angle for each pair of {self.key_size} dimensions.")

        shared = {"kernel_initializer": self.kernel_initializer, "dtype": self.dtype_policy}
        dense, (q, k, v, o) = partial(layers.Dense, use_bias=use_bias, **shared), activations
        self.q_dense = dense(heads * self.key_size, q, name="q_dense")
        self.k_dense = dense(self.key_heads * self.key_size, k, name="k_dense")
        self.v_dense = dense(self.key_heads * head_size, v, name="v_dense")
        self.o_dense = dense(self.out_dim, o, name="o_dense")

    def build(self, q_shape: Shape, k_shape: Shape, v_shape: Shape) -> None:
        self.q_dense.build(q_shape)
        self.k_dense.build(k_shape)
        self.v_dense.build(v_shape)
        self.o_dense.build((None, None, self.heads * self.head_size))

    def call(
        self,
        q: Tensor,
        k: Tensor,
        v: Tensor,
        q_mask: Tensor | None = None,
        v_mask: Tensor | None = None,
        a_mask: Tensor | str | None = None,
        head_mask: Tensor | None = None,
        positions: Tensor | None = None,
        return_weights: bool = False,
    ) -> Tensor | tuple[Tensor, Tensor]:
        weights = self.weigh(self.queries(q, positions), self.keys(k, positions), v_mask, a_mask)
        output = self.mix(weights, self.values(v), q_mask, head_mask)
        return (output, weights) if return_weights else output

    @property
    def scale(self) -> float:
        return 1 / math.sqrt(self.key_size) if self.scaled else 1.0

    def queries(self, q: Tensor, positions: Tensor | None = None) -> Tensor:
        """(B, heads, Tq, key_size). `positions` (T,) matter only to `rotary`."""
        return self.turn(split(self.q_dense(q), self.heads), positions)

    def keys(self, k: Tensor, positions: Tensor | None = None) -> Tensor:
        """(B, heads, Tk, key_size)"""
        return self.share(self.turn(split(self.k_dense(k), self.key_heads), positions))

    def values(self, v: Tensor) -> Tensor:
        """(B, heads, Tk, head_size)"""
        return self.share(split(self.v_dense(v), self.key_heads))

    def weigh(
        self,
        queries: Tensor,
        keys: Tensor,
        v_mask: Tensor | None = None,
        a_mask: Tensor | str | None = None,
    ) -> Tensor:
        """(B, heads, Tq, Tk). A row sums to 1, or is all 0 if its query sees nothing."""
        wide = result_type(self.compute_dtype, "float32")  # q·k soon overflows float16
        queries, keys = ops.cast(queries, wide), ops.cast(keys, wide)
        scores = ops.matmul(queries * self.scale, ops.swapaxes(keys, 2, 3))
        visible = visible_keys(ops.shape(queries)[2], ops.shape(keys)[2], v_mask, a_mask)
        return ops.cast(masked_softmax(scores, visible), self.compute_dtype)

    def mix(
        self,
        weights: Tensor,
        values: Tensor,
        q_mask: Tensor | None = None,
        head_mask: Tensor | None = None,
    ) -> Tensor:
        """(B, Tq, out_dim)"""
        mixed = ops.matmul(weights, values)  # (B, heads, Tq, head_size)
        if head_mask is not None:
            mixed *= ops.cast(head_mask, mixed.dtype)[:, None, None]
        batch, _, length, _ = ops.shape(mixed)
        shape = batch, length, self.heads * self.head_size
        output = self.o_dense(ops.reshape(ops.swapaxes(mixed, 1, 2), shape))
        return output if q_mask is None else ops.where(as_bool(q_mask)[..., None], output, 0)

    def turn(self, x: Tensor, positions: Tensor | None = None) -> Tensor:
        if not self.rotary:
            return x
        positions = ops.arange(ops.shape(x)[2]) if positions is None else positions
        angles = ops.cast(positions, "float32")[:, None] * ops.array(self.rotary, "float32")
        cos, sin = ops.cast(ops.cos(angles), x.dtype), ops.cast(ops.sin(angles), x.dtype)
        a, b = ops.split(x, 2, axis=-1)
        return ops.concatenate([a * cos - b * sin, b * cos + a * sin], axis=-1)

    def share(self, x: Tensor) -> Tensor:
        group = self.heads // self.key_heads
        return x if group == 1 else ops.take(x, [h // group for h in range(self.heads)], axis=1)

    def get_config(self) -> dict[str, Any]:
        names = ["heads", "head_size", "key_size", "out_dim", "use_bias", "scaled", "key_heads"]
        names += ["rotary", "kernel_initializer", "activations"]
        return super().get_config() | {name: getattr(self, name) for name in names}


def split(x: Tensor, heads: int) -> Tensor:
    """(B, T, heads × size) → (B, heads, T, size)"""
    batch, length, width = ops.shape(x)
    return ops.swapaxes(ops.reshape(x, (batch, length, heads, width // heads)), 1, 2)


def visible_keys(
    queries: int, keys: int, v_mask: Tensor | None, a_mask: Tensor | str | None
) -> Tensor | None:
    """What both masks allow, ready to broadcast to (B, heads, Tq, Tk). None allows everything."""
    if isinstance(a_mask, str):
        if a_mask != "history_only":
            raise ValueError(f'a_mask must be "history_only" or a 0/1 matrix, not {a_mask!r}.')
        a_mask = ops.arange(keys) <= ops.arange(queries)[:, None]
    allowed = None if a_mask is None else as_bool(a_mask)[..., None, :, :]
    if v_mask is None:
        return allowed
    present = as_bool(v_mask)[:, None, None, :]
    return present if allowed is None else allowed & present


def as_bool(mask: Tensor) -> Tensor:
    return ops.cast(ops.convert_to_tensor(mask), "bool")
