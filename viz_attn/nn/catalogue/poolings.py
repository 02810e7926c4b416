"""Poolings: one weight for each token."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import tensorflow as tf
from tensorflow import Tensor

from viz_attn.formulas import FORMULAS, Formula
from viz_attn.nn.forms import Call, Form
from viz_attn.nn.operators import FUNCTIONS
from viz_attn.nn.pooling import scored
from viz_attn.nn.softmax import masked_softmax

Scorer = Callable[[Call], tuple[Tensor, Tensor]]  # → scores (B, T, 1 or d), and what they weigh


def weigh(call: Call, scores: Tensor) -> Tensor:
    """The softmax of (B, T, n) along the tokens."""
    visible = call.visible
    flipped = tf.transpose(scores, (0, 2, 1))
    weights = masked_softmax(flipped, None if visible is None else visible[:, None])
    return tf.transpose(weights, (0, 2, 1))


def pooling(
    name: str, title: str, tensors: str, scorer: Scorer, called: str = "", takes: str = "h",
    after: str = "linear",
) -> Iterator[tuple[str, Form]]:  # fmt: skip
    """Authors end such a layer in three ways."""

    def compute(call: Call, ending: str) -> tuple[Tensor, Tensor]:
        scores, values = scorer(call)
        a = weigh(call, scores)
        if ending:
            return a * values if ending == "_sequence" else a, a
        return FUNCTIONS[after](tf.reduce_sum(a * values, 1)), a

    endings = {"": "", "_sequence": "; gives each weighted step", "_weights": "; gives the weights"}
    for ending, words in endings.items():
        if not ending or after == "linear":
            form = Form(title + words, tensors, partial(compute, ending=ending), called, takes)
            yield name + ending, form


def by_formula(formula: Formula, call: Call) -> tuple[Tensor, Tensor]:
    scores, values = scored(formula, call.x, call.w["W"], call.w.get("b", 0.0), call.w.get("u"))
    return scores[..., None], values


def bahdanau(query: Callable[[Call], Tensor], of_h: str, of_query: str) -> Scorer:
    def scorer(call: Call) -> tuple[Tensor, Tensor]:
        both = call.dense(call.x, of_h) + call.dense(query(call), of_query)
        return call.dense(tf.tanh(both), "v"), call.x

    return scorer


def given_query(call: Call) -> Tensor:
    return call.y[:, None]


def last_state(call: Call) -> Tensor:
    return call.x[:, -1:]


def final_states(call: Call) -> Tensor:
    """Of a bidirectional RNN, whose backward half ends at the first token."""
    half = call.x.shape[-1] // 2
    return tf.concat([call.x[:, -1:, :half], call.x[:, :1, half:]], -1)


def against(h: Tensor, query: Tensor) -> Tensor:
    return tf.reduce_sum(h * query, -1, keepdims=True)


def joined(call: Call) -> tuple[Tensor, Tensor]:
    both = tf.concat([call.x, tf.zeros_like(call.x[..., :1]) + given_query(call)], -1)
    return call.dense(tf.tanh(call.dense(both, "")), "v"), call.x


def over_positions(call: Call) -> tuple[Tensor, Tensor]:
    scores = tf.tanh(call.dense(tf.transpose(call.x, (0, 2, 1)), ""))
    return tf.transpose(scores, (0, 2, 1)), call.x


def one_kernel(call: Call) -> tuple[Tensor, Tensor]:
    if any(weight.array.ndim == 1 for weight in call.node.weights[:1]):
        raise ValueError("a bias and then a column are a context pooling that lost its kernel")
    return tf.tanh(call.dense(call.x, "")), call.x


def luong(call: Call) -> tuple[Tensor, Tensor]:
    a = weigh(call, against(call.dense(call.x, ""), last_state(call)))
    both = tf.concat([tf.reduce_sum(a * call.x, 1), call.x[:, -1]], -1)
    return tf.tanh(call.dense(both, "c")), a


def structured(call: Call, flat: bool) -> tuple[Tensor, Tensor]:
    a = weigh(call, call.dense(tf.tanh(call.dense(call.x, "1")), "2"))  # (B, T, hops)
    rows = tf.matmul(a, call.x, transpose_a=True)
    return tf.reshape(rows, (-1, math.prod(rows.shape[1:]))) if flat else rows, a


def poolings() -> Iterator[tuple[str, Form]]:
    for name, formula in FORMULAS.items():
        tensors = "W=d,k b?=k|T,k u=k,1 bu?=1" if formula.projects else "W=d,1 b?=T,1|1"
        scorer: Scorer = partial(by_formula, formula)
        yield from pooling(name, str(formula), tensors, scorer, formula.called, "h", formula.after)

    end, named = "Wv=k,1 bv?=1", "bahdanau|additive"
    for name, title, tensors, scorer in [
        ("bahdanau", "Bahdanau: scores v·tanh(h·W₁ + query·W₂)",
         f"W1=d,k b1?=k W2=q,k b2?=k {end}", bahdanau(given_query, "1", "2")),
        ("bahdanau_query_first", "Bahdanau: scores v·tanh(query·W₁ + h·W₂)",
         f"W1=q,k b1?=k W2=d,k b2?=k {end}", bahdanau(given_query, "2", "1")),
        ("concat", "Concat: scores v·tanh([h, query]·W)", f"W=j,k b?=k {end}", joined),
        ("dot", "Dot: scores h·query", "", lambda c: (against(c.x, given_query(c)), c.x)),
        ("general", "Luong's general: scores (h·W)·query", "W=d,q b?=q",
         lambda c: (against(c.dense(c.x, ""), given_query(c)), c.x)),
        ("general_query", "Luong's general: scores h·(query·W)", "W=q,d b?=d",
         lambda c: (against(c.x, c.dense(given_query(c), "")), c.x)),
    ]:  # fmt: skip
        called = named if "v" in tensors else "luong"
        yield from pooling(name, title, tensors, scorer, called, "h query")

    two = f"W1=d,k b1?=k W2=d,k b2?=k {end}"
    for name, title, tensors, scorer in [
        ("bahdanau_last", "Bahdanau: scores v·tanh(h·W₁ + last h·W₂)", two,
         bahdanau(last_state, "1", "2")),
        ("bahdanau_last_first", "Bahdanau: scores v·tanh(last h·W₁ + h·W₂)", two,
         bahdanau(last_state, "2", "1")),
        ("bahdanau_states", "Bahdanau: scores v·tanh(h·W₁ + final states·W₂)", two,
         bahdanau(final_states, "1", "2")),
        ("bahdanau_states_first", "Bahdanau: scores v·tanh(final states·W₁ + h·W₂)", two,
         bahdanau(final_states, "2", "1")),
        ("bahdanau_self", "Bahdanau: scores v·tanh(h·W₁ + h·W₂)", two,
         bahdanau(lambda c: c.x, "1", "2")),
        ("dot_last", "Dot: scores h·last h", "", lambda c: (against(c.x, last_state(c)), c.x)),
        ("features", "For each feature: scores tanh(h·W + b)", "W=d,d b?=d|T,d",
         lambda c: (tf.tanh(c.dense(c.x, "")), c.x)),
        ("features_linear", "For each feature: scores h·W + b", "W=d,d b?=d|T,d",
         lambda c: (c.dense(c.x, ""), c.x)),
        ("features_bias", "For each feature: scores tanh(h·w + b), with one w for all",
         "W=d,1 b=d", one_kernel),
        ("summed", "Summed: scores Σ tanh(h·W + b)", "W=d,k b?=k",
         lambda c: (tf.reduce_sum(tf.tanh(c.dense(c.x, "")), -1, keepdims=True), c.x)),
        ("positions", "Across positions: scores tanh(hᵀ·W + b)", "W=T,T b?=T", over_positions),
    ]:  # fmt: skip
        yield from pooling(name, title, tensors, scorer, named if "v" in tensors else "")

    title = "Luong: scores (h·W)·last h, then tanh([sum, last h]·W₂)"
    yield "luong", Form(title, "W=d,d b?=d Wc=j,k bc?=k", luong, "luong|^attention$")
    for name, flat in {"structured": False, "structured_flat": True}.items():
        title = "Lin's hops: scores tanh(h·W₁)·W₂" + ", flattened" * flat
        compute = partial(structured, flat=flat)
        yield name, Form(title, "W1=d,k b1?=k W2=k,r b2?=r", compute, "struct")
