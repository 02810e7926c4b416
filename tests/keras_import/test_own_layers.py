"""A class of the author's is never run as Keras's own, and is named where it is in the way."""

import json

import h5py
import keras
import numpy as np
import pytest
from keras import layers, ops

from tests.uploads import opened, refusal
from viz_attn import InputError, load_classifier

TEXT, IDS = "c a b", np.array([[3, 1, 2, 0, 0]])
SETTINGS = {"preset": "Keras Tokenizer", "padding": "post", "truncating": "post"}
SETTINGS |= {"split": "whitespace", "oov_id": None}


class Pooling(layers.Layer):
    """Its bias has a number for each feature, so each feature gets a softmax."""

    def build(self, shape):
        self.W, self.b = self.add_weight((shape[-1], 1)), self.add_weight(shape[-1:])

    def call(self, h):
        return ops.sum(h * ops.softmax(ops.tanh(ops.matmul(h, self.W) + self.b), 1), 1)


def doubling(base):
    """A subclass with its parent's name, as a script would define it."""

    def call(self, inputs):
        return 2 * base.call(self, inputs)

    return type(base.__name__, (base,), {"call": call, "__module__": "__main__"})


def saved(path, *steps):
    model = keras.Sequential([keras.Input((5,)), *steps, layers.Dense(2, "softmax")])
    random = np.random.default_rng(0)
    model.set_weights([0.5 * random.normal(size=w.shape) for w in model.get_weights()])
    model.save(path)
    (words := path.with_name("words.json")).write_text(json.dumps({"a": 1, "b": 2, "c": 3}))
    return model, (path, words)


def edit_layer(path, number, change):
    with h5py.File(path, "a") as root:
        config = json.loads(root.attrs["model_config"])
        change(config["config"]["layers"][number])
        root.attrs["model_config"] = json.dumps(config)


def gives(model, files, **forms):
    settings = SETTINGS | {"pooling": "features_bias", "attention_skips_padding": False} | forms
    settings |= {"mask_passes_through": None} if forms else {}
    assert forms.keys() <= set(opened(*files).missing({}))
    classifier = load_classifier(files, **settings)
    np.testing.assert_allclose(classifier.predict([TEXT]), model(IDS), atol=1e-5)


def test_a_subclass_named_embedding_is_asked_about(tmp_path):
    model, files = saved(tmp_path / "m.keras", doubling(layers.Embedding)(4, 4), Pooling())
    gives(model, files, form_of_embedding="tokens_scaled")


@pytest.mark.parametrize(
    "step",
    [
        lambda: doubling(layers.Dense)(4),
        lambda: doubling(layers.Conv1D)(4, 1),
        lambda: layers.TimeDistributed(doubling(layers.Dense)(4)),
        lambda: layers.Dense(4, doubling(layers.ReLU)()),
        lambda: doubling(layers.Activation)("tanh"),
    ],
)
def test_no_subclass_opens_as_its_parent(step, tmp_path):
    pool = layers.GlobalMaxPooling1D()
    _, files = saved(tmp_path / "m.keras", layers.Embedding(4, 4), step(), pool)
    with pytest.raises(InputError, match=r"its own|your own|(pooling|form_of_\w+):"):
        load_classifier(files, **SETTINGS)


def test_in_an_h5_a_config_that_keras_would_not_write_gives_a_class_away(tmp_path):
    model, files = saved(tmp_path / "m.h5", doubling(layers.Embedding)(4, 4), Pooling())
    own = {"name": model.layers[0].name, "trainable": True, "input_dim": 4, "output_dim": 4}
    edit_layer(files[0], 1, lambda layer: layer.update(config=own))
    gives(model, files, form_of_embedding="tokens_scaled")


def test_a_layer_whose_config_has_no_name_gets_its_tensors(tmp_path):
    model, files = saved(tmp_path / "m.h5", layers.Embedding(4, 4), Pooling(), layers.Dense(3))
    edit_layer(files[0], 2, lambda layer: layer["config"].pop("name"))
    gives(model, files)


def test_a_pooling_that_fits_only_forms_that_do_not_pool_is_named(tmp_path):
    class Wide(layers.Layer):
        def build(self, shape):
            self.gain = self.add_weight((9, 4))

        def call(self, h):
            return ops.sum(h * ops.softmax(h * self.gain[:5], 1), 1)

    _, files = saved(tmp_path / "m.keras", layers.Embedding(4, 4), Wide(name="mine"))
    assert "mine (Wide) has code of its own" in refusal(*files)


def test_the_layer_in_the_way_is_named_among_weights_with_no_graph(tmp_path):
    class Asking(layers.Layer):
        def __init__(self):
            super().__init__()
            self.keys, self.query, self.score = layers.Dense(3), layers.Dense(3), layers.Dense(1)

        def call(self, given):
            h, *states = given
            asked = self.query(ops.concatenate(states, -1))[:, None]
            return ops.sum(h * ops.softmax(self.score(ops.tanh(self.keys(h) + asked)), 1), 1)

    class Mine(keras.Model):
        def __init__(self):
            super().__init__()
            self.embedding, self.attention = layers.Embedding(4, 6), Asking()
            rnn = layers.LSTM(2, return_sequences=True, return_state=True)
            self.encoder, self.dense = layers.Bidirectional(rnn), layers.Dense(2)

        def call(self, ids):
            return self.dense(self.attention(self.encoder(self.embedding(ids))))

    (model := Mine())(IDS)
    model.save_weights(path := tmp_path / "m.weights.h5")
    (words := tmp_path / "words.json").write_text('{"a": 1, "b": 2, "c": 3}')
    assert "The layer attention " in refusal(path, words)
