import re

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from tests.maps import translation, windowed
from viz_attn import AttentionMaps, InputError, head_scores
from viz_attn.results.head_scores import SCORES, habits, ranking

TOKENS = ["<s>", "a", "b", "c", "A", "b"]
# The key that each query looks at, in one ideal head of each kind.
IDEAL = {
    "previous": [0, 0, 1, 2, 3, 4],
    "first": [0, 0, 0, 0, 0, 0],
    "induction": [0, 0, 0, 0, 2, 3],
    "next": [1, 2, 3, 4, 5, 5],
    "self": [0, 1, 2, 3, 4, 5],
}
MAPS = AttentionMaps.from_arrays(np.eye(6)[list(IDEAL.values())], TOKENS)


@pytest.mark.parametrize("name", IDEAL)
def test_the_ideal_head_scores_one_and_ranks_first(name):
    scores, index = head_scores(MAPS, name), list(IDEAL).index(name)
    assert scores[0, index] == 1
    assert np.delete(scores, index).max() < 0.7
    assert ranking(scores, name)[0] == index


def test_heads_are_named_for_what_they_do():
    assert habits(MAPS)[0].startswith("Previous-token head: 100% of its weight")
    assert habits(MAPS)[1] == "First-token head: 100% of its weight is on the first token."
    assert habits(AttentionMaps.from_arrays(np.full((4, 4), 0.25)))[0].startswith("Mixed: 25%")


def test_a_head_that_rests_on_the_first_token_is_named_for_what_it_does_at_repeats():
    weights = np.eye(6)[IDEAL["first"]]
    weights[4, [0, 2]] = weights[5, [0, 3]] = 0.34, 0.66
    maps = AttentionMaps.from_arrays(weights, TOKENS)
    assert head_scores(maps, "first").item() == pytest.approx((3 + 2 * 0.34) / 5)  # more than 0.66
    assert habits(maps) == [
        "Repeated-text head: at repeats, 66% of its weight is on what came next before, "
        "34% on the first token."
    ]


@given(st.lists(st.sampled_from("ab"), min_size=2, max_size=7), st.integers(0, 99))
def test_the_shares_in_one_sentence_never_add_up_to_more_than_the_whole(tokens, seed):
    weights = np.random.default_rng(seed).dirichlet([0.2] * len(tokens), (2, 20, len(tokens)))
    for sentence in habits(AttentionMaps.from_arrays(weights, tokens)):
        assert sum(map(int, re.findall(r"(\d+)%", sentence))) <= 101  # each is rounded


def test_entropy_matches_scipy_and_skips_queries_that_see_nothing():
    weights = np.random.default_rng(0).dirichlet(np.ones(5), (2, 3, 5))
    weights[..., 0, :] = 0
    maps = AttentionMaps.from_arrays(weights, visible=weights[0, 0] > 0)
    expected = scipy.stats.entropy(weights[..., 1:, :], base=2, axis=-1).mean(axis=-1)
    scores = head_scores(maps, "entropy")
    np.testing.assert_allclose(scores, expected, rtol=1e-5)
    assert ranking(scores, "entropy")[0] == expected.argmin()


def test_a_score_that_the_text_cannot_show_is_nan():
    one_token = AttentionMaps.from_arrays([[1]])
    cross = AttentionMaps.from_arrays(np.full((3, 4), 0.25))

    def known(maps):
        return {name for name in SCORES if not np.isnan(head_scores(maps, name)).any()}

    assert known(one_token) == {"entropy"}
    assert known(cross) == {"first", "entropy", "alignment"}
    assert known(AttentionMaps.from_arrays(np.eye(4))) == set(SCORES) - {
        "induction",
        "end",
        "alignment",
    }


def test_alignment_is_not_fooled_by_a_head_that_stares_at_one_token():
    cross = translation()
    # "the" and "cat" get at most 0.7 and 0.8; then 0.05 each; then 1 and 0.
    np.testing.assert_allclose(head_scores(cross, "alignment"), [[0.05, 0.75, 0.5]], rtol=1e-6)
    assert habits(cross)[0] == "End-token head: 90% of its weight is on the end token."
    assert habits(cross)[1].startswith("Aligning head")


def test_a_key_outside_a_layers_window_is_no_zero_in_its_scores():
    maps = windowed()
    # Under the window only the second token can see the first, and gives it half.
    np.testing.assert_allclose(head_scores(maps, "first"), [[(1 / 2 + 1 / 3 + 1 / 4) / 3], [0.5]])
    assert np.isnan(head_scores(maps, "next")).all()
    resting = np.array([[1, 0, 0], [0.9, 0.1, 0], [0, 0.5, 0.5]])
    [habit] = habits(AttentionMaps.from_arrays(resting, visible=resting > 0))
    assert habit.startswith("First-token head: where the mask allows, 90% of its weight")


def test_an_unknown_score_is_refused():
    with pytest.raises(InputError, match="Choose from previous"):
        head_scores(MAPS, "best")
