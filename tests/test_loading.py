import json
import re
import subprocess
import sys

import numpy as np
import pytest

from tests.uploads import CASES, CLASSIFIERS, FOLDER, LAYERS, examples, files, opened
from viz_attn import InputError, load_attention_layer, load_classifier
from viz_attn.keras_import.settings import SETTINGS


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_gives_what_keras_gave(name):
    classifier = load_classifier(files(name), **CASES[name]["settings"])
    for example in CASES[name]["examples"]:
        ids, attention = np.array(example["ids"]), np.array(example["attention"])
        fed = classifier.model.cut(classifier.model.tokenizer.encode(example["text"]).ids)
        assert fed.tolist() == ids[ids != 0].tolist()
        if not ids.any():
            continue
        result = classifier.explain(example["text"])
        np.testing.assert_allclose(result.probabilities, example["probabilities"], atol=1e-5)
        np.testing.assert_allclose(result.attention, attention[ids != 0], atol=1e-5)
        assert result.padding_attention == pytest.approx(attention[ids == 0].sum(), abs=1e-5)
    assert classifier.unchecked


@pytest.mark.parametrize("name", LAYERS)
def test_a_multi_head_layer_gives_what_keras_gave(name):
    layer = load_attention_layer(files(name), **CASES[name]["settings"])
    for run in CASES[name]["runs"]:
        masks = {mask: run[mask] for mask in ("q_mask", "v_mask", "a_mask")}
        maps = layer.attend(CASES[name]["input"], **masks)
        np.testing.assert_allclose(maps.weights[0], run["attention"], atol=1e-5)
        np.testing.assert_allclose(maps.output, run["output"], atol=1e-5)


@pytest.mark.parametrize("name", CASES)
def test_exactly_the_unrecorded_settings_are_asked_for(name):
    imported, settings = opened(*files(name)), CASES[name]["settings"]
    assert imported.missing(settings) == []
    if "padding" in imported.missing({}):  # it is moot only once both masks are known to be on
        settings = {"padding": "post"} | settings
    for key in CASES[name]["settings"].keys() - {"class_names", "scaled"}:
        with pytest.raises(InputError) as caught:
            imported.build({k: v for k, v in settings.items() if k != key})
        assert set(re.findall(r"\w+", str(caught.value))) & SETTINGS.keys() == {key}


def test_one_error_lists_every_missing_setting():
    with pytest.raises(InputError) as caught:
        load_classifier(files("k2_checkpoint"))
    listed = re.findall(r"^  (\w+): ", str(caught.value), re.MULTILINE)
    assert set(listed) == CASES["k2_checkpoint"]["settings"].keys() - {"class_names"}


@pytest.mark.parametrize(
    ("name", "preset", "settled"),
    [
        ("k2_dense_ffn", "Keras IMDB ids", "split lower filters index_offset start_id oov_id"),
        ("k2_chinese_characters", "Chinese characters", "split"),
        ("k2_lstm_masked_sigmoid", "Keras Tokenizer", ""),  # pad_sequences is no part of it
        ("k2_lstm_masked_sigmoid", "TextVectorization", ""),
    ],
)
def test_a_preset_fills_only_what_its_name_settles(name, preset, settled):
    truth = CASES[name]["settings"]
    assert opened(*files(name)).preset(preset) == {key: truth[key] for key in settled.split()}


@pytest.mark.parametrize(
    ("words", "preset", "refuted"),
    [
        (["<PAD>", "<START>", "<UNK>", "<UNUSED>", "the"], "Keras IMDB ids", "index_offset"),
        (["the", "film"], "Keras Tokenizer", "index_offset"),
        (["the", "film"], "TextVectorization", "index_offset"),
        (["", "[UNK]", "The"], "TextVectorization", "lower"),
        (["", "the", "film!"], "Keras Tokenizer", "filters"),
        (["", "nothing", "film"], "Keras Tokenizer", "oov_id"),
        (["<PAD>", "<UNK>", "房间"], "Chinese characters", "split"),
    ],
)
def test_a_preset_leaves_what_the_vocabulary_puts_in_doubt(words, preset, refuted, tmp_path):
    (path := tmp_path / "words.json").write_text(json.dumps(words))
    imported = opened(files("k2_dense_ffn")[0], path)
    assert refuted in imported.missing(imported.preset(preset))


def test_padding_with_another_id_is_asked_about_and_refused(tmp_path):
    (path := tmp_path / "words.json").write_text(json.dumps(["<unk>", "<pad>", "the"]))
    imported, settings = opened(files("k2_dense_ffn")[0], path), CASES["k2_dense_ffn"]["settings"]
    assert imported.missing(settings) == ["pad_id"]
    with pytest.raises(InputError, match="padded with id 0"):
        imported.build(settings | {"pad_id": 1, "spare_rows": True})


def test_a_preset_yields_to_the_files_and_to_the_user():
    name = "k2_lstm_masked_sigmoid"
    classifier = load_classifier(
        FOLDER / name, preset="TextVectorization", **CASES[name]["settings"]
    )
    expected = examples(name)
    np.testing.assert_allclose(classifier.predict(expected), [*expected.values()], atol=1e-5)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"paddng": "pre"}, "Did you mean padding"),
        ({"padding": "left"}, "'pre' or 'post', not 'left'"),
        ({"lower": "false"}, "True or False"),
        ({"lower": 1}, "True or False"),
        ({"maxlen": 400}, "the files record 20"),
        ({"oov_id": 90}, "has 90 rows"),
        ({"start_id": -1}, "whole number or None"),
        ({"class_names": ["only"]}, "2 different names"),
        ({"class_names": ["same", "same"]}, "2 different names"),
        ({"recurrent_activation": ["sigmoid"] * 2}, "has 2 values for 1 layer"),
        ({"pooling": "context"}, "For these tensors, pooling must be"),
        ({"layer_order": "a, b"}, "layer_order must be"),
    ],
)
def test_a_bad_setting_is_named(setting, message):
    with pytest.raises(InputError, match=message):
        opened(*files("k2_checkpoint")).build(CASES["k2_checkpoint"]["settings"] | setting)


def test_a_length_past_the_limit_is_refused():
    name = "k3_raffel_no_bias"
    with pytest.raises(InputError, match="between 1 and 2,000"):
        opened(*files(name)).build(CASES[name]["settings"] | {"maxlen": 10**9})


def test_a_model_that_was_never_padded_needs_no_sides():
    settings = CASES["k3_raffel_no_bias"]["settings"] | {"maxlen": None}
    del settings["padding"], settings["truncating"]
    full = CASES["k3_raffel_no_bias"]["examples"][1]  # exactly as long as the original's input
    result = opened(*files("k3_raffel_no_bias")).build(settings).explain(full["text"])
    np.testing.assert_allclose(result.attention, full["attention"], atol=1e-5)


@pytest.mark.parametrize(
    ("load", "source", "message"),
    [
        (load_classifier, "englsh", "Choose from english"),
        (load_classifier, "nowhere/model.h5", "no file or folder"),
        (load_classifier, [], "No files"),
        (load_classifier, 7, "a name, a path or a list"),
        (load_classifier, files("k2_multi_head"), "load_attention_layer"),
        (load_attention_layer, files("k3_keras"), "load_classifier"),
    ],
)
def test_the_wrong_source_is_explained(load, source, message):
    with pytest.raises(InputError, match=message):
        load(source)


def test_the_command_takes_the_same_files_and_settings():
    example = CASES["k2_savedmodel"]["examples"][4]
    command = [sys.executable, "-c", "from viz_attn.commands.main import main; main()", "explain"]
    command += [example["text"], "--json", "--model", *files("k2_savedmodel")]
    settings = ["preset=Keras IMDB ids", "class_names=bad,good", "padding=post", "truncating=pre"]
    for setting in [*settings, "pooling=raffel", "attention_skips_padding=false"]:
        command += ["--set", setting]
    printed = json.loads(subprocess.check_output(command))
    assert printed["probabilities"] == pytest.approx(example["probabilities"], abs=1e-5)
    assert printed["class_names"] == ["bad", "good"]
