import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from viz_attn import AttentionMaps, InputError

EVEN = np.full((3, 3), 1 / 3)


@pytest.mark.parametrize(
    ("given_shape", "shape"),
    [
        ((), (1, 1)),
        ((4,), (1, 4)),
        ((2, 4), (2, 4)),
        ((2, 1, 4), (2, 4)),  # a batch axis second, as Hugging Face returns it
        ((1, 2, 4), (2, 4)),
    ],
)
def test_missing_axes_are_added_and_a_batch_of_one_is_dropped(given_shape, shape):
    weights = np.random.default_rng(0).dirichlet(np.ones(3), (*given_shape, 3))
    maps = AttentionMaps.from_arrays(weights)
    np.testing.assert_allclose(maps.weights, weights.reshape(*shape, 3, 3), rtol=1e-6)
    assert maps.tokens == maps.key_tokens == ("0", "1", "2")


@pytest.mark.parametrize(
    "pieces",
    [
        ["<s>", "un", "real", "Ġcaf", "Ã©"],
        ["<s>", "▁un", "real", "▁caf", "é"],
        ["<s>", "un", "##real", "caf", "##é"],
        ["<s>", "un", "real", " caf", "é"],
    ],
)
def test_tokenizer_marks_become_spacing(pieces):
    maps = AttentionMaps.from_arrays(np.eye(5), pieces)
    assert maps.tokens == ("<s>", "un", "real", "caf", "é")
    assert tuple(maps.text[start:end] for start, end in maps.spans) == maps.tokens
    assert maps.by_word().tokens == ("<s>", "unreal", "café")


def test_a_word_gets_the_sum_of_its_keys_and_the_mean_of_its_queries():
    weights = [[1, 0, 0], [0.2, 0.8, 0], [0.6, 0.1, 0.3]]
    maps = AttentionMaps.from_arrays(weights, ["so", "un", "##real"], visible=np.tri(3)).by_word()
    np.testing.assert_allclose(maps.weights[0, 0], [[1, 0], [0.4, 0.6]], rtol=1e-6)
    assert maps.visible.tolist() == [[True, False], [True, True]]


def test_a_piece_that_sees_nothing_does_not_dilute_its_word():
    weights = [[0, 0], [1, 0]]
    maps = AttentionMaps.from_arrays(weights, ["un", "##real"], visible=weights)
    assert maps.by_word().weights.tolist() == [[[[1]]]]


def test_cross_attention_merges_each_side_by_its_own_words():
    weights = [[0.1, 0.2, 0.7], [0.5, 0.5, 0]]
    maps = AttentionMaps.from_arrays(weights, ["the", "cat"], key_tokens=["Kat", "##ze", "die"])
    words = maps.by_word()
    assert (words.tokens, words.key_tokens) == (("the", "cat"), ("Katze", "die"))
    np.testing.assert_allclose(words.weights[0, 0], [[0.3, 0.7], [1, 0]], rtol=1e-6)


@given(st.lists(st.text("ab#Ġ▁ \n好😀.", max_size=4), min_size=1, max_size=12))
def test_rows_still_add_up_to_one_whatever_the_tokens(tokens):
    n = len(tokens)
    weights = np.random.default_rng(n).dirichlet(np.ones(n), (2, 3, n))
    maps = AttentionMaps.from_arrays(weights, tokens).by_word().mean_of_heads()
    assert maps.weights.shape == (2, 1, len(maps.tokens), len(maps.tokens))
    np.testing.assert_allclose(maps.weights.sum(axis=-1), 1, rtol=1e-5)


def test_the_mean_of_heads_is_taken_within_each_layer():
    flip = np.eye(2)[::-1]
    maps = AttentionMaps.from_arrays([[np.eye(2), flip], [flip, flip]]).mean_of_heads()
    assert maps.weights[:, 0].tolist() == [[[0.5, 0.5], [0.5, 0.5]], flip.tolist()]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"weights": [0.5, 0.5]}, r"shape \(2,\)"),
        ({"weights": np.zeros((2, 2, 2, 3, 3))}, "one text's"),
        ({"weights": np.zeros((0, 3))}, "shape"),
        ({"weights": [[1], [0.5, 0.5]]}, "one array of numbers"),
        ({"weights": [["a"]]}, "real numbers"),
        ({"weights": None}, "real numbers"),
        ({"weights": EVEN * np.nan}, "NaN"),
        ({"weights": EVEN - 1}, "after the softmax"),
        ({"weights": [[1, 1], [0, 0]]}, "last axis must be the keys"),
        ({"weights": np.zeros((5000, 1, 1))}, "5,000 heads"),
        ({"weights": np.zeros((1, 5000))}, "5,000 tokens"),
        ({"weights": np.broadcast_to(0, (100, 2000, 2000))}, "1,600 MB"),
        ({"tokens": ["a", "b"]}, "2 tokens, but weights has 3 queries"),
        ({"tokens": "abc"}, "one string"),
        ({"key_tokens": ["a"]}, "1 key_tokens, but weights has 3 keys"),
        ({"visible": np.ones((2, 2))}, r"has shape \(2, 2\)"),
        ({"visible": EVEN}, "0s and 1s"),
        ({"visible": np.tri(3)}, "hides a key that has weight 0.333"),
    ],
)
def test_arrays_that_are_not_attention_are_refused_with_the_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        AttentionMaps.from_arrays(**{"weights": EVEN} | arguments)
