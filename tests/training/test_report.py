import numpy as np
import pytest

from viz_attn.training.report import score

ONE_HOT = np.eye(2, dtype=bool)


def test_a_small_class_counts_as_much_in_balanced_accuracy():
    found = score(ONE_HOT[[0] * 8 + [1] * 2], ONE_HOT[[0] * 9 + [1]])
    assert (found.accuracy, found.balanced_accuracy) == pytest.approx((0.9, 0.75))


def test_guessing_seldom_passes_for_learning():
    rng, truth = np.random.default_rng(0), ONE_HOT[[0] * 80 + [1] * 20]
    passed = [score(truth, ONE_HOT[rng.integers(2, size=100)]).beats_chance for _ in range(300)]
    assert np.mean(passed) < 0.02
    assert score(truth, truth).beats_chance
