import pytest

from viz_attn.training.vocabulary import fit_tokenizer, mostly_chinese, stretches, words_of


def tokenizer(*texts, known=(), size=1_000):
    return fit_tokenizer(stretches(texts), known, size)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Crème BRÛLÉE isn’t<br />bad", ["Crème", "BRÛLÉE", "is", "n’t", "bad"]),
        ("Очень хорошо 🙂", ["Очень", "хорошо", "🙂"]),
        ("बहुत अच्छा", ["बहुत", "अच्छा"]),
        ("ＧＰＵ价格[PAD]", ["ＧＰＵ", "价格", "[", "PAD", "]"]),
    ],
)
def test_repeated_words_of_any_script_stay_whole(text, tokens):
    found = tokenizer(*[text] * 3).encode(text)
    assert list(found.labels) == tokens
    assert found.ids.min() > 1


def test_a_new_word_is_cut_into_known_ones():
    found = tokenizer("rain rain", known=["coat", "co", "at"]).encode("Raincoat ж")
    assert found.labels == ("Rain", "coat", "ж")
    assert found.unknown.tolist() == [False, False, True]


def test_chinese_words_are_the_characters_that_recur_together():
    words = tokenizer("股票上涨", "买股票", "股票下跌", "房价上涨", "上涨了")
    assert words.encode("股票上涨了").labels == ("股票", "上涨", "了")


def test_a_small_vocabulary_keeps_the_commonest():
    assert words_of(tokenizer("a a a b b c", known=["z"], size=4)) == ["[PAD]", "[UNK]", "a", "b"]


def test_the_language_is_that_of_most_words():
    assert mostly_chinese(stretches(["iPhone 很好用"]))
    assert not mostly_chinese(stretches(["the sign said 好"]))
