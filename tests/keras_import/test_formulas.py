"""Poolings with the same tensors are told apart by their owner or by examples, and never by us."""

import json

import keras
import numpy as np
import pytest
from keras import layers, ops

from tests.uploads import opened
from viz_attn import InputError
from viz_attn.formulas import FORMULAS
from viz_attn.loading import complete

WORDS = ["<PAD>", "<UNK>", "good", "bad", "film", "not"]
TEXTS = {"good film": [2, 4, 0, 0], "not bad film not": [5, 3, 4, 5], "bad": [3, 0, 0, 0]}
KNOWN = {"maxlen": 4, "padding": "post", "truncating": "post", "attention_skips_padding": False}
KNOWN |= {"split": "whitespace", "lower": True, "filters": ""}
KNOWN |= {"index_offset": 0, "start_id": None, "oov_id": 1}
SCORES = {  # as their authors write them
    "raffel": lambda h, W: ops.tanh(h @ W),
    "linear": lambda h, W: h @ W,
    "relu": lambda h, W: ops.relu(h @ W),
    "zhou": lambda h, W: ops.tanh(h) @ W,
    "tanh_first": lambda h, W: ops.tanh(h) @ W,
    "key_query": lambda h, W, b, u: (h @ W + b) @ u,
    "context": lambda h, W, b, u: ops.tanh(h @ W + b) @ u,
    "context_linear": lambda h, W, b, u: (h @ W + b) @ u,
    "context_relu": lambda h, W, b, u: ops.relu(h @ W + b) @ u,
    "context_scaled": lambda h, W, b, u: ops.relu(h @ W + b) @ u / 6**0.5,
}


class Attention(layers.Layer):
    def __init__(self, formula):
        super().__init__()
        self.formula = formula
        projects = formula.startswith(("key", "context"))
        for shape in [(6, 6), (6,), (6, 1)] if projects else [(6, 1)]:
            self.add_weight(shape)

    def call(self, h):
        tensors = [weight.value for weight in self.weights]
        a = ops.softmax(SCORES[self.formula](h, *tensors), 1)
        summed = ops.sum(a * (h @ tensors[0] + tensors[1] if self.formula == "key_query" else h), 1)
        return ops.tanh(summed) if self.formula == "zhou" else summed, a[..., 0]


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_formula_is_asked_for_found_from_examples_and_saved(formula, tmp_path):
    ids = keras.Input((4,), dtype="int32")
    rnn = layers.Bidirectional(layers.GRU(3, return_sequences=True))
    pooled, weights = Attention(formula)(rnn(layers.Embedding(6, 4)(ids)))
    model = keras.Model(ids, layers.Dense(3, "softmax")(pooled))
    random = np.random.default_rng(0)
    model.set_weights([random.normal(size=w.shape) for w in model.weights])
    model.save(tmp_path / "m.keras")
    (tmp_path / "words.json").write_text(json.dumps(WORDS))
    expected, attention = keras.Model(ids, [model.output, weights])(np.array([*TEXTS.values()]))

    imported = opened(tmp_path / "m.keras", tmp_path / "words.json")
    with pytest.raises(InputError, match=f"pooling: .*'{formula}'"):
        imported.build(KNOWN)
    complete(imported, KNOWN, zip(TEXTS, np.array(expected), strict=True)).save(
        tmp_path / "a.keras"
    )
    result = opened(tmp_path / "a.keras").explain("not bad film not")
    np.testing.assert_allclose(result.attention, attention[1], atol=1e-5)
    np.testing.assert_allclose(result.probabilities, expected[1], atol=1e-5)
