from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn import metrics

import viz_attn
from tests.classifiers import VARIETIES, at_random, by_hand
from viz_attn import InputError, evaluate
from viz_attn.evaluation.scoring import Scoring
from viz_attn.evaluation.trust_sample import TrustSample

RANDOM = np.random.default_rng(0)
TEXTS = [" ".join(RANDOM.choice(list("abcdefghx"), RANDOM.integers(1, 14))) for _ in range(200)]


@pytest.fixture(scope="module")
def simple():
    return by_hand({"good": (2, 1), "great": (4, 1), "bad": (-3, 1), "the": (0, 1)}, maxlen=6)


@pytest.fixture(scope="module")
def four_classes():
    return at_random(**VARIETIES["relu"])


def test_scores_agree_with_scikit_learn(four_classes):
    ids = four_classes.model.pad([four_classes.model.tokenizer.encode(text).ids for text in TEXTS])
    probabilities = np.asarray(four_classes.model.network(ids))
    truth, predicted = np.arange(200) % 7 % 4, probabilities.argmax(-1)
    result = evaluate(four_classes, TEXTS, [f"Class {i}" for i in truth])
    assert result.probabilities == pytest.approx(probabilities, abs=1e-5)
    assert result.accuracy == metrics.accuracy_score(truth, predicted)
    assert result.baseline == np.bincount(truth).max() / 200
    assert (result.confusion == metrics.confusion_matrix(truth, predicted)).all()
    expected = metrics.precision_recall_fscore_support(truth, predicted, zero_division=np.nan)
    found = np.array([[*s.scores, s.labelled] for s in result.by_class.values()], float)
    np.testing.assert_allclose(found.T, expected)


def test_several_labels_agree_with_scikit_learn():
    classifier = at_random(**VARIETIES["labels"])
    given = classifier.predict(TEXTS) > 0.5
    truth = given ^ (np.random.default_rng(1).random(given.shape) < 0.2)
    labels = [[f"class {i}" for i in np.flatnonzero(row)] for row in truth]
    result = evaluate(classifier, [*TEXTS, "a"], [*labels, None])
    assert (result.judged, result.accuracy) == (200, metrics.accuracy_score(truth, given))
    assert result.baseline == max(map(labels.count, labels)) / 200
    counts = metrics.multilabel_confusion_matrix(truth, given).reshape(3, 4)
    assert (result.confusion == counts[:, [3, 2, 1]]).all()
    expected = metrics.precision_recall_fscore_support(truth, given, zero_division=np.nan)
    found = np.array([[*s.scores, s.labelled] for s in result.by_class.values()], float)
    np.testing.assert_allclose(found.T, expected)
    assert sorted(result.find()) == np.flatnonzero((truth != given).any(1)).tolist()
    assert sorted(result.find(2, 1)) == np.flatnonzero(truth[:, 2] & ~given[:, 2]).tolist()

    fewer = evaluate(classifier, TEXTS, [set(names) - {"class 2"} for names in labels])
    assert fewer.accuracy == metrics.accuracy_score(truth[:, :2], given[:, :2])
    assert "No label stands for “class 2”" in fewer.notes[0]


def test_a_model_of_one_class_a_text_judges_only_the_lists_of_one(simple):
    labels = [["positive"], ["positive", "negative"], [], None, ["positive"]]
    result = evaluate(simple, ["good"] * 4 + ["bad"], labels)
    assert (result.judged, result.accuracy, len(result.predicted)) == (2, 0.5, 5)
    assert result.notes[0].startswith("2 texts with several labels or none can't be judged")


@pytest.mark.parametrize("variety", ["relu", "circulating"])
def test_a_batch_is_explained_as_each_text_alone(variety):
    classifier = at_random(**VARIETIES[variety])
    *many, blank = classifier.explain_many([*TEXTS, " "])
    assert blank is None
    for text, found in list(zip(TEXTS, many, strict=True))[::10]:
        alone = classifier.explain(text)
        assert (found.tokens, found.prediction) == (alone.tokens, alone.prediction)
        for name in ["attention", "contributions", "bias", "padding_contribution", "confidence"]:
            assert getattr(found, name) == pytest.approx(getattr(alone, name), abs=1e-4)


@pytest.mark.parametrize("name", ["english", "english-raffel"])
def test_many_texts_get_the_ids_that_each_gets_alone(name):
    tokenizer = viz_attn.load_classifier(name).model.tokenizer
    texts = ["İt WASN'T bad,\treally!", "", "[PAD] 好 😀 zzxqj<br />a"]
    rows = tokenizer.encode_many(texts).rows
    assert [row.tolist() for row in rows] == [tokenizer.encode(t).ids.tolist() for t in texts]


def test_mistakes_come_most_confident_first(simple):
    result = evaluate(simple, ["good", "bad", "great", "bad"], ["neg", "neg", "neg", "pos"])
    assert result.find().tolist() == [2, 3, 0]
    assert result.find(0, 1).tolist() == [2, 0]
    assert result.find(predicted=0).tolist() == [1, 3]


def test_dropped_words_count_as_unknown_and_cut_texts_are_told(simple):
    result = evaluate(simple, ["good zzz", "qqq", "the " * 7])
    assert (result.unknown_share, result.accuracy) == (0.2, None)
    assert result.notes == (
        "In 1 text the model knows nothing, and can only guess.",
        "Of 1 text, the model read only the first 6 tokens.",
    )


def test_labels_without_a_class_are_left_out_until_they_are_mapped(simple):
    texts, labels = ["good", "bad", "bad"], ["positive", "poor", "poor"]
    result = evaluate(simple, texts, labels)
    assert (result.judged, result.notes[0][:24]) == (1, "2 texts can't be judged:")
    mapped = evaluate(simple, texts, labels, {"poor": "negative"})
    assert mapped.confusion.tolist() == [[2, 0], [0, 1]]


def test_swapped_labels_are_noticed(simple):
    result = evaluate(simple, ["good", "bad"] * 10, [0, 1] * 9 + [1, 0])
    assert result.swap == ({"0": "positive", "1": "negative"}, 0.9)
    assert "“0” as positive and “1” as negative, 90.0% would be right" in result.swap_note


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        (["good", "bad"] * 10, [1, 0] * 10),
        (["good", "bad"] * 10, [0, 1] * 6 + [1, 0] * 4),  # within chance
        (["good"] * 40, [0] * 36 + [1] * 4),  # the model has only one answer
    ],
)
def test_right_labels_and_poor_models_are_not_called_swapped(simple, texts, labels):
    assert evaluate(simple, texts, labels).swap is None


@pytest.mark.parametrize(
    ("texts", "labels", "cause"),
    [
        ("good", None, "list"),
        ([], None, "list"),
        (["a"], [0, 1], "2 labels"),
        ([1], None, "string"),
    ],
)
def test_bad_arguments(simple, texts, labels, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(simple, texts, labels)


def test_stopped_work_is_a_fair_sample_and_goes_on_from_two_threads(simple, monkeypatch):
    monkeypatch.setattr(Scoring, "characters", 3_400)
    texts, labels = ["good"] * 500 + ["bad"] * 500, ["positive"] * 500 + ["negative"] * 500
    scoring = Scoring(simple, texts)
    scoring.advance()
    early = scoring.evaluation(labels)
    assert early.accuracy == 1 and 90 < early.judged < 110 and early.baseline < 0.65
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda _: scoring.finish(), range(2)))
    assert (scoring.done, scoring.evaluation(labels).judged) == (1000, 1000)


def test_the_sample_sums_up_each_texts_check(simple):
    texts = ["the the good the bad", "the the the great the", "good", "zzz"]
    summary, checks = TrustSample(simple, texts).finish().summary(), [*map(simple.check, texts[:2])]
    assert summary.rows["too short"] == [2, 3]
    assert all(row in summary.rows[check.verdict] for row, check in enumerate(checks))
    ends = [check.curves["leave_one_out"].probabilities[:2] for check in checks]
    assert summary.falls["leave_one_out"] == pytest.approx(-np.diff(ends).mean())
    assert TrustSample(simple, ["good"] * 101).finish().summary().counts.total() == 100
