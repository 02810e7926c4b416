"""Save small models in the styles that people write, each with the outputs that Keras computed.

Run it in each environment of README.md. It writes the cases for that Keras, or those named.
Nothing here uses viz_attn, so the cases are an independent reference.
"""

import json
import shutil
import sys
import zlib
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

L = keras.layers
MAJOR, MINOR = map(int, keras.__version__.split(".")[:2])
ERA = "k2" if MAJOR == 2 else "k3" if MINOR >= 16 else f"k3{MINOR}"
WORDS = [
    "<PAD>",
    "<UNK>",
    "the",
    "soup",
    "was",
    "cold",
    "warm",
    "room",
    "kind",
    "staff",
    "never",
    "again",
    "rude",
    "good",
    "bad",
    "tea",
]
TEXTS = [
    "the soup was good",
    "never again the tea was cold the staff was rude the room was bad the soup was cold",
    "kind zeppelin warm room",
    "rude",
    "good good bad tea was never warm",
]
T, ROWS = 9, len(WORDS)
SETTINGS = {"split": "whitespace", "lower": True, "filters": "", "truncating": "post"}
SETTINGS |= {"index_offset": 0, "start_id": None, "oov_id": 1}


class Own(L.Layer):
    def get_config(self):
        return {"name": self.name, "trainable": True}


class Weigher(Own):
    """It gives every step back, weighted."""

    def build(self, shape):
        self.A = self.add_weight(name="att_weight", shape=(shape[-1], 1))
        self.c = self.add_weight(name="att_bias", shape=(shape[1], 1))

    def call(self, x):
        return x * tf.nn.softmax(tf.tanh(tf.tensordot(x, self.A, 1) + self.c), 1)


class Focus(Own):
    """Bahdanau's, with the query first."""

    def __init__(self):
        super().__init__()
        self.W1, self.W2, self.V = L.Dense(5), L.Dense(5), L.Dense(1)

    def call(self, query, values):
        a = tf.nn.softmax(self.V(tf.tanh(self.W1(query[:, None]) + self.W2(values))), 1)
        return tf.reduce_sum(a * values, 1), a


class Scorer(Own):
    def __init__(self):
        super().__init__()
        self.project, self.collapse = L.Dense(5, "tanh"), L.Dense(1)

    def call(self, h):
        return tf.reduce_sum(tf.nn.softmax(self.collapse(self.project(h)), 1) * h, 1)


class EachFeature(Own):
    def build(self, shape):
        self.W = self.add_weight(name="W", shape=(shape[-1], shape[-1]))
        self.b = self.add_weight(name="b", shape=(shape[-1],))

    def call(self, x):
        return tf.reduce_sum(x * tf.nn.softmax(tf.tanh(tf.tensordot(x, self.W, 1) + self.b), 1), 1)


class Placed(Own):
    """It makes a mask, as in Chollet's book."""

    def __init__(self):
        super().__init__()
        self.token_embeddings, self.position_embeddings = L.Embedding(ROWS, 6), L.Embedding(20, 6)

    def call(self, ids):
        return self.token_embeddings(ids) + self.position_embeddings(tf.range(tf.shape(ids)[-1]))

    def compute_mask(self, ids, mask=None):
        return ids != 0 if MAJOR == 2 else keras.ops.not_equal(ids, 0)


class Encoder(Own):
    def __init__(self):
        super().__init__()
        self.attention = L.MultiHeadAttention(2, 6)
        self.dense_proj = keras.Sequential([L.Dense(4, "relu"), L.Dense(6)])
        self.layernorm_1, self.layernorm_2 = L.LayerNormalization(), L.LayerNormalization()
        self.supports_masking = True

    def call(self, x, mask=None):
        y = self.layernorm_1(x + self.attention(x, x, attention_mask=mask[:, None]))
        return self.layernorm_2(y + self.dense_proj(y))


class Heads(Own):
    def __init__(self):
        super().__init__()
        self.wq, self.wk, self.wv, self.combine = (L.Dense(6) for _ in range(4))

    def call(self, x):
        q, k, v = (
            tf.transpose(tf.reshape(f(x), (-1, T, 3, 2)), (0, 2, 1, 3))
            for f in (self.wq, self.wk, self.wv)
        )
        mixed = tf.nn.softmax(tf.matmul(q, k, transpose_b=True) / 2**0.5) @ v
        return self.combine(tf.reshape(tf.transpose(mixed, (0, 2, 1, 3)), (-1, T, 6)))


class Unit(Own):
    """A block with its norms first, around heads made of dense layers."""

    def __init__(self):
        super().__init__()
        self.att, self.ffn = Heads(), keras.Sequential([L.Dense(6, "gelu"), L.Dense(6)])
        self.norm1, self.norm2 = (L.LayerNormalization(epsilon=1e-6) for _ in range(2))

    def call(self, x):
        y = x + self.att(self.norm1(x))
        return y + self.ffn(self.norm2(y))


class Waves(Own):
    def call(self, x):
        angles = np.arange(T)[:, None] / 10000 ** (2 * (np.arange(6) // 2) / 6)
        return x + np.where(np.arange(6) % 2, np.cos(angles), np.sin(angles)).astype("float32")


def embedded(masked=False):
    ids = keras.Input((T,), dtype="int32")
    return ids, L.Embedding(ROWS, 6, mask_zero=masked)(ids)


def weighted_steps():
    layers = [L.Embedding(ROWS, 6), L.Bidirectional(L.LSTM(4, return_sequences=True)), Weigher()]
    layers += [L.Dropout(0.3), L.GRU(5), L.Dense(1, "sigmoid")]
    return keras.Sequential([keras.Input((T,)), *layers])


def query_first():
    ids, x = embedded()
    h, state, _ = L.LSTM(7, return_sequences=True, return_state=True)(x)
    context, weights = Focus()(state, h)
    return keras.Model(ids, [L.Dense(3, "softmax")(context), weights])


def masked_merges():
    """The mask passes through two RNNs, a sum and attention, or stops on the way."""
    ids, x = embedded(masked=True)
    h = L.Bidirectional(L.GRU(6, return_sequences=True), merge_mode="sum")(x)
    h = L.LSTM(6, return_sequences=True, recurrent_activation="hard_sigmoid")(h)
    h = L.Multiply()([L.Add()([h, x]), L.TimeDistributed(L.Dense(6, "sigmoid"))(x)])
    y = L.LayerNormalization()(L.Add()([h, L.MultiHeadAttention(2, 3, dropout=0.1)(h, h)]))
    pools = [L.GlobalAveragePooling1D()(y), L.GlobalMaxPooling1D()(y)]
    return keras.Model(ids, L.Dense(2, "softmax")(L.Concatenate()(pools)))


def masked_heads():
    """A padded query sees nothing, and the max pool reads it all the same."""
    ids, x = embedded(masked=True)
    y = L.MultiHeadAttention(2, 3, dropout=0.1)(x, x)
    z = L.Attention(use_scale=True)([y, y])
    pools = [L.GlobalMaxPooling1D()(y), L.GlobalAveragePooling1D()(z)]
    return keras.Model(ids, L.Dense(2, "softmax")(L.concatenate(pools)))


def masked_join():
    """Until Keras 3.4, one joined tensor's mask holds for both. Keras 2's Identity drops one."""
    ids, x = embedded(masked=True)
    h = L.GRU(5, return_sequences=True)(L.concatenate([x, L.Conv1D(3, 3, padding="same")(x)]))
    pools = [L.GlobalMaxPooling1D()(L.Attention()([h, h])), L.GRU(3)(L.Identity()(x))]
    return keras.Model(ids, L.Dense(2, "softmax")(L.concatenate(pools)))


def rescaled():
    """Keras 3's Rescaling hands the mask on, and Keras 2's doesn't."""
    layers = [L.Embedding(ROWS, 6, mask_zero=True), L.Rescaling(2.0)]
    layers += [L.GRU(4, return_sequences=True), Scorer(), L.Dense(2, "softmax")]
    return keras.Sequential([keras.Input((T,)), *layers])


def operators():
    ops = tf if MAJOR == 2 else keras.ops
    ids, x = embedded()
    x = x * 0.5 + np.random.default_rng(0).normal(size=(1, T, 6)).astype("float32")
    h = L.SimpleRNN(5, return_sequences=True)(L.Conv1D(4, 3, padding="causal")(x))
    a = ops.nn.softmax(L.Dense(1)(ops.tanh(h)), axis=1)
    pooled = (tf.reduce_sum if MAJOR == 2 else ops.sum)(a * h, axis=1)
    hidden = L.Dense(4, L.LeakyReLU(0.1))(L.concatenate([pooled, h[:, -1, :]]))
    return keras.Model(ids, L.Dense(3)(L.PReLU()(hidden)))  # logits


def nested_and_shared():
    inner = keras.Input((T, 6))
    shared = L.Dense(6, "tanh")
    block = keras.Model(inner, shared(L.AdditiveAttention()([shared(inner), inner])))
    ids, x = embedded()
    head = keras.Sequential([L.Dense(4, "relu"), L.BatchNormalization(), L.Dense(2, "softmax")])
    return keras.Model(ids, head(L.Flatten()(block(block(x)))))


def lambdas():
    ids, x = embedded()
    h = L.GRU(5, return_sequences=True, reset_after=False)(x)
    last = L.Lambda(lambda t: t[:, -1, :], output_shape=(5,))(h)
    a = L.Activation("softmax")(L.Dot((2, 1))([L.Dense(5, use_bias=False)(h), last]))
    mixed = L.Lambda(lambda t: tf.reduce_sum(t[0] * t[1][..., None], 1), output_shape=(5,))([h, a])
    top = L.Lambda(lambda t: tf.reduce_max(t, axis=1), output_shape=(5,))(h)
    return keras.Model(ids, L.Dense(2, "softmax")(L.concatenate([mixed, top])))


def masked_encoder():
    ids = keras.Input((T,), dtype="int32")
    y = L.GlobalMaxPooling1D()(Encoder()(Placed()(ids)))
    return keras.Model(ids, L.Dense(1, "sigmoid")(y))


def norms_first():
    ids, x = embedded()
    y = L.GlobalAveragePooling1D()(Unit()(Unit()(Waves()(x))))
    return keras.Model(ids, L.Dense(3, "softmax")(y))


def each_feature():
    ids, x = embedded()
    return keras.Model(
        ids, L.Dense(2, "softmax")(EachFeature()(L.LSTM(4, return_sequences=True)(x)))
    )


def inner_dense():
    ids, x = embedded()
    h = L.GRU(4, return_sequences=True)(x)
    return keras.Model(ids, L.Dense(2, "softmax")(L.Dense(3, "elu")(Scorer()(h))))


def windows():
    layers = [L.Embedding(ROWS, 6), L.Conv1D(5, 2, activation="relu"), L.MaxPooling1D()]
    layers += [L.Bidirectional(L.GRU(3, return_sequences=True)), Scorer(), L.Dense(2, "softmax")]
    return keras.Sequential([keras.Input((T,)), *layers])


CASES = {  # the model, its padding, and how Keras 2 and Keras 3 save it
    "weighted_steps": (weighted_steps, "pre", "m.keras", "m.h5"),
    "query_first": (query_first, "post", "saved", "m.keras"),
    "masked_merges": (masked_merges, "post", "m.h5", "m.keras"),
    "masked_heads": (masked_heads, "pre", "m.keras", "json"),
    "masked_join": (masked_join, "pre", "m.h5", "m.keras"),
    "rescaled": (rescaled, "pre", "m.h5", "m.keras"),
    "operators": (operators, "pre", "m.h5", "m.keras"),
    "nested_and_shared": (nested_and_shared, "post", "m.h5", "m.keras"),
    "lambdas": (lambdas, "post", "json", "m.keras"),
    "masked_encoder": (masked_encoder, "post", "m.keras", "m.keras"),
    "norms_first": (norms_first, "pre", "m.h5", "m.keras"),
    "each_feature": (each_feature, "pre", "m.weights.h5", "m.weights.h5"),
    "windows": (windows, "pre", "m.h5", "m.keras"),
    "inner_dense": (inner_dense, "post", "m.keras", "m.h5"),
}


def save(model, how, folder):
    if how == "saved":
        model.save(folder / how, save_traces=False)
        shutil.make_archive(folder / how, "zip", folder / how)
        shutil.rmtree(folder / how)
    elif how == "json":
        (folder / "model.json").write_text(model.to_json())
        model.save_weights(folder / ("w.h5" if MAJOR == 2 else "w.weights.h5"))
    else:
        (model.save_weights if "weights" in how else model.save)(str(folder / how))


def write(name):
    make, padding, *ways = CASES[name]
    model, random = make(), np.random.default_rng(zlib.crc32(name.encode()))
    for weight in model.weights:
        values = random.normal(size=weight.shape) * (1 if "embeddings" in weight.name else 0.6)
        weight.assign(abs(values) + 0.5 if "variance" in weight.name else values)
    rows = [[WORDS.index(w) if w in WORDS else 1 for w in text.split()][:T] for text in TEXTS]
    pads = [[0] * (T - len(row)) for row in rows]
    ids = np.array([p + r if padding == "pre" else r + p for r, p in zip(rows, pads, strict=True)])
    answers = np.array(tf.nest.flatten(model(ids.astype("int32")))[0], float)
    answers = tf.nn.softmax(answers).numpy() if name == "operators" else answers
    answers = np.hstack([1 - answers, answers]) if answers.shape[1] == 1 else answers

    shutil.rmtree(folder := Path(__file__).parent / f"{ERA}_{name}", ignore_errors=True)
    folder.mkdir()
    save(model, ways[MAJOR - 2], folder)
    (folder / "vocab.txt").write_text("\n".join(WORDS))
    case = {
        "written_by": f"tensorflow {tf.__version__} / keras {keras.__version__}",
        "files": sorted(path.name for path in folder.iterdir()),
        "settings": SETTINGS
        | {"padding": padding}
        | ({"maxlen": T} if "weights" in ways[0] else {}),
        "examples": [
            {"text": text, "ids": row.tolist(), "probabilities": p.round(6).tolist()}
            for text, row, p in zip(TEXTS, ids, answers, strict=True)
        ],
    }
    (folder / "expected.json").write_text(json.dumps(case))


for name in sys.argv[1:] or CASES:
    write(name)
