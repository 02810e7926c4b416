import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from viz_attn import InputError, position_encoding, sentence_vector
from viz_attn.positions import FORMULAS, difference, rotated, score_bias, similarity

SIZES = st.integers(1, 40)
RANDOM = np.random.default_rng(0)
WORDS, TABLE = RANDOM.normal(size=(3, 16)), RANDOM.normal(size=(10, 16))


@given(SIZES, SIZES)
def test_the_first_formula_is_the_papers_and_the_second_is_twice_it(length, dim):
    paper = [
        [(1 - j / length) - (k / dim) * (1 - 2 * j / length) for k in range(1, dim + 1)]
        for j in range(1, length + 1)
    ]
    first = position_encoding("memory_network", length=length, dim=dim)
    np.testing.assert_allclose(first, paper)
    np.testing.assert_allclose(position_encoding("memory_network_centered", length, dim) / first, 2)


def test_sinusoidal_alternates_sines_and_cosines():
    expected = [math.sin(3), math.cos(3), math.sin(0.03), math.cos(0.03)]
    np.testing.assert_allclose(position_encoding("sinusoidal", 4, 4)[3], expected)


def test_rotary_turns_each_pair_like_a_complex_number():
    angles = position_encoding("rotary", 3, 4)
    np.testing.assert_allclose(angles[2], [2, 2, 0.02, 0.02])
    words = WORDS[:, :4].copy()
    expected = words.view(complex) * np.exp(1j * angles[:, ::2])
    np.testing.assert_allclose(rotated(words, angles), expected.view(float))


@given(SIZES)
def test_a_rotary_score_depends_only_on_distance(dim):
    angles = position_encoding("rotary", 6, dim)
    query, key = (rotated(np.tile(v, (6, 1)), angles) for v in RANDOM.normal(size=(2, dim)))
    scores = query @ key.T
    np.testing.assert_allclose(scores[1:, 1:], scores[:-1, :-1], atol=1e-9)


def test_alibi_has_the_published_slopes():
    np.testing.assert_allclose(position_encoding("alibi", 2, 8)[1], -(0.5 ** np.arange(1, 9)))
    np.testing.assert_allclose(
        position_encoding("alibi", 2, 12)[1, 8:], -(0.5 ** np.array([0.5, 1.5, 2.5, 3.5]))
    )
    assert score_bias(position_encoding("alibi", 3, 8)[:, 0])[2].tolist() == [-1, -0.5, 0]


def test_learned_is_the_corner_of_the_table():
    assert (position_encoding("learned", 4, 5, TABLE) == TABLE[:4, :5]).all()


@given(st.sampled_from(list(FORMULAS)), SIZES, SIZES)
def test_similarity_is_symmetric_and_at_most_one(kind, length, dim):
    alike = similarity(kind, position_encoding(kind, length, dim))
    assert alike.shape == (length, length)
    np.testing.assert_allclose(alike, alike.T)
    assert abs(alike).max() <= 1 + 1e-9


@pytest.mark.parametrize("kind", ["sinusoidal", "rotary"])
def test_waves_make_similarity_the_mean_cosine_of_the_distance(kind):
    alike = similarity(kind, position_encoding(kind, 6, 4))
    assert alike[5, 2] == pytest.approx((math.cos(3) + math.cos(0.03)) / 2)


def test_a_multiplier_weights_the_words_and_sums_them():
    words = np.array([[1, 10], [100, 1000]])  # the encoding is [[.5, .5], [.5, 1]]
    assert sentence_vector(words).tolist() == [101, 1010]
    assert sentence_vector(words, "memory_network").tolist() == [50.5, 1005]


def test_alibi_makes_the_reader_prefer_recent_words():
    np.testing.assert_allclose(
        sentence_vector(np.eye(2), "alibi"), np.array([math.exp(-0.5), 1]) / (math.exp(-0.5) + 1)
    )


@pytest.mark.parametrize("kind", [*FORMULAS, "learned"])
def test_only_bag_of_words_is_blind_to_order(kind):
    apart = difference(*(sentence_vector(words, kind, TABLE) for words in (WORDS, WORDS[::-1])))
    assert apart < 1e-12 if kind == "bag_of_words" else apart > 0.01


def test_the_reading_head_is_itself_blind_to_order():
    blank = np.zeros_like(TABLE)
    vectors = (sentence_vector(words, "learned", blank) for words in (WORDS, WORDS[::-1]))
    assert difference(*vectors) < 1e-12


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("absolute", 2, 2), "Choose from bag_of_words"),
        (("rotary", 0, 2), "length must be a whole number"),
        (("rotary", 2, 2.5), "dim must be a whole number"),
        (("rotary", 10**6, 10**6), "The limit is 1,000 MB"),
        (("learned", 2, 2), "position table"),
        (("learned", 11, 2, TABLE), "has 10 positions"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        position_encoding(*arguments)
