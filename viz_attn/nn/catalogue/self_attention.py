"""Self-attention, where each token is a query, and the transformer blocks around it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import tensorflow as tf
from tensorflow import Tensor

from viz_attn.nn.forms import Call, Form
from viz_attn.nn.operators import FUNCTIONS
from viz_attn.nn.softmax import masked_softmax

HIDDEN = -1e9  # a score, in a layer that gives even weights to a query that sees nothing


def pairs(call: Call, scores: Tensor, lenient: bool = False) -> tuple[Tensor, Tensor]:
    """Scores (B, T, T), with the options of the package keras-self-attention."""
    scores = FUNCTIONS[call.option("attention_activation", str) or "linear"](scores)
    width, past = call.option("attention_width", int), call.option("history_only", bool)
    places = tf.range(tf.shape(scores)[-1])
    ahead = places[None] - places[:, None]
    visible = ahead <= 0 if past else tf.ones_like(ahead, bool)
    if width:
        first = 1 - width if past else -(width // 2)
        visible &= (first <= ahead) & (ahead < first + width)
    if (real := call.visible) is not None:
        visible &= real[:, None] | real[..., None] if lenient else real[:, None]
    a = masked_softmax(scores, visible)
    return a @ call.x, a


def additive_pairs(call: Call, lenient: bool = False) -> tuple[Tensor, Tensor]:
    both = call.dense(call.x, "t")[:, :, None] + call.dense(call.x, "x")[:, None]
    return pairs(call, call.dense(tf.tanh(both), "a")[..., 0], lenient)


def multiplicative_pairs(call: Call, lenient: bool = False) -> tuple[Tensor, Tensor]:
    scores = tf.matmul(call.x @ call.w["W"], call.x, transpose_b=True) + call.w.get("b", 0.0)
    return pairs(call, scores, lenient)


def seq_self(name: str, tensors: str, compute: Callable[..., Any]) -> dict[str, Form]:
    """The two ways in which keras-self-attention has masked: the second since 0.47."""
    title = f"{name.capitalize()} self-attention"
    lenient = f"{title}, hiding padding only from padding", tensors, partial(compute, lenient=True)
    return {
        f"{name}_pairs": Form(title, tensors, compute, "seqself"),
        f"{name}_pairs_lenient": Form(*lenient),
    }


def dot_pairs(call: Call, scaled: bool) -> tuple[Tensor, Tensor]:
    scores = tf.matmul(call.x, call.x, transpose_b=True)
    return pairs(call, scores / call.x.shape[-1] ** (scaled / 2))


def attend(
    call: Call, q: Tensor, k: Tensor, v: Tensor, size: int | None = None, causal: bool = False
) -> tuple[Tensor, Tensor]:
    """Each is (B, T, heads, size). The scores are divided by the root of `size`."""
    scores = tf.einsum("bqhd,bkhd->bhqk", q, k) / (size or q.shape[-1]) ** 0.5
    if (visible := call.visible) is not None:
        scores = tf.where(visible[:, None, None], scores, HIDDEN)
    if causal:
        scores = tf.where(tf.linalg.band_part(tf.ones_like(scores, bool), -1, 0), scores, HIDDEN)
    # Keras's own layer finds the mask that came with its input, and blinds padded queries.
    mask, keras_own = call.inputs[0].mask, "Wq" in call.w and call.w["Wq"].shape.rank == 3
    if keras_own and visible is not None and mask is not None and call.context.version() >= (2, 10):
        scores = tf.where(mask[:, None, :, None], scores, HIDDEN)
    a = tf.nn.softmax(scores)
    return tf.einsum("bhqk,bkhd->bqhd", a, v), a


def heads(
    call: Call, x: Tensor, count: int = 0, size: int | None = None, causal: bool = False
) -> tuple[Tensor, Tensor]:
    """Keras's layer keeps the heads apart in its kernels. Elsewhere they share the columns."""
    q, k, v = (call.dense(x, name) for name in "qkv")
    if q.shape.rank == 4:
        mixed, a = attend(call, q, k, v, size, causal)
        return tf.einsum("bthk,hko->bto", mixed, call.w["Wo"]) + call.w.get("bo", 0.0), a
    count = count or call.option("(num?|nb?)_?heads?|heads?(_num)?|multiheads", int, "heads")
    texts, steps = tf.unstack(tf.shape(x))[:2]
    if q.shape[-1] % count or v.shape[-1] % count:
        raise ValueError(f"{count} heads can't share its columns")
    q, k, v = (tf.reshape(t, (texts, steps, count, t.shape[-1] // count)) for t in (q, k, v))
    mixed, a = attend(call, q, k, v, size, causal)
    flat = tf.reshape(mixed, (texts, steps, count * v.shape[-1]))
    return call.dense(flat, "o") if "Wo" in call.w else flat, a


def stacked(call: Call, size: int | None) -> tuple[Tensor, Tensor]:
    q, k, v = (tf.tensordot(call.x, W, 1)[:, :, None] for W in tf.unstack(call.w["W"]))
    mixed, a = attend(call, q, k, v, size)
    return mixed[:, :, 0], a


def one_head_then(reduce: Callable[..., Tensor], call: Call) -> tuple[Tensor, Tensor]:
    mixed, a = heads(call, call.x, 1)
    return reduce(mixed, 1), a


def norm(call: Call, x: Tensor, name: str) -> Tensor:
    epsilon = call.option(".*eps(ilon)?", float, "norm_epsilon")
    mean, variance = tf.nn.moments(x, [-1], keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + epsilon) * call.w[f"g{name}"] + call.w[f"bg{name}"]


def feed_forward(call: Call, x: Tensor) -> Tensor:
    activation = FUNCTIONS[call.option("(ffn?_)?activation", str, "block_activation")]
    return call.dense(activation(call.dense(x, "1")), "2")


def post_norm(call: Call, causal: bool = False) -> tuple[Tensor, Tensor]:
    mixed, a = heads(call, call.x, causal=causal)
    y = norm(call, call.x + mixed, "1")
    return norm(call, y + feed_forward(call, y), "2") if "W1" in call.w else y, a


def pre_norm(call: Call, causal: bool = False) -> tuple[Tensor, Tensor]:
    mixed, a = heads(call, norm(call, call.x, "1"), causal=causal)
    y = call.x + mixed
    return y + feed_forward(call, norm(call, y, "2")), a


QKV = "Wq=d,k bq?=k Wk=d,k bk?=k Wv=d,v bv?=v"
HEADS = "Wq=d,n,k|d,k bq?=n,k|k Wk=d,n,k|d,k bk?=n,k|k Wv=d,n,v|d,v bv?=n,v|v Wo=n,v,o|v,o bo?=o"
FEED, NORM = "W1=d,f b1?=f W2=f,d b2?=d", "g1=d bg1=d"
BLOCK = f"{HEADS} {FEED} {NORM} g2=d bg2=d"
SELF_ATTENTION = {
    **seq_self("additive", "Wt=d,k Wx=d,k bx?=k Wa=k,1 ba?=1", additive_pairs),
    **seq_self("multiplicative", "W=d,d b?=1", multiplicative_pairs),
    "dot_pairs": Form("Self-attention: scores h·hᵀ", "", partial(dot_pairs, scaled=False), "self"),
    "scaled_dot_pairs": Form(
        "Self-attention: scores h·hᵀ / √d", "", partial(dot_pairs, scaled=True), "scaled"
    ),
    "one_head": Form("One head: scores q·k / √size", QKV, lambda c: heads(c, c.x, 1), "self"),
    "one_head_unscaled": Form("One head: scores q·k", QKV, lambda c: heads(c, c.x, 1, 1)),
    "one_head_sum": Form("One head, then a sum", QKV, partial(one_head_then, tf.reduce_sum)),
    "one_head_mean": Form("One head, then a mean", QKV, partial(one_head_then, tf.reduce_mean)),
    "stacked_head": Form("One head: scores q·k / √size", "W=3,d,k", partial(stacked, size=None)),
    "stacked_head_64": Form("One head: scores q·k / √64", "W=3,d,k", partial(stacked, size=64)),
    "joined_heads": Form("Several heads, side by side", QKV, lambda c: heads(c, c.x), "multi"),
    "multi_head": Form("Multi-head attention", HEADS, lambda c: heads(c, c.x), "multi"),
    "attention_and_norm": Form("norm(x + multi-head attention)", f"{HEADS} {NORM}", post_norm),
    "post_norm": Form("Transformer block, norms after (as on keras.io)", BLOCK, post_norm, "."),
    "pre_norm": Form("Transformer block, norms before", BLOCK, pre_norm),
    "causal_post_norm": Form(
        "Causal transformer block, norms after", BLOCK, partial(post_norm, causal=True)
    ),
    "causal_pre_norm": Form(
        "Causal transformer block, norms before", BLOCK, partial(pre_norm, causal=True)
    ),
    "feed_forward": Form("Two dense layers", FEED, lambda c: feed_forward(c, c.x), "feed|ffn"),
    "feed_forward_and_norm": Form(
        "norm(x + two dense layers)",
        f"{FEED} {NORM}",
        lambda c: norm(c, c.x + feed_forward(c, c.x), "1"),
    ),
    "layer_norm": Form("Layer normalisation", NORM, lambda c: norm(c, c.x, "1"), "norm"),
}
