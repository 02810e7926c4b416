import numpy as np
import pytest

from viz_attn.explain.integration import integrate


def test_a_cliff_that_even_steps_would_miss_is_found_and_given_to_its_token():
    def run(places):
        """One token adds 1 evenly. The other adds 4 within a thousandth of the path."""
        cliff = np.tanh(2000 * (places - 0.1537))
        return places + 2 * cliff, np.c_[np.ones_like(places), 4000 * (1 - cliff**2)]

    values, start, steps = integrate(run, 32, 512)
    assert values == pytest.approx([1, 4], abs=0.1)
    assert start == pytest.approx(-2) and steps <= 128
