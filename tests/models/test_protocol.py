"""A model of twenty lines of NumPy gets all that our own do. Its id 0 is a word."""

import csv
import io

import numpy as np
import pytest
from scipy.special import expit, softmax

import viz_attn
from viz_attn.models.protocol import Attended, Model
from viz_attn.text.keras_words import KerasWords

FEELING, SCORE = np.array([4.0, 0, -2]), np.log([5, 1, 2])


class Toy(Model):
    """A word's embedding is (feeling, score). The logit is the feelings' mean under attention."""

    tokenizer = KerasWords({"good": 0, "the": 1, "bad": 2})
    outputs, activation = 1, "sigmoid"

    def logits(self, rows):
        return np.array([[softmax(SCORE[r]) @ FEELING[r] if len(r) else 0.0] for r in rows])

    def attend(self, rows, aim):
        for row, logits in zip(rows, self.logits(rows), strict=True):
            weights, direction = softmax(SCORE[row]) if len(row) else SCORE[row], aim(logits)
            slopes = FEELING[row] * direction
            yield Attended(np.arange(len(row)), logits, direction, [weights], [slopes], 0.0)

    def path_gradients(self, row, scales, direction):
        weights, feelings = softmax(np.outer(scales, SCORE[row]), 1), np.outer(scales, FEELING[row])
        logits = (weights * feelings).sum(1, keepdims=True)
        slopes = weights * (FEELING[row] + SCORE[row] * (feelings - logits))
        return logits @ direction, slopes * direction


TOY = viz_attn.Classifier(Toy(), ("negative", "positive"))


def test_it_gets_every_measure():
    study = TOY.study("the good bad")  # weights 1/8, 5/8 and 2/8, so the logit is 2
    assert study.explanation.confidence == pytest.approx(expit(2))
    assert study.scores("attention") == pytest.approx([1 / 8, 5 / 8, 2 / 8])
    assert study.scores("contribution") == pytest.approx([0, 2.5, -0.5])
    falls = expit(2) - expit([16 / 7, -4 / 3, 20 / 6])
    assert study.scores("leave_one_out") == pytest.approx(falls)
    path = study.scores("integrated_gradients")
    assert path.sum() == pytest.approx(2, rel=0.02) and path.argmax() == 1


def test_it_gets_the_verdict():
    sentence = TOY.check("the the good the the").sentence  # the logit is 20 / 9, and then 0
    assert sentence.endswith("without “good”, positive falls from 90% to 50%.")


def test_it_is_evaluated_and_its_words_are_weighed():
    texts = ["the good", "the bad", "good bad", "bad bad the", "unknown"]
    result = viz_attn.evaluate(TOY, texts[:4], ["positive", "negative", "negative", "negative"])
    assert result.confusion.tolist() == [[2, 1], [0, 1]]
    words = viz_attn.relied_words(TOY, texts, count=1)
    assert {name: found[0].word for name, found in words.items()} == {
        "negative": "bad",
        "positive": "good",
    }


def test_it_is_exported():
    figure = TOY.study("the good bad").figure("leave_one_out")
    rows = list(csv.DictReader(io.StringIO(figure.to_bytes("csv").decode("utf-8-sig"))))
    assert [float(row["contribution"]) for row in rows] == pytest.approx([0, 2.5, -0.5])
    assert all(b"positive 88%" in figure.to_bytes(kind) for kind in ("svg", "html"))


def test_attention_is_the_last_layer_and_contribution_is_of_all():
    class Deep(Toy):
        def attend(self, rows, aim):
            [run] = super().attend(rows, aim)
            below, last = np.full((2, 2, 2), 0.5), np.array([[[0.1, 0.9]], [[0.5, 0.5]]])
            slopes = [np.ones((2, 2, 2)), np.array([[[10, 0]], [[0, 2]]])]
            return [run._replace(weights=[below, last], slopes=slopes, bias=None)]

    study = viz_attn.Classifier(Deep(), TOY.class_names).study("good bad")
    assert study.scores("attention") == pytest.approx([0.3, 0.7])
    assert study.scores("contribution") == pytest.approx([2 + 1, 2 + 1])
    assert study.explanation.notes == [] and study.measured("contribution").total == ""


def test_what_it_lacks_is_refused_in_a_sentence(tmp_path):
    with pytest.raises(viz_attn.InputError, match="can't be saved"):
        TOY.save(tmp_path / "toy.keras")
    with pytest.raises(viz_attn.InputError, match="evenly"):
        TOY.evenly.explain("good")
