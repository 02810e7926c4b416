"""Lambdas, and layers as small."""

from collections.abc import Callable

import tensorflow as tf
from tensorflow import Tensor

from viz_attn.nn.forms import Call, Form


def product(call: Call) -> Tensor:
    """Weights (B, T) are given a last axis."""
    rank = max(call.x.shape.rank, call.y.shape.rank)
    x, y = (t if t.shape.rank == rank else t[..., None] for t in (call.x, call.y))
    return tf.cast(x, tf.float32) * tf.cast(y, tf.float32)


def small(title: str, uses: str, function: Callable[[Tensor], Tensor], takes: str = "x") -> Form:
    return Form(title, "", lambda call: function(call.x), uses, takes, uses)


def matmul(written: str, *transposed: bool) -> Form:
    title = f"The matrix product {written}"
    return Form(title, "", lambda call: tf.matmul(call.x, call.y, *transposed), "", "h h", MATMUL)


SUM, MEAN, MAX = "(reduce_)?sum", "(reduce_)?mean", "(reduce_|a)?max"
MATMUL = "matmul|batch_dot|dot"
SMALL = {
    "sum": small("Sum over the tokens", SUM, lambda x: tf.reduce_sum(x, 1), "h"),
    "mean": small("Mean over the tokens", MEAN, lambda x: tf.reduce_mean(x, 1), "h"),
    "max": small("Maximum over the tokens", MAX, lambda x: tf.reduce_max(x, 1), "h"),
    "last": small("The last step", "", lambda x: x[:, -1], "h"),
    "first": small("The first step", "", lambda x: x[:, 0], "h"),
    "last_kept": small("The last step, as a sequence", "expand_dims", lambda x: x[:, -1:], "h"),
    "sum_kept": small(
        "Sum, as a sequence of one", "keepdims", lambda x: tf.reduce_sum(x, 1, True), "h"
    ),
    "mean_kept": small(
        "Mean, as a sequence of one", "keepdims", lambda x: tf.reduce_mean(x, 1, True), "h"
    ),
    "sum_features": small("Sum over the last axis", SUM, lambda x: tf.reduce_sum(x, -1), "h"),
    "mean_features": small("Mean over the last axis", MEAN, lambda x: tf.reduce_mean(x, -1), "h"),
    "softmax": small("Softmax over the tokens", "softmax", lambda x: tf.nn.softmax(x, 1)),
    "softmax_last": small("Softmax over the last axis", "softmax", tf.nn.softmax, "h"),
    "tanh": small("tanh", "tanh", tf.tanh),
    "squeeze": small("Drops a last axis of size 1", "squeeze", lambda x: tf.squeeze(x, -1)),
    "squeeze_steps": small("Drops a middle axis of size 1", "squeeze", lambda x: tf.squeeze(x, 1)),
    "expand": small("Adds a last axis", "expand_dims|newaxis", lambda x: x[..., None]),
    "expand_steps": small("Adds a middle axis", "expand_dims|newaxis", lambda x: x[:, None]),
    "transpose": small(
        "Swaps the last two axes", "transpose|permute_dimensions", tf.linalg.matrix_transpose, "h"
    ),
    "scaled_up": small("Multiplies by √d", "sqrt", lambda x: x * x.shape[-1] ** 0.5, "h"),
    "same": small("Changes nothing", "identity", tf.identity),
    "not_padding": small("True where the id isn't 0", "not_equal|greater", lambda x: x != 0, "ids"),
    "product": Form("Multiplies its two inputs", "", product, "mul", "x y", "multiply|expand_dims"),
    "plus": Form("Adds its two inputs", "", lambda c: c.x + c.y, "add", "x y", "add"),
    "weighted_sum": Form(
        "Multiplies its two inputs, and sums over the tokens",
        "",
        lambda call: tf.reduce_sum(product(call), 1),
        "sum",
        "x y",
        f"{SUM}|{MATMUL}|einsum",
    ),
    "matmul": matmul("x·y"),
    "matmul_first_turned": matmul("xᵀ·y", True),
    "matmul_second_turned": matmul("x·yᵀ", False, True),
}
