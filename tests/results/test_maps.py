from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.maps import translation, windowed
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


@pytest.mark.parametrize(
    ("pieces", "tokens", "words"),
    [  # the first three as GPT-2's tokenizer prints them
        ("Ð Ł ÑĢ Ð¸ Ð² ÐµÑĤ ĠÐ ¼ Ð¸ ÑĢ", "П П р и в ет м м и р", "Привет мир"),
        ("æĪ ĳ åĸ ľ æ ¬ ¢ çĮ «", "我 我 喜 喜 欢 欢 欢 猫 猫", "我 喜 欢 猫"),
        ("<s> Ð Ł ÑĢ Ð", "<s> П П р \ufffd", "<s> Пр \ufffd"),
        ("▁a ▁b <0xF0> <0x9F> <0x99> <0x82>", "a b 🙂 🙂 🙂 🙂", "a b 🙂"),
        ("<s> <0xC3> <0xA9> t", "<s> é é t", "<s> ét"),
        ("Â£ 5", "£ 5", "£ 5"),
        ("un café", "un café", "un café"),
        ("déjà vu Łódź", "déjà vu Łódź", "déjà vu Łódź"),
    ],
)
def test_tokens_of_bytes_are_shown_as_the_characters_that_they_spell(pieces, tokens, words):
    maps = AttentionMaps.from_arrays(np.eye(len(pieces.split())), pieces.split())
    assert maps.tokens == tuple(tokens.split())
    assert maps.by_word().tokens == tuple(words.split())


@pytest.mark.parametrize("shape", [(3,), (1, 3), (3, 1), (1, 3, 1), (1, 1, 3)])
def test_a_poolings_weights_are_one_query_over_the_tokens(shape):
    weights = np.reshape([0.25, 0.75, 0], shape)
    maps = AttentionMaps.from_arrays(weights, ["so", "good", "[PAD]"], visible=[[1, 1, 0]])
    assert maps.weights.tolist() == [[[[0.25, 0.75, 0]]]]
    assert (maps.tokens, maps.key_tokens) == (("query",), ("so", "good", "[PAD]"))
    assert maps.visible.tolist() == [[True, True, False]]
    assert maps.figure().to_bytes("json")


def test_queries_with_one_key_stay_queries():
    assert AttentionMaps.from_arrays(np.ones((3, 1)), ["a", "b", "c"]).weights.shape == (1, 1, 3, 1)


@pytest.mark.parametrize("shape", [(2,), (1, 2), (1, 1, 1, 2)])
def test_a_mask_may_keep_its_batch_axes(shape):
    maps = AttentionMaps.from_arrays([[1, 0], [1, 0]], visible=np.reshape([1, 0], shape))
    assert maps.visible.tolist() == [[True, False]] * 2


def test_the_steps_of_generate_give_the_map_of_one_pass_over_what_they_read():
    recorded = np.load(Path(__file__).parents[1] / "hub" / "checkpoints" / "gpt2" / "expected.npz")
    whole, steps = recorded["generated"], tuple(tuple(recorded[f"step_{i}"]) for i in range(3))
    n = whole.shape[-1]
    uncached = tuple(tuple(whole[:, None, :, :end, :end]) for end in (n - 1, n))
    for given_steps in steps, uncached:
        maps = AttentionMaps.from_arrays(given_steps, [f"t{i}" for i in range(n + 1)])
        np.testing.assert_allclose(maps.weights, whole, atol=1e-5)
        assert maps.tokens == maps.key_tokens == tuple(f"t{i}" for i in range(n))
        np.testing.assert_array_equal(maps.visible, np.tri(n))


def test_the_steps_of_cross_attention_each_give_a_row():
    rows = [[0.5, 0.25, 0.25], [0, 0, 1]]
    steps = tuple((np.reshape(row, (1, 1, 1, 3)),) for row in rows)
    maps = AttentionMaps.from_arrays(steps, ["<s>", "le", "chat"], key_tokens=["the", "cat", "."])
    assert (maps.weights[0, 0].tolist(), maps.tokens) == (rows, ("<s>", "le"))
    assert maps.visible.all()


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
        ({"weights": 1.0}, r"shape \(\)"),
        ({"weights": [[[0.9], [0.8], [0.7]]]}, "adds up to 2.4"),
        ({"weights": ((None, None), (None, None))}, "eager"),
        ({"weights": ((np.full((2, 1, 3, 3), 1 / 3),) * 2,) * 2}, "one text's"),
        ({"weights": ((EVEN[None, None],), (EVEN[None, None, :1],))}, "sliding window"),
        ({"visible": np.ones((3, 1))}, r"has shape \(3, 1\)"),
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


def test_each_layer_keeps_its_own_mask_unless_all_are_the_same():
    maps = windowed()
    assert maps.visible_in(0)[3, 0] and not maps.visible_in(1)[3, 0]
    assert maps.by_word().visible.tolist() == [
        np.tri(3).tolist(),
        [[1, 0, 0], [1, 1, 0], [0, 1, 1]],
    ]
    assert AttentionMaps.from_arrays(maps.weights, visible=[np.tri(4)] * 2).visible.shape == (4, 4)
    with pytest.raises(InputError, match="hides a key"):
        AttentionMaps.from_arrays(maps.weights, visible=maps.visible[::-1])


def test_any_part_of_an_encoder_decoder_leads_to_the_others():
    encoder = translation().as_part("encoder")
    assert encoder.tokens == ("the", "cat", "</s>")
    assert encoder.as_part("decoder").tokens == ("<pad>", "die", "Kat", "ze")
    words = encoder.by_word().as_part("cross")
    assert words.tokens == ("<pad>", "die", "Katze")
    np.testing.assert_allclose(words.weights[0, 1, 2], [0.1, 0.7, 0.2], rtol=1e-6)
    with pytest.raises(InputError, match="Choose cross, encoder or decoder"):
        encoder.as_part("both")
