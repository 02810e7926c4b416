"""The state of the "Your model" page, against what the original models gave."""

import io
import re

import numpy as np
import pytest

from tests.uploads import CASES, examples, files, opened
from viz_attn.keras_import.settings import SETTINGS, in_words
from viz_attn.text.wording import percent

NAME = "k2_lstm_masked_sigmoid"
NAMES = "What are the classes called? (optional)"
FITS = "Only these settings fit"


def drop(tab, *paths):
    tab.app.file_uploader[0].set_value([(p.name, p.read_bytes(), "") for p in paths])
    return tab.run()


def answer(tab, **settings):
    for key, value in settings.items():
        if key != "class_names":
            tab.widget(SETTINGS[key].question).set_value(in_words(key, value))
    return tab.run()


def search(tab, name, count=6):
    for number, (text, probabilities) in enumerate([*examples(name).items()][:count], 1):
        tab.widget(f"Example {number}").set_value(text)
        tab.choose(f"Probabilities {number}", " ".join(f"{p:.6f}" for p in probabilities))
    return tab.click("Find the settings")


def predicts(tab, name, names=("class 0", "class 1")):
    text, probabilities = [*examples(name).items()][2]
    said = f"{names[np.argmax(probabilities)]}:? {percent(max(probabilities))}"
    return re.search(said, tab.type(text).words)


def can_save(tab):
    return any("Save as" in button.label for button in tab.app.get("download_button"))


@pytest.fixture
def tab(open_link):
    return open_link("model")


def test_what_is_said_of_the_examples_follows_the_answers(tab):
    assert "can't decide" in search(drop(tab, *files(NAME)), NAME, 1).words
    assert FITS in search(tab, NAME, 3).words and predicts(tab, NAME)
    words = answer(tab, padding="post", attention_skips_padding=False).words
    assert FITS not in words and "not reproduced" in words and "Unchecked" in words
    assert FITS in answer(tab, padding="pre", attention_skips_padding=True).words
    tab.go("masks").go("model")
    assert tab.widget("Example 1").value == next(iter(examples(NAME))) and FITS in tab.words


@pytest.mark.slow
def test_a_guessed_length_can_be_cleared_and_the_search_corrects_it(tab):
    name, question = "k2_yang_column", SETTINGS["maxlen"].question
    answer(drop(tab, *files(name)), **CASES[name]["settings"] | {"maxlen": 30})
    assert "1 more to answer" in tab.choose(question, None).words
    search(answer(tab, maxlen=30), name)
    assert tab.widget(question).value == "18" and predicts(tab, name)


def test_a_refusal_shows_no_other_models_result_as_its_own(tab):
    assert "va-prediction" in tab.words
    words = drop(tab, files(NAME)[0]).words
    assert "no vocabulary" in words and "va-prediction" not in words
    answer(drop(tab, *files(NAME)), **CASES[NAME]["settings"])
    assert "Still open" in drop(tab, files(NAME)[0]).words and predicts(tab, NAME)


def test_class_names_never_cost_the_result(tab):
    answer(drop(tab, *files(NAME)), **CASES[NAME]["settings"])
    assert predicts(tab.choose(NAMES, "bad good"), NAME, ("bad", "good"))
    assert "2 different names" in tab.choose(NAMES, "very bad very good").words
    assert predicts(tab, NAME, ("bad", "good")) and can_save(tab)


def test_a_reopened_model_can_be_given_names(tab, tmp_path):
    opened(*files(NAME)).build(CASES[NAME]["settings"]).save(tmp_path / "a.keras")
    assert predicts(drop(tab, tmp_path / "a.keras").choose(NAMES, "no, yes"), NAME, ("no", "yes"))


def test_an_impossible_answer_leaves_the_questions_in_place(tab, monkeypatch):
    name = "k2_yang_column"
    monkeypatch.setenv("VIZ_ATTN_MAX_CLASSIFIER_TOKENS", "50")
    answer(drop(tab, *files(name)), **CASES[name]["settings"] | {"maxlen": 100})
    assert "between 1 and 50" in tab.words
    assert predicts(answer(tab, maxlen=18), name)


def test_what_the_tokenizer_records_can_be_overruled_and_taken_back(tab):
    answer(drop(tab, *files(NAME)), **CASES[NAME]["settings"])
    assert "1 more to answer" in answer(tab, split="character").words
    assert predicts(tab.choose(SETTINGS["split"].question, None), NAME)


def test_the_python_that_the_page_shows_opens_the_same_model(tab, monkeypatch):
    answer(drop(tab, *files(NAME)), **CASES[NAME]["settings"])
    monkeypatch.chdir(files(NAME)[0].parent)
    exec(tab.app.code[-1].value, names := {})
    expected = examples(NAME)
    np.testing.assert_allclose(names["model"].predict(expected), [*expected.values()], atol=1e-5)


def test_vectors_of_the_wrong_width_leave_the_layer_on_show(tab):
    answer(drop(tab, *files("k2_multi_head")), heads=3)
    np.save(stream := io.BytesIO(), np.ones((3, 4)))
    tab.app.file_uploader[1].upload("x.npy", stream.getvalue())
    assert "the layer takes (tokens, 10)" in tab.run().words and "causal" in tab.address


def test_the_sample_greets_nobody_with_a_warning_and_keeps_its_flaws_in_a_fold(open_link):
    tab = open_link("model")
    assert "va-prediction" in tab.words and "warning" not in tab.words
    assert "went to padding" not in tab.words
    tab.app.session_state["sample"] = True
    assert "went to padding" in tab.run().words
    assert "warning:] Most of this text is unknown" in tab.type("zzz qqq xxx").words
