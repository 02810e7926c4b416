"""The custom layers and Lambdas that are in circulation. No file says which one a model has."""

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
HIDDEN = -1e9  # a score, in a layer that gives even weights to a query that sees nothing

# Pooling: one weight for each token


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
        yield from pooling(
            name, title, tensors, scorer, named if "v" in tensors else "luong", "h query"
        )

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
        yield (
            name,
            Form(title, "W1=d,k b1?=k W2=k,r b2?=r", partial(structured, flat=flat), "struct"),
        )


# Self-attention: each token is a query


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
    if (
        visible is not None
        and (mask := call.inputs[0].mask) is not None
        and "Wq" in call.w
        and call.w["Wq"].shape.rank == 3
        and call.context.version() >= (2, 10)
    ):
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


def summed(found: tuple[Tensor, Tensor], reduce: Callable[..., Tensor]) -> tuple[Tensor, Tensor]:
    return reduce(found[0], 1), found[1]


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
ADDITIVE = "Wt=d,k Wx=d,k bx?=k Wa=k,1 ba?=1"
BETWEEN = ", hiding padding only from padding"  # as keras-self-attention does since 0.47
SELF_ATTENTION = {
    "additive_pairs": Form("Additive self-attention", ADDITIVE, additive_pairs, "seqself"),
    "additive_pairs_lenient": Form(
        f"Additive self-attention{BETWEEN}", ADDITIVE, partial(additive_pairs, lenient=True)
    ),
    "multiplicative_pairs": Form(
        "Multiplicative self-attention", "W=d,d b?=1", multiplicative_pairs, "seqself"
    ),
    "multiplicative_pairs_lenient": Form(
        f"Multiplicative self-attention{BETWEEN}",
        "W=d,d b?=1",
        partial(multiplicative_pairs, lenient=True),
    ),
    "dot_pairs": Form("Self-attention: scores h·hᵀ", "", partial(dot_pairs, scaled=False), "self"),
    "scaled_dot_pairs": Form(
        "Self-attention: scores h·hᵀ / √d", "", partial(dot_pairs, scaled=True), "scaled"
    ),
    "one_head": Form("One head: scores q·k / √size", QKV, lambda c: heads(c, c.x, 1), "self"),
    "one_head_unscaled": Form("One head: scores q·k", QKV, lambda c: heads(c, c.x, 1, 1)),
    "one_head_sum": Form(
        "One head, then a sum", QKV, lambda c: summed(heads(c, c.x, 1), tf.reduce_sum)
    ),
    "one_head_mean": Form(
        "One head, then a mean", QKV, lambda c: summed(heads(c, c.x, 1), tf.reduce_mean)
    ),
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

# Positions


def learned(call: Call, x: Tensor) -> Tensor:
    if (x.shape[1] or 0) > call.w["P"].shape[0]:
        raise ValueError(f"it has only {call.w['P'].shape[0]} positions")
    return tf.broadcast_to(call.w["P"][: tf.shape(x)[1]], tf.shape(x))


def waves(layout: str, x: Tensor) -> Tensor:
    width = x.shape[-1]
    rates = 10_000 ** (-tf.range(0, width, 2, tf.float32) / width)
    angles = tf.cast(tf.range(tf.shape(x)[1]), tf.float32)[:, None] * rates
    both = [tf.sin(angles), tf.cos(angles)]
    if layout == "alternating":
        table = tf.reshape(tf.stack(both, -1), (-1, 2 * len(range(0, width, 2))))[:, :width]
    else:
        table = tf.concat(both[:: 1 if layout == "sines_first" else -1], -1)
    return tf.broadcast_to(table, tf.shape(x))


def looked_up(call: Call, scaled: bool) -> Tensor:
    return tf.gather(call.w["E"], call.x) * call.w["E"].shape[-1] ** (scaled / 2)


def positioned(call: Call, layout: str, scaled: bool) -> Tensor:
    x = tf.gather(call.w["E"], call.x) if "E" in call.w else call.x
    added = learned(call, x) if layout == "learned" else waves(layout, x)
    return tf.ensure_shape(x * x.shape[-1] ** (scaled / 2) + added, x.shape)


def positions() -> Iterator[tuple[str, Form]]:
    layouts = {
        "learned": "learned positions",
        "alternating": "alternating sines and cosines",
        "sines_first": "sines, then cosines",
        "cosines_first": "cosines, then sines",
    }
    for layout, words in layouts.items():
        table = " P=p,d" * (layout == "learned")
        for scaled in (False, True):
            name, times = layout + "_scaled" * scaled, " × √d" * scaled
            compute = partial(positioned, layout=layout, scaled=scaled)
            called = "" if scaled else "pos"
            title = f"Token embedding{times} + {words}"
            yield f"tokens_{name}", Form(title, f"E=w,d{table}", compute, called, "ids")
            yield f"plus_{name}", Form(f"x{times} + {words}", table, compute, called)
    for name, scaled in {"tokens": False, "tokens_scaled": True}.items():
        title, compute = "Token embedding" + " × √d" * scaled, partial(looked_up, scaled=scaled)
        yield name, Form(title, "E=w,d", compute, "^embedding$", "ids")
    alone = Form("Learned positions alone", "P=p,d", lambda c: learned(c, c.x), "pos")
    yield "learned_alone", alone
    yield "waves_alone", Form("Sines and cosines alone", "", lambda c: waves("alternating", c.x))


# Lambdas, and layers as small


def product(call: Call) -> Tensor:
    """Weights (B, T) are given a last axis."""
    rank = max(call.x.shape.rank, call.y.shape.rank)
    x, y = (tf.cast(t, tf.float32) for t in (call.x, call.y))
    return (x if x.shape.rank == rank else x[..., None]) * (
        y if y.shape.rank == rank else y[..., None]
    )


def small(title: str, uses: str, function: Callable[[Tensor], Tensor], takes: str = "x") -> Form:
    return Form(title, "", lambda call: function(call.x), uses, takes, uses)


SUM, MEAN, MAX, MATMUL = (
    "(reduce_)?sum",
    "(reduce_)?mean",
    "(reduce_|a)?max",
    "matmul|batch_dot|dot",
)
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
    "matmul": Form("The matrix product x·y", "", lambda c: c.x @ c.y, "", "h h", MATMUL),
    "matmul_first_turned": Form(
        "The matrix product xᵀ·y", "", lambda c: tf.matmul(c.x, c.y, True), "", "h h", MATMUL
    ),
    "matmul_second_turned": Form(
        "The matrix product x·yᵀ", "", lambda c: tf.matmul(c.x, c.y, False, True), "", "h h", MATMUL
    ),
}

CATALOGUE = SMALL | dict(poolings()) | SELF_ATTENTION | dict(positions())
