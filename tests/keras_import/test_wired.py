"""Models of any shape give what the Keras that saved them gave, or don't open."""

import json
import zipfile

import numpy as np
import pytest

from tests.graph_cases import GRAPHS, contents, examples, files, layer_in
from tests.uploads import edit_config, opened, refusal
from viz_attn import InputError, load_classifier
from viz_attn.loading import complete, open_contents
from viz_attn.models.birnn import BiRNNModel
from viz_attn.sharing.packing import pack, unpack

QUICK = ("k3_tutorial_transformer", "k2_dense_repeat_lambda", "k2_masked_merges", "k3_luong")
BUILT_IN = ("masked_merges", "masked_join", "nested_and_shared")


def cases(names):
    return [pytest.param(n, marks=[] if n in QUICK else pytest.mark.slow) for n in names]


def check(classifier, name):
    for example in GRAPHS[name]["examples"]:
        real, result = np.array(example["ids"]) != 0, classifier.explain(example["text"])
        np.testing.assert_allclose(result.probabilities, example["probabilities"], atol=2e-5)
        if "attention" in example:
            np.testing.assert_allclose(
                result.attention, np.array(example["attention"])[real], atol=2e-5
            )
        if "maps" in example:
            maps = classifier.attend(example["text"]).weights
            np.testing.assert_allclose(maps, example["maps"], atol=2e-5)


@pytest.mark.parametrize("name", cases(GRAPHS))
def test_examples_lead_to_what_keras_gave_and_so_does_the_saved_file(name, tmp_path):
    classifier = complete(opened(*files(name)), GRAPHS[name]["settings"], examples(name))
    check(classifier, name)
    classifier.save(tmp_path / "a.keras")
    check(again := opened(tmp_path / "a.keras"), name)
    assert again.unchecked == classifier.unchecked


@pytest.mark.parametrize("name", GRAPHS)
def test_custom_code_is_asked_about_and_keras_own_layers_are_not(name):
    case = GRAPHS[name]
    missing = opened(*files(name)).missing(case["settings"])
    if case.get("built_in_only") or name.endswith(BUILT_IN) or name == "k2_masked_heads":
        assert missing == []
    elif name.endswith("operators"):
        assert missing == ["output_activation"]  # it gives logits
    elif name.endswith("masked_heads"):
        assert missing == ["keras_version"]  # to_json leaves that out
    else:
        assert any(key == "pooling" or key.startswith("form_of_") for key in missing)


def test_a_graph_that_is_our_birnn_takes_its_fast_routes():
    name = "k2_pickled_tokenizer"
    classifier = opened(*files(name)).build(GRAPHS[name]["settings"] | {"pooling": "raffel"})
    assert isinstance(classifier.model, BiRNNModel)


@pytest.mark.parametrize(
    ("name", "key", "form"),
    [
        ("k2_skip_weighted_average", "pooling", "linear"),
        ("k2_yang_column", "pooling", "context"),
        ("k2_dense_repeat_lambda", "form_of_lambda", "sum"),
        ("k2_additive_pairs", "form_of_seq_self_attention", "additive_pairs"),
        ("k2_tutorial_transformer", "form_of_transformer_block", "post_norm"),
    ],
)
def test_the_form_that_a_name_suggests_comes_first(name, key, form):
    assert next(iter(opened(*files(name)).choices(key))) == form


def test_a_form_that_does_not_fit_is_refused():
    with pytest.raises(InputError, match=r"form_of_lambda must be one of \['sum'\]"):
        opened(*files("k2_dense_repeat_lambda")).known({"form_of_lambda": "post_norm"})


def test_examples_of_another_model_open_nothing():
    name = "k3_bahdanau"
    with pytest.raises(InputError, match="None of the settings fits"):
        complete(opened(*files(name)), GRAPHS[name]["settings"], dict.fromkeys(examples(name), 0.3))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    name, path = "k2_dense_repeat_lambda", tmp_path_factory.mktemp("saved") / "a.keras"
    opened(*files(name)).build(GRAPHS[name]["settings"] | {"form_of_lambda": "sum"}).save(path)
    return path


def test_a_graph_is_shared_as_its_saved_file(saved):
    again = unpack(pack("classifier", "mine", opened(saved)))
    check(again, "k2_dense_repeat_lambda")


def test_examples_lift_the_mark_of_a_saved_graph(saved):
    assert opened(saved).unchecked
    assert not load_classifier(saved, examples=examples("k2_dense_repeat_lambda")).unchecked


def test_a_saved_graph_holds_no_bytecode_and_says_its_format_where_older_versions_look(saved):
    written = zipfile.Path(saved, "config.json").read_text()
    code = layer_in(contents("k2_dense_repeat_lambda").config, "Lambda")["config"]["function"][0]
    assert code[:20] not in written
    config = json.loads(written)
    assert config["registered_name"] == "viz_attn>BiRNNAttention"
    assert json.loads(config["config"]["metadata"])["format"] > 1


@pytest.mark.parametrize(
    "change",
    [
        lambda config: config["graph"]["settings"].pop("form_of_lambda"),
        lambda config: config["graph"]["settings"].update(form_of_lambda="eval"),
        lambda config: config["graph"]["settings"].update(maxlen=10**9),
        lambda config: config["graph"]["layers"].pop(),
        lambda config: config.update(vocab_size=10**6),
    ],
)
def test_a_saved_graph_is_trusted_no_more_than_an_upload(saved, change, tmp_path):
    (copy := tmp_path / "a.keras").write_bytes(saved.read_bytes())
    edit_config(copy, lambda config: change(config["config"]))
    assert refusal(copy)


def test_a_refusal_names_the_layer_and_the_way_from_memory():
    found = contents("k3_bahdanau")
    found.layers[0].tensors["vars/2"] = np.ones((2, 3, 4), np.float32)
    with pytest.raises(InputError) as caught:
        open_contents(found)
    message = str(caught.value)
    assert "bahdanau_attention (BahdanauAttention) has code of its own" in message
    assert "viz_attn.load_classifier(model, tokenizer=tokenizer)" in message
    assert "vars/" not in message
