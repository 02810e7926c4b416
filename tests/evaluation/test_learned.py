"""A model is not praised for the rows that it learned from."""

import csv
import json
import zipfile
from dataclasses import replace

import pytest

import viz_attn
from tests.classifiers import by_hand
from viz_attn.charts.dataset import headline
from viz_attn.commands.main import main
from viz_attn.text.learned import LearnedTexts
from viz_attn.training.run import Training

TEXTS = ["good", "good good", "bad", "bad bad", "good bad bad", "Good  GOOD"]
LABELS = ["positive", "positive", "negative", "positive", "negative", "positive"]


@pytest.fixture(scope="module")
def classifier():
    return replace(by_hand({"good": (2, 1), "bad": (-3, 1)}), learned=LearnedTexts.of(TEXTS[:3]))


def test_the_scores_are_of_the_unseen_rows(classifier):
    result = viz_attn.evaluate(classifier, TEXTS, LABELS)
    assert result.learned.tolist() == [True, True, True, False, False, True]
    assert (result.accuracy, result.learned_accuracy) == (0.5, 1)
    assert (result.confusion.tolist(), result.find(0, 0).tolist()) == ([[1, 0], [1, 0]], [4])
    assert "50.0% right" in headline(result) and "of 2 unseen texts" in headline(result)
    assert "leave out 4 texts that the model learned from, where it gets 100.0%" in result.notes[0]


def test_with_no_unseen_rows_the_score_says_what_it_is_of(classifier):
    result = viz_attn.evaluate(classifier, TEXTS[:3], LABELS[:3])
    assert (result.accuracy, result.subject) == (1, "3 texts that it learned from")


def test_the_command_marks_them_for_a_saved_model(classifier, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    classifier.save("m.keras")
    assert b"good good" not in zipfile.ZipFile("m.keras").read("config.json")
    (tmp_path / "t.json").write_text(json.dumps({"text": TEXTS, "label": LABELS}))
    main(["evaluate", "t.json", "--model", "m.keras", "--out", "out.csv"])
    assert capsys.readouterr().out.startswith("Accuracy 50.0% on 2 unseen texts")
    saved = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [row["learned from"] for row in saved] == ["yes", "yes", "yes", "no", "no", "yes"]


def test_a_damaged_record_is_refused(classifier, tmp_path):
    replace(classifier, learned=LearnedTexts("AAAA")).save(tmp_path / "m.keras")
    with pytest.raises(viz_attn.InputError, match="damaged"):
        viz_attn.load_classifier(tmp_path / "m.keras")


def test_training_records_all_but_its_held_out_rows():
    texts = [f"{word} number {i}" for i in range(15) for word in ("fine", "poor")]
    labels = [text.split()[0] for text in texts]
    training = Training(texts, labels, epochs=1, pretrained=False, units=4)
    list(training.run())
    result = viz_attn.evaluate(training.result, texts, labels)
    assert result.rows[~result.learned].tolist() == training.validation.tolist()
    assert result.accuracy == training.report.best.score.accuracy
