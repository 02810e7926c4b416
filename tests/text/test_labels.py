import pytest

from viz_attn import InputError
from viz_attn.text.labels import match_labels

CLASSES = ("negative", "positive")


@pytest.mark.parametrize(
    "expected",
    [
        {"Positive ": "positive", "NEGATIVE": "negative", "neutral": None},
        {"pos": "positive", "neg": "negative"},
        {"0": "negative", "1.0": "positive"},
        {"-1": "negative", "1": "positive"},
        {"1": "positive"},
        {"1": None, "2": None, "3": None},
        {"ham": None, "spam": None},
    ],
)
def test_labels_are_matched_only_when_it_is_clear(expected):
    assert match_labels(expected, CLASSES) == expected


def test_what_is_given_wins():
    given = {"Ham": "POSITIVE", "negative": None}
    assert match_labels(["ham", "negative"], CLASSES, given) == {
        "ham": "positive",
        "negative": None,
    }
    with pytest.raises(InputError, match=r"no class 'good'. It has “negative” and “positive”"):
        match_labels(["ham"], CLASSES, {"ham": "good"})
    with pytest.raises(InputError, match="No row has the label 'egg'"):
        match_labels(["ham"], CLASSES, {"egg": "positive"})


def test_classes_that_differ_only_in_case_stay_apart():
    assert match_labels(["US", "us"], ["US", "us"]) == {"US": "US", "us": "us"}


def test_a_class_may_be_given_as_a_number():
    assert match_labels(["ham"], ["0", "1"], {"ham": 0}) == {"ham": "0"}
