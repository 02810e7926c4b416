import zipfile

import numpy as np
import pytest

from tests.uploads import CASES, examples, files, opened
from viz_attn import InputError, load_classifier
from viz_attn.keras_import.examples import read_examples
from viz_attn.keras_import.questionnaire import Questionnaire
from viz_attn.keras_import.search import find_settings
from viz_attn.loading import BUNDLED, complete

NAME = "k2_lstm_masked_sigmoid"


@pytest.mark.parametrize(
    ("name", "remembered"),
    [
        ("k2_dense_ffn", []),
        ("k2_chinese_characters", ["recurrent_activation", "rnn_skips_padding"]),
        ("k3_raffel_no_bias", ["rnn_skips_padding", "attention_skips_padding", "split"]),
        ("k2_yang_column", ["recurrent_activation", "rnn_skips_padding", "maxlen"]),
        ("k3_relu_weights", ["recurrent_activation", "rnn_skips_padding"]),
        ("k3_unordered", ["recurrent_activation", "rnn_skips_padding"]),
    ],
)
def test_the_true_settings_are_found_from_the_examples(name, remembered):
    imported, truth = opened(*files(name)), CASES[name]["settings"]
    given = {key: truth[key] for key in remembered}
    fit = find_settings(imported, read_examples(examples(name), imported.outputs), given)
    assert fit.decided == {key: truth[key] for key in fit.decided}
    assert all(truth[key] in values for key, values in fit.undecided.items())
    assert {*given, *fit.decided, *fit.undecided} == truth.keys() - {"class_names"}
    assert fit.undecided.keys() <= {"lower", "filters"}  # Chinese has no case


def test_a_model_found_from_examples_is_checked():
    printed = {text: f"[{p[1]:.4f}]" for text, p in examples(NAME).items()}
    classifier = load_classifier(files(NAME), examples=printed)
    assert not classifier.unchecked
    assert (classifier.model.padding, classifier.model.truncating) == ("pre", "pre")


def test_what_short_texts_cannot_decide_is_named():
    with pytest.raises(InputError, match=r"can't decide:\n  truncating: .*\nTo settle.*longer"):
        complete(opened(*files(NAME)), {}, list(examples(NAME).items())[:1])


def test_a_fit_that_could_be_luck_leaves_the_model_unchecked():
    form = Questionnaire("m", opened(*files("k2_savedmodel")))
    form.answers = dict(CASES["k2_savedmodel"]["settings"])
    form.check([(text, np.round(p, 3)) for text, p in examples("k2_savedmodel").items()][:1])
    assert form.model().unchecked


def test_the_samples_examples_decide_all_its_settings():
    lines = zipfile.Path(BUNDLED / "sample.zip", "examples.txt").read_text().splitlines()
    sample = complete(opened(BUNDLED / "sample.zip"), {}, [line.split("\t") for line in lines])
    assert (sample.model.padding, sample.model.truncating, sample.unchecked) == (
        "post",
        "pre",
        False,
    )


def test_probabilities_of_another_model_fit_nothing():
    with pytest.raises(InputError, match="None of the settings fits example"):
        complete(opened(*files(NAME)), {}, dict.fromkeys(examples(NAME), 0.123))


def test_a_given_setting_is_not_searched():
    with pytest.raises(InputError, match="None of the settings fits"):
        complete(opened(*files(NAME)), {"padding": "post"}, examples(NAME))


def test_examples_correct_wrong_answers_and_a_later_wrong_one_unchecks_the_model():
    form = Questionnaire("m", opened(*files(NAME)))
    truth = CASES[NAME]["settings"]
    form.answers = truth | {"padding": "post", "attention_skips_padding": False, "pooling": "zhou"}
    assert form.model().unchecked
    form.check(examples(NAME))
    assert form.answers == truth
    assert not form.model().unchecked
    form.answers["attention_skips_padding"] = False
    assert form.model().unchecked


@pytest.mark.parametrize(
    ("given", "tolerance"),
    [
        ("[[0.0679 0.9321]]", 0.00015),
        ("array([[6.79e-02, 9.321e-01]], dtype=float32)", 0.00015),
        ("6.79 %; 93.21%", 0.00015),
        (np.array([[0.0679, 0.9321]], np.float32), 0.00015),
        ((0.068, 0.932), 0.0006),
    ],
)
def test_probabilities_are_read_as_people_print_them(given, tolerance):
    [example] = read_examples({"a": given}, 2)
    assert example.probabilities == pytest.approx([0.068, 0.932], abs=2e-4)
    assert example.tolerance == pytest.approx(tolerance)


@pytest.mark.parametrize("given", ["0.9", "positive", "nan nan", "7 93", "0,1 0,9", "", None])
def test_bad_probabilities_are_explained(given):
    with pytest.raises(InputError, match="Example 1 needs 2 numbers"):
        read_examples({"a": given}, 2)


def test_texts_that_were_not_cut_leave_the_length_open():
    name = "k2_training_checkpoint"  # it masks everywhere, so only cutting shows its length
    given = {k: v for k, v in CASES[name]["settings"].items() if k != "maxlen"}
    shortest = read_examples({"rude": examples(name)["rude"]}, 3)
    assert {12, 400} <= set(
        find_settings(opened(*files(name)), shortest, given).undecided["maxlen"]
    )
