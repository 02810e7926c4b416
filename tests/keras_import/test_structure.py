"""Every tensor has a place, and a config that says more than our model can do is refused."""

import json
from dataclasses import replace

import h5py
import numpy as np
import pytest

from tests.uploads import CASES, copied, edit_config, files, opened, read, refusal
from viz_attn import InputError
from viz_attn.files.contents import Layer
from viz_attn.keras_import.wired import Wired
from viz_attn.loading import open_contents


def sizes(contents):
    return open_contents(contents).network.structure.sizes


@pytest.mark.parametrize("name", CASES)
def test_an_extra_tensor_in_any_layer_is_refused(name):
    contents = read(*files(name))
    for i, layer in enumerate([*contents.layers, Layer("stray", {})]):
        spoiled = replace(layer, tensors=layer.tensors | {"stowaway": np.ones((5, 3, 2))})
        layers = [*contents.layers[:i], spoiled, *contents.layers[i + 1 :]]
        with pytest.raises(InputError, match=r"stowaway|pooling|Pooling|ttention|of its own"):
            open_contents(replace(contents, layers=layers))


def optional(layer):
    """A pooling may have no bias, and then no query either: such a layer is asked about."""
    return {"bias", "query"} if "query" in layer.tensors else set()


@pytest.mark.parametrize("name", ["k2_weights_h5", "k2_keyquery_lambda_mask", "k2_multi_head"])
def test_no_tensor_can_go_missing_unnoticed(name):
    contents = read(*files(name))
    for i, layer in enumerate(contents.layers):
        for gone in layer.tensors.keys() - {"attention_b"} - optional(layer):
            tensors = {key: array for key, array in layer.tensors.items() if key != gone}
            rest = [replace(layer, tensors=tensors)] if tensors else []
            layers = [*contents.layers[:i], *rest, *contents.layers[i + 1 :]]
            with pytest.raises(InputError, match=r"missing|lack|fits none|no form"):
                open_contents(replace(contents, layers=layers))


@pytest.mark.parametrize(
    ("gone", "message"),
    [
        ("classifier/vars/1", "classifier/vars/1 (the bias) is missing"),
        ("bi_rnn/backward_layer/cell/vars/2", "backward_layer/cell/vars/2 (the bias) is missing"),
        ("bi_rnn/backward_layer", "backward tensors of bi_rnn are missing"),
        ("bi_rnn", "fits none of the forms"),
        ("embedding", "embedding is missing"),
        ("attention", "attention pooling is missing"),
        ("classifier", "dense layer after attention is missing"),
    ],
)
def test_what_is_missing_is_named(gone, message, tmp_path):
    weights, words = copied("k3_weights_h5", tmp_path)
    with h5py.File(weights, "a") as root:
        del root[gone]
    assert message in refusal(weights, words)


def test_names_and_file_order_do_not_matter_where_shapes_decide():
    contents = read(*files("k2_dense_ffn"))
    renamed = [
        replace(x, path=x.path.replace("bidirectional", "z") if "ward" in x.path else f"part{i}")
        for i, x in enumerate(contents.layers)
    ]
    assert sizes(replace(contents, layers=renamed[::-1])) == sizes(contents)


@pytest.mark.parametrize(
    "layer",
    [
        Layer("layer_normalization", {"vars/0": np.ones(18), "vars/1": np.ones(18)}),
        Layer("score", {"vars/0": np.ones((18, 1))}, label="dense_3"),
        Layer("score", {"vars/0": np.ones((18, 1)), "vars/1": np.ones(1)}),
    ],
)
def test_a_layer_that_only_looks_like_raffel_pooling_is_not_taken_for_it(layer):
    contents = read(*files("k3_weights_h5"))
    contents.layers = [layer if old.path == "attention" else old for old in contents.layers]
    with pytest.raises(InputError, match="attention pooling is missing"):
        open_contents(contents)


def layer_config(config, kind):
    return next(x["config"] for x in config["config"]["layers"] if x["class_name"] == kind)


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("Dense", {"activation": "my_own"}, "my_own, which can't be reproduced"),
        ("Dense", {"units": 10}, "config doesn't fit layers/dense"),
        ("Dense", {"use_bias": False}, "config doesn't fit layers/dense"),
        ("Embedding", {"input_dim": 10**12}, "config doesn't fit layers/embedding"),
        ("Bidirectional", {"merge_mode": "sum"}, "fits none of the forms"),
        ("Bidirectional", {"layer": 3}, "config of model.keras is damaged"),
        ("TextVectorization", {"ngrams": 2}, "n-grams"),
        ("TextVectorization", {"vocabulary_size": 50}, "Upload the vocabulary"),
        ("TextVectorization", {"output_sequence_length": "9"}, "maxlen must be"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(kind, change, message, tmp_path):
    [model] = copied("k3_context_vectorizer", tmp_path)
    edit_config(model, lambda config: layer_config(config, kind).update(change))
    assert message in refusal(model)


@pytest.mark.parametrize("direction", ["layer", "backward_layer"])
@pytest.mark.parametrize("option", ["activation", "recurrent_activation"])
def test_directions_with_different_activations_are_no_birnn_of_ours(direction, option, tmp_path):
    def edit(config):
        layer_config(config, "Bidirectional")[direction]["config"][option] = "relu"

    [model] = copied("k3_context_vectorizer", tmp_path)
    edit_config(model, edit)
    assert isinstance(opened(model).network, Wired)


def test_a_vocabulary_path_in_a_config_is_not_opened(tmp_path):
    [model] = copied("k3_given_vocabulary", tmp_path)
    (words := tmp_path / "private.txt").write_text("a\nb")
    edit_config(model, lambda c: layer_config(c, "TextVectorization").update(vocabulary=str(words)))
    assert "no vocabulary" in refusal(model)


@pytest.mark.parametrize("place", [0, 1, 2, 3, 5])
def test_a_layer_without_weights_on_the_way_is_not_ignored(place, tmp_path):
    weights, model, words = copied("old_json_and_weights", tmp_path)
    config = json.loads(model.read_text())
    config["config"]["layers"].insert(place, {"class_name": "Lambda", "config": {"name": "twice"}})
    model.write_text(json.dumps(config))
    try:
        assert "form_of_twice" in opened(weights, model, words).missing({})
    except InputError as error:
        assert "twice (Lambda)" in str(error)


@pytest.mark.parametrize(
    ("name", "group"), [("k2_gru_hard_sigmoid", ""), ("k3_relu_weights", "layers/")]
)
def test_a_branch_that_weights_alone_give_away_is_refused(name, group, tmp_path):
    paths = copied(name, tmp_path)
    with h5py.File(next(path for path in paths if path.suffix == ".h5"), "a") as root:
        root.create_group(f"{group}concatenate_1")
    assert "concatenate_1 has no tensors, but" in refusal(*paths)


def test_old_masking_that_our_rnn_cannot_reproduce_is_refused():
    contents = replace(read(*files("k3_stacked_birnn")), keras_version="2.2.4")
    with pytest.raises(InputError, match="repeats its last output"):
        open_contents(contents).build(CASES["k3_stacked_birnn"]["settings"])


def test_an_order_that_nothing_records_is_asked_for():
    assert set(opened(*files("k3_unordered")).choices("layer_order")) == {
        "mix, adjust",
        "adjust, mix",
    }
