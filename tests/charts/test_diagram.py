"""The diagram's numbers are Keras's, or are worked by hand."""

import re
from dataclasses import replace
from html import unescape

import keras
import numpy as np
import pytest
from scipy.special import softmax

from tests.classifiers import UNMASKED, VARIETIES, at_random, by_hand
from viz_attn.charts.diagram import diagram, rows_of

WORDS = {"x": (0, 1), "good": (4, 4), "bad": (-2, 3)}


@pytest.fixture(scope="module")
def classifier():
    return by_hand(WORDS)


def staged(classifier, text):
    return classifier.explain(text), classifier.model.stages(
        classifier.model.tokenizer.encode(text).ids
    )


def read(html):
    return " ".join(unescape(re.sub("<.*?>", " ", html)).split())


def keras_states(rnn, x, mask):
    """From Keras's own Bidirectional, with the same weights."""
    cell = {"gru": keras.layers.GRU, "lstm": keras.layers.LSTM}[rnn.cell]
    layer = keras.layers.Bidirectional(cell(rnn.units, return_sequences=True))
    layer.build(x.shape)
    kernel, recurrent, *biases = rnn.get_weights()
    bias = np.stack(biases, 1) if rnn.cell == "gru" else biases[0]
    layer.set_weights([each[side] for side in (0, 1) for each in (kernel, recurrent, bias)])
    return np.asarray(layer(x, mask=mask))


@pytest.mark.parametrize(
    "name",
    ["plain", *(pytest.param(name, marks=pytest.mark.slow) for name in list(VARIETIES)[1:])],
)
def test_every_stage_is_what_keras_computes(name):
    classifier = at_random(**VARIETIES[name])
    model, (result, stages) = classifier.model, staged(classifier, text := "a b zz h c a")
    ids, a = model.pad([model.tokenizer.encode(text).ids]), model.architecture
    h = model.network.embedding.get_weights()[0][ids]
    assert stages.vectors == pytest.approx(h[0])
    for rnn, states in zip(model.network.rnns, stages.states, strict=True):
        h = keras_states(rnn, h, None if a.rnn_reads_padding else ids != 0)
        assert states == pytest.approx(h[0], abs=1e-5)
    W, b, *query = model.network.pooling.get_weights()
    keys = h[0] @ W + b
    scores = keys if a.pooling == "key_query" else np.tanh(keys)
    scores = (scores @ query[0] if query else scores)[:, 0]
    assert stages.scores == pytest.approx(scores, abs=1e-5)
    assert stages.weights == pytest.approx(softmax(scores), abs=1e-5)
    summed = softmax(scores) @ (keys if a.pooling == "key_query" else h[0])
    assert stages.summed == pytest.approx(summed, abs=1e-5)
    rows = list(rows_of(result, stages))
    assert tuple(row.label for row in rows if row.at is not None) == result.tokens
    assert sum(row.weight for row in rows) == pytest.approx(1)
    assert diagram(result, stages).count('class="row"') == len(result.tokens)


def test_a_words_story_worked_by_hand(classifier):
    html = diagram(*staged(classifier, "x good bad"))
    story = read(re.search('<ol class="story" data-row="1">.*?</ol>', html)[0])
    assert 'data-first="1"' in html
    assert "“ good ” is 2 numbers: 0.42 0.14" in story  # artanh of 4 / 10, and of ln 4 / 10
    assert "to here: 0.40 0.14" in story
    assert "It scores 1.39 e 1.39 = 4 , out of 8 for the whole text: 50%" in story
    assert "of the mix: 1.25 1.11" in story  # (16 − 6) / 8, and (4 ln 4 + 3 ln 3) / 8
    assert "pushes toward positive , by 2.00 points" in story
    assert "positive 78% negative 22%" in read(html)
    assert "pushes away from positive , by 0.75" in read(html)


def test_a_lone_word_has_all_the_attention(classifier):
    assert "for the whole text: 100%" in read(diagram(*staged(classifier, "good")))


def test_even_attention_has_no_scores(classifier):
    result, stages = staged(classifier.evenly, "x good bad x")
    assert not stages.scores.any() and stages.weights == pytest.approx([0.25] * 4)
    assert "You set them all to 0" in diagram(result, stages)


def test_a_long_text_keeps_its_strongest_words_and_all_its_weight(classifier):
    rows = list(rows_of(*staged(classifier, "x x x good " * 10 + "x")))
    assert [row.label for row in rows] == ["3 more", "good"] * 10 + ["x"]
    assert [71 * row.weight for row in rows] == pytest.approx([3, 4] * 10 + [1], abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(("masked", "weight"), [(False, 7 / 12), (True, None)])
def test_padding_is_one_row_and_masked_padding_has_no_weight(masked, weight):
    result, stages = staged(
        by_hand(WORDS, **UNMASKED | {"attention_skips_padding": masked}), "x good"
    )
    assert list(rows_of(result, stages))[-1][:2] == ("7 blanks", weight and pytest.approx(weight))
    assert f"out of {5 if masked else 12} for" in read(diagram(result, stages))


def test_a_users_text_and_names_stay_text(classifier):
    result, stages = staged(replace(classifier, class_names=("<img a>", '"><img b>')), "x good")
    assert "<img" not in diagram(replace(result, tokens=("<img c>", '"><img d>')), stages)
