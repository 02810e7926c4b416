import pytest

from viz_attn.text.languages import is_foreign


@pytest.mark.parametrize(
    "text",
    [
        "Ce film est vraiment très mauvais.",
        "Je n'ai pas aimé ce film.",
        "No me gusta esta película.",
        "Das Hotel ist nicht sauber.",
        "Questo film è bellissimo",
        "Jedzenie było bardzo smaczne i świeże.",
        "Этот фильм очень плохой.",
        "この映画はとてもよかったです。",
    ],
)
def test_another_language_gets_a_warning(english, text):
    assert "its answer means little" in english.explain(text).notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "hello world",
        "My name is Anna.",
        "I loved La La Land",
        "Les Misérables was dull",
        "Arnold Schwarzenegger, Krzysztof Kieślowski",
        "Die Hard is a classic",
        "That haircut is terible and disapointing",
        "the creme brulee was amazing",
        "10/10 !!!",
    ],
)
def test_short_english_names_and_slips_get_none(english, text):
    assert not english.explain(text).doubt


@pytest.mark.parametrize(
    ("text", "foreign"),
    [
        ("iPhone很好用", False),
        ("wifi 太慢", False),
        ("666", False),
        ("The room was clean.", True),
        ("I love 饺子 so much", True),
        ("この映画はとてもよかったです。", True),
    ],
)
def test_chinese_may_hold_latin_words(text, foreign):
    assert is_foreign("Chinese", [text], [True]) == foreign
