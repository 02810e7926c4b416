import numpy as np
import pytest

from viz_attn import InputError, masks


def drawn(mask):
    return " ".join("".join(str(int(cell)) for cell in row) for row in np.atleast_2d(mask))


@pytest.mark.parametrize(
    ("mask", "picture"),
    [
        (masks.causal(3), "100 110 111"),
        (masks.causal(2, 3), "100 110"),
        (masks.prefix(4, 2), "1100 1100 1110 1111"),
        (masks.window(4, 1), "1100 1110 0111 0011"),
        (masks.window(4, 1) & masks.causal(4), "1000 1100 0110 0011"),
        (masks.padding(2, left=1, right=2), "01100"),
        (masks.visible(3, 3, "history_only", [0, 1, 1]), "000 010 011"),
        (masks.visible(2, 3, "none"), "111 111"),
        (masks.visible(1, 2, [[0.0, 1.0]]), "01"),
    ],
)
def test_masks_match_pictures_drawn_by_hand(mask, picture):
    assert mask.dtype == bool
    assert drawn(mask) == picture


@pytest.mark.parametrize(
    ("a_mask", "message"),
    [
        ("future", "no mask 'future'"),
        (np.ones((3, 3)), r"shape \(3, 3\).*need \(2, 2\)"),
        ([[1, 1], [1]], "array of 0 and 1"),
        ([[0, -np.inf], [0, 0]], "only 1"),
        ([[1, np.nan], [1, 1]], "only 1"),
        ([["1", "0"], ["1", "1"]], "only 1"),
    ],
)
def test_a_bad_mask_is_refused_with_its_fault(a_mask, message):
    with pytest.raises(InputError, match=message):
        masks.visible(2, 2, a_mask)


def test_subtracting_a_large_number_goes_wrong_only_for_a_query_that_sees_nothing():
    scores = np.log([[1.0, 3.0, 9.0], [1.0, 3.0, 9.0]])
    weights = masks.softmax_by_subtraction(scores, np.array([[1, 1, 0], [0, 0, 0]], bool))
    np.testing.assert_allclose(weights, [[1 / 4, 3 / 4, 0], [1 / 3, 1 / 3, 1 / 3]], atol=1e-6)
