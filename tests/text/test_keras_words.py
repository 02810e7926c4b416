"""Our tokenizer against the real ones, on awkward text."""

import json
import re
import string
from functools import cache

import pytest
import tensorflow as tf
from hypothesis import example, given
from hypothesis import strategies as st
from keras.layers import TextVectorization

from viz_attn.files import vocabulary
from viz_attn.files.contents import Contents
from viz_attn.graph import Node
from viz_attn.keras_import.words import from_tokenizer, from_vectorizer
from viz_attn.text.keras_words import KerasWords

PIECES = [*"abAÉéİΣς中🙂 ,'-|.\t\n\r\x0b\x1c\xa0\u3000", "ab", "ba", " a ", "  ", "wasn't"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
CORPUS = [f"{a}{b} {a} {b}" for a in PIECES for b in PIECES]
TOKENIZERS = [
    {},
    {"num_words": 30, "oov_token": "<OOV>"},
    {"num_words": 30, "lower": False, "filters": ""},
    {"char_level": True, "num_words": 12, "oov_token": "?"},
    {"split": "|", "filters": ","},
    {"split": "||", "oov_token": "x"},
    {"num_words": 30, "oov_token": True},
    {"oov_token": ""},
    {"oov_token": 0},
    {"oov_token": False},
]
VECTORIZERS = [
    {},
    {"standardize": None, "max_tokens": 40},
    {"standardize": "lower"},
    {"standardize": "strip_punctuation", "split": "character"},
]


@cache
def tokenizers(number):
    real = tf.keras.preprocessing.text.Tokenizer(**TOKENIZERS[number])
    real.fit_on_texts(CORPUS)
    words = from_tokenizer(vocabulary.from_json("t", json.loads(real.to_json())), "m", 10**4)
    return real, words.tokenizer(words.recorded)


@cache
def vectorizers(number):
    real = TextVectorization(**VECTORIZERS[number])
    real.adapt(CORPUS)
    listed = vocabulary.from_list("v", [str(word) for word in real.get_vocabulary()])
    step = Node("words", "TextVectorization", "layer", real.get_config())
    words = from_vectorizer(step, Contents("m", "", [], vocabulary=listed), 10**4)
    return real, words.tokenizer(words.recorded)


@pytest.mark.parametrize("number", range(len(TOKENIZERS)))
@given(TEXTS)
@example("İa AΣ a\r\nb\xa0a")
def test_ids_are_those_of_a_keras_tokenizer(number, text):
    real, ours = tokenizers(number)
    assert ours.encode(text).ids.tolist() == real.texts_to_sequences([text])[0]


@pytest.mark.parametrize("number", range(len(VECTORIZERS)))
@given(TEXTS)
@example("É wasn't a-b\x0bb\xa0a\x1cb")
def test_ids_are_those_of_a_text_vectorization(number, text):
    real, ours = vectorizers(number)
    assert ours.encode(text).ids.tolist() == real([text]).numpy()[0].tolist()


@given(st.integers(0, len(TOKENIZERS) - 1), TEXTS)
def test_spans_are_in_order_and_hold_their_labels(number, text):
    tokens = tokenizers(number)[1].encode(text)
    assert [text[start:end] for start, end in tokens.spans] == list(tokens.labels)
    assert list(tokens.spans) == sorted(tokens.spans)


@given(st.integers(0, len(TOKENIZERS) - 1), st.lists(TEXTS, max_size=3))
def test_many_texts_at_once_get_the_same_ids(number, texts):
    real, ours = tokenizers(number)
    assert [row.tolist() for row in ours.encode_many(texts).rows] == real.texts_to_sequences(texts)


@pytest.mark.parametrize(
    ("cut", "given"),
    [
        (str.split, {"split": "whitespace", "filters": ""}),
        (list, {"split": "every_character", "filters": ""}),
        (lambda text: re.findall(r"\w+|\S", text), {"split": "words_and_marks", "filters": ""}),
    ],
)
def test_a_tokenizer_that_was_fitted_on_lists_records_no_way_to_cut(cut, given):
    real, text = tf.keras.preprocessing.text.Tokenizer(oov_token="?!"), "Ab, wasn't a-b."
    real.fit_on_texts([cut(line) for line in CORPUS])
    words = from_tokenizer(vocabulary.from_json("t", json.loads(real.to_json())), "m", 10**4)
    assert not words.recorded.keys() & given.keys()
    ids = words.tokenizer(words.recorded | given).encode(text).ids
    assert ids.tolist() == real.texts_to_sequences([cut(text)])[0]


def test_a_real_word_that_json_spells_like_the_unknown_token_keeps_its_id():
    real = tf.keras.preprocessing.text.Tokenizer(oov_token=True)
    real.fit_on_texts(["so so true"])
    words = from_tokenizer(vocabulary.from_json("t", json.loads(real.to_json())), "m", 10)
    ids = words.tokenizer(words.recorded).encode("true or so").ids
    assert [ids.tolist()] == real.texts_to_sequences(["true or so"])


def test_dropped_words_are_counted_and_the_start_is_not():
    encoded = KerasWords({"a": 2}, start_id=1).encode_many(["a b", "c A a"])
    assert [row.tolist() for row in encoded.rows] == [[1, 2], [1, 2, 2]]
    assert (encoded.tokens, encoded.unknown) == (5, 2)


def test_tokens_appear_as_typed_whatever_was_done_to_them():
    words = KerasWords({"wellmade": 5, "film": 6}, filters="", deleted=string.punctuation, oov_id=1)
    tokens = words.encode('İİ "Well-made" -- FILM!')
    assert tokens.labels == ("İİ", "Well-made", "FILM")
    assert (tokens.ids.tolist(), tokens.unknown.tolist()) == ([1, 5, 6], [True, False, False])
