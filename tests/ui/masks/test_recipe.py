from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from viz_attn.ui.masks.recipe import MaskRecipe

SMALL = st.integers(0, 3)
RECIPES = st.builds(
    MaskRecipe,
    tokens=st.integers(2, 5),
    order=st.sampled_from(["none", "causal", "prefix"]),
    prefix=SMALL,
    reach=st.none() | SMALL,
    left=SMALL,
    right=SMALL,
    hides_keys=st.booleans(),
    silences_queries=st.booleans(),
    edits=st.dictionaries(st.tuples(st.integers(-2, 6), st.integers(-2, 6)), st.booleans()).map(
        lambda cells: tuple((*place, value) for place, value in cells.items())
    ),
)


def test_masks_combine_and_edits_move_with_the_text():
    recipe = MaskRecipe(3, "prefix", prefix=2, reach=1, left=1, edits=((2, 0, True), (9, 9, True)))
    assert recipe.a_mask.tolist() == [[1, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 0], [0, 1, 1, 1]]
    assert recipe.v_mask.tolist() == [0, 1, 1, 1]


def test_flipping_a_cell_twice_leaves_no_edit():
    recipe = MaskRecipe(3, left=1)
    assert (edits := recipe.flipped({(1, 3), (2, 2)})) == ((0, 2, 1), (1, 1, 0))
    assert replace(recipe, edits=edits).flipped({(2, 2)}) == ((0, 2, 1),)


@given(RECIPES)
def test_the_keras_on_screen_runs_and_builds_the_mask_on_screen(recipe):
    names = {}
    exec(recipe.keras_code(heads=1, head_size=2), names)
    visible = recipe.a_mask & (recipe.real | (not recipe.hides_keys))
    answering = visible.any(axis=1) & (recipe.real | (not recipe.silences_queries))
    np.testing.assert_array_equal(names["weights"][0, 0] > 0, visible)
    np.testing.assert_array_equal(np.any(names["output"][0], axis=1), answering)
