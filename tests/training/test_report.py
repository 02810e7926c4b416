import numpy as np
import pytest

from viz_attn.training.report import Check, Report, score

ONE_HOT = np.eye(2, dtype=bool)


def test_a_small_class_counts_as_much_in_balanced_accuracy():
    found = score(ONE_HOT[[0] * 8 + [1] * 2], ONE_HOT[[0] * 9 + [1]])
    assert (found.accuracy, found.balanced_accuracy) == pytest.approx((0.9, 0.75))


def test_guessing_seldom_passes_for_learning():
    rng, truth = np.random.default_rng(0), ONE_HOT[[0] * 80 + [1] * 20]
    passed = [score(truth, ONE_HOT[rng.integers(2, size=100)]).beats_chance for _ in range(300)]
    assert np.mean(passed) < 0.02
    assert score(truth, truth).beats_chance


def test_a_model_that_has_barely_begun_is_kept_only_for_want_of_another():
    def kept(losses):
        checks = tuple(Check(epoch, None, loss, None, None) for epoch, loss in losses.items())
        return Report(160, 40, "a", None, (), 30, "a", checks=checks).best.epoch

    assert kept({0: 0.67, 0.5: 0.66, 1.5: 0.75, 2.5: 0.70, 3.5: 0.73}) == 2.5
    assert kept({0: 0.67, 0.5: 0.66}) == 0.5
