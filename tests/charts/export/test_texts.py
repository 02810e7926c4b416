"""An export says all that the screen says."""

import json

import numpy as np
import pytest

from tests.classifiers import by_hand
from viz_attn.charts.classifier import bars
from viz_attn.charts.export.figure import Figure
from viz_attn.charts.export.texts import Shown, Texts

TEXT = "the good bad"


@pytest.fixture(scope="module")
def classifier():
    return by_hand({"the": (0, 1), "good": (4, 5), "bad": (-2, 2)}, maxlen=3)


def struck(classifier, word):
    span = TEXT.index(word), TEXT.index(word) + len(word)
    study = classifier.study(TEXT.replace(word, " " * len(word)))
    return Shown(study, "", TEXT, [span], classifier.explain(TEXT))


def test_after_a_flip_the_headline_names_the_earlier_answer(classifier):
    flipped, kept = struck(classifier, "good"), struck(classifier, "bad")  # logits −4/3 and 10/3
    assert flipped.headline == "negative 79% (was positive 88%)"
    assert "was positive 88%" in flipped.prediction and "left:11.9%" in flipped.prediction
    assert kept.headline == "positive 97% (was 88%)"


def test_the_numbers_list_a_struck_word_in_its_place(classifier):
    data = json.loads(Texts([struck(classifier, "good")]).figure().to_bytes("json"))["data"]
    assert (data["word"], data["struck"]) == (TEXT.split(), [False, True, False])
    assert data["attention"] == [pytest.approx(1 / 3), None, pytest.approx(2 / 3)]


def test_a_comparison_keeps_each_side_s_notes(classifier):
    sides = [struck(classifier, "good"), Shown(classifier.evenly.study("bad unheard-of " * 4))]
    figure = Texts(sides).figure()
    notes = ["Text 1: Struck out: “good”.", "Text 2: Most of this text is unknown"]
    notes += ["Text 2: The model read only the first 3 tokens.", "Text 2: Attention is spread"]
    for note in notes:
        assert note in figure.caption and note in figure.to_bytes("html").decode()


@pytest.mark.parametrize(("count", "drawn"), [(60, range(60)), (1500, range(1404, 1500))])
def test_every_bar_has_its_label_and_a_long_text_keeps_its_strongest(count, drawn):
    chart, note = bars([f"w{i}" for i in range(count)], np.arange(count) + 1.0, "Token", "Value")
    figure = Figure.of_chart("Bars", note, chart, "position", "label", "value")
    svg = figure.to_bytes("svg").decode()
    assert [i for i in range(count) if f'opacity="1">w{i}<' in svg] == list(drawn)
    assert ("96 strongest of 1,500 tokens" in note) == (count == 1500)
    assert len(figure.numbers()["value"]) == count
