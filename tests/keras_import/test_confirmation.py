"""The "unchecked" mark goes only when examples leave no setting open."""

import numpy as np
import pytest

from tests.uploads import CASES, examples, files, opened
from viz_attn import InputError, load_classifier
from viz_attn.keras_import.questionnaire import Questionnaire
from viz_attn.loading import complete

NAME = "k2_lstm_masked_sigmoid"
TRUTH = CASES[NAME]["settings"]
SHORT = list(examples(NAME).items())[:1]


def test_a_short_example_does_not_confirm_where_long_texts_are_cut():
    assert complete(opened(*files(NAME)), TRUTH | {"truncating": "post"}, SHORT).unchecked
    assert not complete(opened(*files(NAME)), TRUTH, examples(NAME)).unchecked


def test_a_setting_that_was_left_open_keeps_the_mark_in_the_saved_file(tmp_path):
    form = Questionnaire("m", opened(*files(NAME)), TRUTH | {"truncating": "post"})
    form.check(SHORT)
    form.model().save(path := tmp_path / "a.keras")
    assert form.confirmation.left_open == {"truncating": ["post", "pre"]}
    assert load_classifier(path).unchecked
    assert load_classifier(path, examples=SHORT).unchecked
    with pytest.raises(InputError, match="doesn't reproduce"):
        load_classifier(path, examples=examples(NAME))


def test_two_digits_do_not_confirm_a_reopened_model(tmp_path):
    opened(*files(NAME)).build(TRUTH).save(path := tmp_path / "a.keras")
    rounded = [(text, np.round(p, 2)) for text, p in SHORT]
    assert load_classifier(path, examples=rounded).unchecked


def test_the_mark_is_in_notebook_views_and_saved_figures(tmp_path):
    classifier = opened(*files(NAME)).build(TRUTH)
    for view in classifier.explain("a good film"), classifier.study("a good film"):
        assert "unchecked" in view._repr_html_()
    classifier.explain("a good film").figure().save(tmp_path / "a.svg")
    assert "unchecked" in (tmp_path / "a.svg").read_text()


def test_what_a_tokenizer_records_can_be_overruled_but_not_what_the_graph_does():
    imported = opened(*files(NAME))
    assert imported.missing(TRUTH | {"split": "character"}) == ["filters"]
    words = imported.build(TRUTH | {"lower": False, "filters": ""}).model.tokenizer
    assert words.tokens("Good, film") == ["Good,", "film"]
    with pytest.raises(InputError, match="the files record"):
        imported.build(TRUTH | {"cell_activation": "relu"})


def test_examples_find_what_the_owners_code_bypassed(tmp_path):
    """Keras was given ids in lower case, though this Tokenizer now says that it kept the case."""
    weights, words = files(NAME)
    (edited := tmp_path / words.name).write_text(
        words.read_text().replace('"lower": true', '"lower": false')
    )
    assert opened(weights, edited).bypassable["lower"] is False
    found = complete(opened(weights, edited), TRUTH, examples(NAME))
    np.testing.assert_allclose(found.predict(examples(NAME)), [*examples(NAME).values()], atol=1e-5)


def test_num_words_can_be_given_with_a_bare_word_index():
    imported, settings = opened(*files("k2_checkpoint")), CASES["k2_checkpoint"]["settings"]
    example = CASES["k2_checkpoint"]["examples"][1]
    ids = imported.build(settings | {"num_words": 20}).model.tokenizer.encode(example["text"]).ids
    assert ids.tolist() == [i if i < 20 else 2 for i in example["ids"]]
