from dataclasses import replace

import pytest
from scipy.special import expit

from tests.classifiers import by_hand
from viz_attn.explain import study
from viz_attn.explain.trust import missed

WORDS = {
    "x": (0, 1),
    "good": (4, 4),
    "decoy": (0, 6),
    "quiet": (9, 2),
    "bad": (-2, 5),
    "ok": (2, 1),
}


@pytest.fixture(scope="module")
def classifier():
    return by_hand(WORDS | {"fine": (3.5, 3), "superb": (9.9, 9), "ok2": (2, 3)})


def test_attention_on_the_deciding_word_is_believed(classifier):
    check = classifier.check("x x good x x")  # the logit is 16 / 8, and 0 without "good"
    assert check.verdict == "yes"
    assert check.sentence.endswith("without “good”, positive falls from 88% to 50%.")
    assert check.curves["attention"].margins[: check.tested + 1] == pytest.approx([2, 0], abs=1e-5)
    assert check.curves["attention"].probabilities[0] == pytest.approx(expit(2))


def test_attention_on_a_decoy_is_not_believed(classifier):
    check = classifier.check("x decoy quiet x x")
    assert check.verdict == "no"
    assert (
        check.sentence == "Attention points at words against this prediction, and misses “quiet”."
    )


def test_attention_on_a_lesser_word_is_partly_believed(classifier):
    assert classifier.check("good quiet x x x x x").verdict == "partly"


def test_a_verdict_names_only_the_words_that_attention_missed(classifier):
    # Attention's two are "superb" and "decoy". Deleting "superb" and "quiet" does more.
    check = classifier.check("superb decoy quiet x x x x x x x")
    assert check.sentence == "Attention finds only part of what matters here: it misses “quiet”."
    assert missed(["good", "a", "good"], attended=[0, 1], deciding=[0, 2]) == "another “good”"


def test_a_failing_verdict_says_what_attention_did_find(classifier):
    # The logit is 34 / 21. Without attention's two it is 18 / 11, and with neither "good" nor
    # "quiet" it is 0.
    check = classifier.check("good decoy quiet" + " x" * 9)
    assert check.verdict == "no"
    assert check.sentence == (
        "Attention finds “good”, but misses the rest of what matters here: “quiet”."
    )


def test_a_word_that_is_deleted_twice_is_named_so(classifier):
    assert (
        "without “good” and another “good”,"
        in classifier.check("good x x x x x x x x good").sentence
    )


def test_attention_is_praised_only_where_it_passes(classifier):
    trained = replace(classifier, model=replace(classifier.model, trained_to_agree=True))
    assert trained.check("x x good x x").remark and not classifier.check("x x good x x").remark
    assert not trained.check("x decoy quiet x x").remark


def test_an_answer_that_is_too_unsure_gets_no_verdict(classifier):
    text = "x x good x x"  # 88.08%, which is printed as 88%
    assert replace(classifier, clear_from=0.88).check(text).verdict == "yes"
    check = replace(classifier, clear_from=0.89).check(text)
    assert check.verdict == "undecided" and "no clear sentiment" in check.sentence


def test_even_attention_gets_no_verdict_from_the_order_of_its_words(classifier):
    for text in ("good x x x x", "x x x x good"):
        check = classifier.evenly.check(text)
        assert (check.verdict, check.tau) == ("undecided", None)
        assert "attention" not in check.curves and "leave_one_out" in check.curves


def test_no_verdict_is_forced_when_every_word_does_the_same(classifier):
    check = classifier.check("ok ok ok ok OK2")
    assert check.verdict == "undecided" and "No few words" in check.sentence


def test_four_words_are_too_short_to_tell(classifier):
    assert "too short to tell" in classifier.check("x x good x").sentence


def test_near_certainty_the_fall_is_read_in_margin(classifier):
    sentence = classifier.check("superb quiet quiet quiet x").sentence  # 143.1 / 16, then 54 / 7
    assert "positive is still nearly certain, but its lead falls by 14%" in sentence


def test_tau_worked_by_hand(classifier):
    # The logit is 44.5 / 16. Deleting a word moves it by odds × (logit − feeling) / (16 − odds):
    #   word       x     quiet  fine   good   decoy
    #   attention  1     2      3      4      6
    #   |fall|     .009  .072   .010   .026   .047     7 pairs agree, and 3 do not
    check = classifier.check("x quiet fine good decoy")
    assert check.tau == pytest.approx((7 - 3) / 10)


def test_the_work_on_a_long_text_is_bounded(classifier, monkeypatch):
    monkeypatch.setattr(study, "ROUND_TOKENS", 1000)
    check = classifier.check("x x good x x " * 20)
    assert set(check.curves) == {"attention", "contribution", "random"}
    assert (check.verdict, check.word_count, check.tau_words) == ("yes", 100, 10)
