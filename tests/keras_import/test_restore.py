"""Our own files come back whole, and are trusted no more than any other upload."""

import json
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest

from tests.uploads import CASES, edit_config, examples, files, opened, refusal
from viz_attn import InputError, load_classifier, nn
from viz_attn.loading import BUNDLED


def copy(path, folder):
    return Path(shutil.copy(path, folder))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "mine.keras"
    opened(*files("k2_dense_ffn")).build(CASES["k2_dense_ffn"]["settings"]).save(path)
    return path


@pytest.mark.parametrize(
    "name",
    [
        "k3_context_vectorizer",
        "k2_training_checkpoint",
        "k3_mask_stops",
        "k3_legacy_h5",
        "k2_relu_cells",
    ],
)
def test_a_saved_model_opens_with_no_questions_here_and_in_keras(name, tmp_path):
    original = opened(*files(name)).build(CASES[name]["settings"])
    original.save(tmp_path / "a.keras")
    again, expected = opened(tmp_path / "a.keras"), examples(name)
    np.testing.assert_allclose(again.predict(expected), [*expected.values()], atol=1e-5)
    assert (again.class_names, again.unchecked) == (original.class_names, True)
    ids = np.array([example["ids"] for example in CASES[name]["examples"]])
    in_keras = keras.saving.load_model(tmp_path / "a.keras")
    np.testing.assert_allclose(in_keras(ids), [*expected.values()], atol=1e-5)


@pytest.mark.parametrize("name", ["english", "english-raffel", "chinese"])
def test_a_bundled_model_read_as_an_upload_is_the_same_model(name):
    texts = ["Not bad, not great.", "房间很干净"]
    expected = load_classifier(name).predict(texts)
    np.testing.assert_allclose(
        opened(BUNDLED / f"{name}.keras").predict(texts), expected, atol=1e-6
    )


def test_examples_check_a_saved_model_and_settings_are_refused(saved):
    assert not load_classifier(saved, examples=examples("k2_dense_ffn")).unchecked
    with pytest.raises(InputError, match="doesn't reproduce"):
        load_classifier(saved, examples={"lovely": [0.3, 0.3, 0.4]})
    assert load_classifier(saved, class_names="a, b, c").class_names == ("a", "b", "c")
    with pytest.raises(InputError, match="Leave out padding"):
        load_classifier(saved, padding="pre")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"vocab_size": 10**12}, "vocab_size is 1000000000000, but the tensors say 98"),
        ({"units": 10**6}, "the tensors say [9]"),
        ({"maxlen": 10**9}, "doesn't fit layers/raffel_pooling"),
        ({"dense_activation": {"class_name": "__lambda__"}}, "dense_activation must be"),
        ({"last_activation": "exponential"}, "last_activation must be"),
        ({"metadata": "{"}, "damaged"),
    ],
)
def test_a_changed_config_is_refused(saved, change, message, tmp_path):
    edit_config(path := copy(saved, tmp_path), lambda c: c["config"].update(change))
    assert message in refusal(path)


def growing():
    steps = [{"type": "Replace", "pattern": {"String": "z"}, "content": "zzzz"}] * 9
    return {"Subwords": {"definition": json.dumps({"normalizer": {"normalizers": steps}})}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "Upgrade viz-attn"),
        ({"class_names": ["a"]}, "class_names doesn't fit"),
        ({"padding": "middle"}, "padding doesn't fit"),
        ({"tokenizer": {"KerasWords": {"vocabulary": {"a": 98}}}}, "tokenizer doesn't fit"),
        ({"tokenizer": {"Other": {}}}, "damaged"),
        ({"tokenizer": growing()}, "far longer"),
        ({"surprise": True}, "damaged"),
    ],
)
def test_changed_metadata_is_refused(saved, change, message, tmp_path):
    def edit(config):
        config["config"]["metadata"] = json.dumps(json.loads(config["config"]["metadata"]) | change)

    edit_config(path := copy(saved, tmp_path), edit)
    assert message in refusal(path)


def test_a_regularizer_in_the_file_is_never_built(saved, tmp_path):
    regularizer = {"module": "no_such_module", "class_name": "Thing", "config": {}}
    path = copy(saved, tmp_path)
    edit_config(path, lambda c: c["config"]["pooling_options"].update(W_regularizer=regularizer))
    assert opened(path).model.network.pooling.W_regularizer is None


def test_a_users_own_keras_model_made_of_our_layers_opens(tmp_path):
    layers = [keras.layers.Embedding(86, 4), nn.BiRNN(3), nn.ContextPooling()]
    model = keras.Sequential([keras.Input((19,)), *layers, keras.layers.Dense(2, "softmax")])
    model.set_weights([np.random.default_rng(1).normal(size=w.shape) for w in model.weights])
    model.save(tmp_path / "own.keras")
    imported = opened(tmp_path / "own.keras", files("k3_raffel_no_bias")[1])
    assert imported.recorded["pooling"] == "context"
    example = CASES["k3_raffel_no_bias"]["examples"][0]
    settings = CASES["k3_raffel_no_bias"]["settings"]
    found = imported.build({key: settings[key] for key in imported.missing({})}).predict(
        [example["text"]]
    )
    np.testing.assert_allclose(found, model(np.array([example["ids"]])), atol=1e-5)
