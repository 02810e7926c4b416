"""Each form of the catalogue against its formula, written by hand in NumPy for one text."""

import numpy as np
import pytest
import tensorflow as tf

from viz_attn.formulas import FORMULAS
from viz_attn.graph import Node, Weight
from viz_attn.nn.built_in import Context, Value
from viz_attn.nn.catalogue import CATALOGUE
from viz_attn.nn.forms import Call, slots

SIZES = {
    "T": 5,
    "d": 4,
    "q": 3,
    "k": 6,
    "v": 6,
    "o": 4,
    "n": 2,
    "f": 7,
    "r": 2,
    "j": 7,
    "p": 9,
    "w": 8,
}
ANSWERS = {"attention_skips_padding": True, "heads": 2, "norm_epsilon": 0.01}
ANSWERS |= {"block_activation": "relu"}
IDS = np.array([3, 7, 1, 0, 0])
REAL, PAST = IDS != 0, np.tri(5, dtype=bool)
LENIENT = REAL | REAL[:, None]


def softmax(scores, visible=True, axis=-1):
    powers = np.exp(scores) * visible
    return powers / powers.sum(axis, keepdims=True)


def pooled(scores, h):
    return (softmax(scores, REAL[:, None], 0) * h).sum(0)


def norm(x, gain, bias):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 0.01) * gain + bias


def head(q, k, v, size, visible=REAL):
    return softmax(q @ k.T / size**0.5, visible) @ v


def qkv(h, w):
    return [h @ w[f"W{name}"] + w[f"b{name}"] for name in "qkv"]


def multi_head(h, w, visible=REAL):
    each = ([h @ w[f"W{x}"][:, i] + w[f"b{x}"][i] for x in "qkv"] for i in range(2))
    return sum(head(*three, 6, visible) @ w["Wo"][i] for i, three in enumerate(each)) + w["bo"]


def ffn(x, w):
    return np.maximum(x @ w["W1"] + w["b1"], 0) @ w["W2"] + w["b2"]


def post_norm(h, w, visible=REAL):
    y = norm(h + multi_head(h, w, visible), w["g1"], w["bg1"])
    return norm(y + ffn(y, w), w["g2"], w["bg2"])


def pre_norm(h, w, visible=REAL):
    y = h + multi_head(norm(h, w["g1"], w["bg1"]), w, visible)
    return y + ffn(norm(y, w["g2"], w["bg2"]), w)


def bahdanau(first, second, h, w):
    both = first @ w["W1"] + w["b1"] + second @ w["W2"] + w["b2"]
    return pooled(np.tanh(both) @ w["Wv"], h)


def additive(h, w, visible):
    scores = [[np.tanh(t @ w["Wt"] + s @ w["Wx"] + w["bx"]) @ w["Wa"][:, 0] for s in h] for t in h]
    return softmax(np.array(scores), visible) @ h


def hops(h, w):
    scores = np.tanh(h @ w["W1"] + w["b1"]) @ w["W2"]
    return softmax(scores, REAL[:, None], 0).T @ h


ANGLES = np.arange(5)[:, None] * [1, 0.01]
SIN, COS = np.sin(ANGLES), np.cos(ANGLES)
WAVES = {
    "alternating": np.c_[SIN[:, 0], COS[:, 0], SIN[:, 1], COS[:, 1]],
    "sines_first": np.c_[SIN, COS],
    "cosines_first": np.c_[COS, SIN],
}
BY_HAND = {  # h is the first input, y the second and w the tensors
    "raffel": lambda h, y, w: pooled(np.tanh(h @ w["W"] + w["b"]), h),
    "raffel_sequence": lambda h, y, w: h * softmax(np.tanh(h @ w["W"] + w["b"]), REAL[:, None], 0),
    "raffel_weights": lambda h, y, w: softmax(np.tanh(h @ w["W"] + w["b"]), REAL[:, None], 0),
    "bahdanau": lambda h, y, w: bahdanau(h, y, h, w),
    "bahdanau_query_first": lambda h, y, w: bahdanau(y, h, h, w),
    "bahdanau_last": lambda h, y, w: bahdanau(h, h[-1], h, w),
    "bahdanau_last_first": lambda h, y, w: bahdanau(h[-1], h, h, w),
    "bahdanau_states": lambda h, y, w: bahdanau(h, np.r_[h[-1, :2], h[0, 2:]], h, w),
    "bahdanau_states_first": lambda h, y, w: bahdanau(np.r_[h[-1, :2], h[0, 2:]], h, h, w),
    "bahdanau_self": lambda h, y, w: bahdanau(h, h, h, w),
    "concat": lambda h, y, w: pooled(np.tanh(np.c_[h, [y] * 5] @ w["W"] + w["b"]) @ w["Wv"], h),
    "dot": lambda h, y, w: pooled(h @ y[:, None], h),
    "general": lambda h, y, w: pooled((h @ w["W"] + w["b"]) @ y[:, None], h),
    "general_query": lambda h, y, w: pooled(h @ (y @ w["W"] + w["b"])[:, None], h),
    "dot_last": lambda h, y, w: pooled(h @ h[-1:].T, h),
    "features": lambda h, y, w: pooled(np.tanh(h @ w["W"] + w["b"]), h),
    "features_linear": lambda h, y, w: pooled(h @ w["W"], h),
    "features_bias": lambda h, y, w: pooled(np.tanh(h @ w["W"] + w["b"][None]), h),
    "summed": lambda h, y, w: pooled(np.tanh(h @ w["W"] + w["b"]).sum(1)[:, None], h),
    "positions": lambda h, y, w: pooled(np.tanh(h.T @ w["W"] + w["b"]).T, h),
    "luong": lambda h, y, w: np.tanh(
        np.r_[pooled(h @ w["W"] @ h[-1:].T, h), h[-1]] @ w["Wc"] + w["bc"]
    ),
    "structured": lambda h, y, w: hops(h, w),
    "structured_flat": lambda h, y, w: hops(h, w).ravel(),
    "additive_pairs": lambda h, y, w: additive(h, w, REAL),
    "additive_pairs_lenient": lambda h, y, w: additive(h, w, LENIENT),
    "multiplicative_pairs": lambda h, y, w: head(h @ w["W"], h, h, 1),
    "multiplicative_pairs_lenient": lambda h, y, w: head(h @ w["W"], h, h, 1, LENIENT),
    "dot_pairs": lambda h, y, w: head(h, h, h, 1),
    "scaled_dot_pairs": lambda h, y, w: head(h, h, h, 4),
    "one_head": lambda h, y, w: head(*qkv(h, w), 6),
    "one_head_unscaled": lambda h, y, w: head(*qkv(h, w), 1),
    "one_head_sum": lambda h, y, w: head(*qkv(h, w), 6).sum(0),
    "one_head_mean": lambda h, y, w: head(*qkv(h, w), 6).mean(0),
    "stacked_head": lambda h, y, w: head(*(h @ w["W"]), 6),
    "stacked_head_64": lambda h, y, w: head(*(h @ w["W"]), 64),
    "joined_heads": lambda h, y, w: np.hstack(
        [head(*(x[:, i : i + 3] for x in qkv(h, w)), 3) for i in (0, 3)]
    ),
    "multi_head": lambda h, y, w: multi_head(h, w),
    "attention_and_norm": lambda h, y, w: norm(h + multi_head(h, w), w["g1"], w["bg1"]),
    "post_norm": lambda h, y, w: post_norm(h, w),
    "pre_norm": lambda h, y, w: pre_norm(h, w),
    "causal_post_norm": lambda h, y, w: post_norm(h, w, REAL & PAST),
    "causal_pre_norm": lambda h, y, w: pre_norm(h, w, REAL & PAST),
    "feed_forward": lambda h, y, w: ffn(h, w),
    "feed_forward_and_norm": lambda h, y, w: norm(h + ffn(h, w), w["g1"], w["bg1"]),
    "layer_norm": lambda h, y, w: norm(h, w["g1"], w["bg1"]),
    "tokens": lambda ids, y, w: w["E"][ids],
    "tokens_scaled": lambda ids, y, w: 2 * w["E"][ids],
    "tokens_learned": lambda ids, y, w: w["E"][ids] + w["P"][:5],
    "tokens_alternating_scaled": lambda ids, y, w: 2 * w["E"][ids] + WAVES["alternating"],
    "plus_learned_scaled": lambda h, y, w: 2 * h + w["P"][:5],
    "plus_sines_first": lambda h, y, w: h + WAVES["sines_first"],
    "plus_cosines_first": lambda h, y, w: h + WAVES["cosines_first"],
    "learned_alone": lambda h, y, w: w["P"][:5],
    "waves_alone": lambda h, y, w: WAVES["alternating"],
    "sum": lambda h, y, w: h.sum(0),
    "mean": lambda h, y, w: h.mean(0),
    "max": lambda h, y, w: h.max(0),
    "last": lambda h, y, w: h[-1],
    "first": lambda h, y, w: h[0],
    "last_kept": lambda h, y, w: h[-1:],
    "sum_kept": lambda h, y, w: h.sum(0)[None],
    "mean_kept": lambda h, y, w: h.mean(0)[None],
    "sum_features": lambda h, y, w: h.sum(1),
    "mean_features": lambda h, y, w: h.mean(1),
    "softmax": lambda h, y, w: softmax(h, axis=0),
    "softmax_last": lambda h, y, w: softmax(h),
    "tanh": lambda h, y, w: np.tanh(h),
    "squeeze": lambda h, y, w: h[:, 0],
    "squeeze_steps": lambda h, y, w: h[0],
    "expand": lambda h, y, w: h[..., None],
    "expand_steps": lambda h, y, w: h[None],
    "transpose": lambda h, y, w: h.T,
    "scaled_up": lambda h, y, w: 2 * h,
    "same": lambda h, y, w: h,
    "not_padding": lambda ids, y, w: REAL,
    "product": lambda h, y, w: h * y[:, None],
    "plus": lambda h, y, w: h + y,
    "weighted_sum": lambda h, y, w: y @ h,
    "matmul": lambda h, y, w: h @ y,
    "matmul_first_turned": lambda h, y, w: h.T @ y,
    "matmul_second_turned": lambda h, y, w: h @ y.T,
}
INPUTS = {"squeeze": [(5, 1)], "squeeze_steps": [(1, 4)], "dot": [(5, 4), (4,)]}
INPUTS |= {name: [(5, 4), (5,)] for name in ("product", "weighted_sum")}
INPUTS |= {
    name: [(5, 4), (5, 4)] for name in ("plus", "matmul_first_turned", "matmul_second_turned")
}
INPUTS |= {"matmul": [(5, 4), (4, 2)]}


def test_every_form_has_its_formula_here():
    """Endings, layouts of positions and `FORMULAS` are each written once, and tested once."""
    made = ("_sequence", "_weights"), ("tokens_", "plus_")
    own = {name for name in CATALOGUE if not (name.endswith(made[0]) or name.startswith(made[1]))}
    assert own - FORMULAS.keys() <= BY_HAND.keys()


@pytest.mark.parametrize("name", BY_HAND)
def test_a_form_computes_its_formula(name):
    form, random = CATALOGUE[name], np.random.default_rng(0)
    sizes, w = SIZES | ({"j": 8} if name == "luong" else {}), {}
    for slot, patterns in (each.split("=") for each in form.tensors.split()):
        shape = [int(sizes.get(axis, axis)) for axis in patterns.split("|")[0].split(",")]
        w[slot.rstrip("?")] = random.normal(0, 0.5, shape).astype(np.float32)
    shapes = INPUTS.get(name, [(5, 4), (3,)])
    given = [IDS] if form.takes == "ids" else [random.normal(size=s).astype("f") for s in shapes]

    weights = [Weight(array) for array in w.values()]
    filled = slots(form, weights, {"T": 5, "d": 4})
    tensors = {slot: tf.constant(weights[i].array.reshape(s)) for slot, (i, s) in filled.items()}
    context = Context(tf.constant(IDS[None]), ANSWERS.__getitem__, lambda: (3, 16), False)
    inputs = [Value(tf.constant(x[None])) for x in given]
    found = form.compute(Call(Node("own", "Own", "custom"), context, inputs, tensors))
    expected = BY_HAND[name](*[*given, None][:2], w)
    np.testing.assert_allclose(tf.nest.flatten(found)[0][0], expected, atol=2e-5)
