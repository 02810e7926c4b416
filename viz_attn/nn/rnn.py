"""A bidirectional GRU or LSTM that computes what Keras's does, in two separate stages.

Keras multiplies the input by the kernel inside every step. Here that is a stage of its own, so
the many variants of a text that an explanation runs can share it. Both directions use one loop.
"""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf
from keras import initializers
from tensorflow import Tensor

from viz_attn.architecture import GATES

GATE_FUNCTIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "sigmoid": tf.sigmoid,
    "hard_sigmoid_keras2": lambda x: tf.clip_by_value(x / 5 + 0.5, 0, 1),
    "hard_sigmoid_keras3": lambda x: tf.clip_by_value(x / 6 + 0.5, 0, 1),
}

State = tuple[Tensor, ...]  # h, and for an LSTM c: each (2, B, U)


@keras.saving.register_keras_serializable("viz_attn")
class BiRNN(keras.layers.Layer):
    """(B, T, D) → (B, T, 2 × units), forward half first. A masked step outputs zeros.

    Each weight is Keras's forward and backward weight, stacked. `gru` is Keras's
    `reset_after=True`, whose two bias rows are `bias` and `recurrent_bias` here.
    """

    def __init__(
        self,
        units: int,
        cell: str = "gru",
        recurrent_activation: str = "sigmoid",
        activation: str = "tanh",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True
        self.units, self.cell, self.recurrent_activation = units, cell, recurrent_activation
        self.activation = activation

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        width = GATES[self.cell] * self.units
        forget_gate = [float(self.cell == "lstm" and i // self.units == 1) for i in range(width)]
        self.kernel = self.add_weight((2, input_shape[-1], width), name="kernel")
        self.recurrent_kernel = self.add_weight((2, self.units, width), name="recurrent_kernel")
        self.bias = self.add_weight((2, width), initializers.Constant(forget_gate), name="bias")
        if self.cell == "gru":
            self.recurrent_bias = self.add_weight((2, width), "zeros", name="recurrent_bias")

    def call(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        return self.recur(self.project(x), mask)

    def project(self, x: Tensor) -> Tensor:
        """The part that is linear in the input: (..., D) → (..., 2, gates × U)."""
        return tf.tensordot(x, self.kernel, [[-1], [1]])  # einsum has a far slower gradient

    def recur(self, projected: Tensor, mask: Tensor | None = None) -> Tensor:
        """Walk the projected tokens (B, T, 2, gates × U) in both directions."""
        present = tf.ones(tf.shape(projected)[:2], bool) if mask is None else tf.cast(mask, bool)
        steps = in_step_order(projected[:, :, 0], projected[:, :, 1]), in_step_order(present)
        start = self.zeros(tf.shape(projected)[0])
        states = tf.scan(self.advance, steps, start)
        return outputs(states[0], present)

    def zeros(self, batch: Tensor | int) -> State:
        h = tf.zeros((2, batch, self.units), self.compute_dtype)
        return (h, h) if self.cell == "lstm" else (h,)

    def advance(self, state: State, inputs: tuple[Tensor, Tensor]) -> State:
        """One step of both directions on x (2, B, gates × U). Unless seen (2, B), nothing moves."""
        x, seen = inputs
        after = self.step(x + self.bias[:, None], *state)
        return tuple(tf.where(seen[..., None], *pair) for pair in zip(after, state, strict=True))

    def step(self, x: Tensor, h: Tensor, c: Tensor | None = None) -> State:
        kernel, gate = self.recurrent_kernel, GATE_FUNCTIONS[self.recurrent_activation]
        squash = keras.activations.get(self.activation)
        if self.cell == "lstm":
            i, f, g, o = tf.split(x + h @ kernel, 4, -1)
            c = gate(f) * c + gate(i) * squash(g)
            return gate(o) * squash(c), c
        xz, xr, xn = tf.split(x, 3, -1)
        if self.cell == "gru":
            hz, hr, hn = tf.split(h @ kernel + self.recurrent_bias[:, None], 3, -1)
            hn = gate(xr + hr) * hn
        else:
            hz, hr = tf.split(h @ kernel[..., : 2 * self.units], 2, -1)
            hn = (gate(xr + hr) * h) @ kernel[..., 2 * self.units :]
        candidate = squash(xn + hn)
        return (candidate + gate(xz + hz) * (h - candidate),)

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (*input_shape[:2], 2 * self.units)

    def get_config(self) -> dict[str, Any]:
        names = ["units", "cell", "recurrent_activation", "activation"]
        return super().get_config() | {name: getattr(self, name) for name in names}


def in_step_order(forward: Tensor, backward: Tensor | None = None) -> Tensor:
    """(B, T, ...) → (T, 2, B, ...): what each direction meets at each step."""
    both = tf.stack([forward, tf.reverse(forward if backward is None else backward, [1])])
    return tf.transpose(both, (2, 0, 1, *range(3, both.shape.rank)))


def outputs(h: Tensor, present: Tensor) -> Tensor:
    """States in step order (T, 2, B, U) → (B, T, 2U), with zeros at absent tokens."""
    forward, backward = tf.unstack(h, 2, axis=1)
    joined = tf.transpose(tf.concat([forward, tf.reverse(backward, [0])], -1), (1, 0, 2))
    return joined * tf.cast(present, h.dtype)[..., None]
