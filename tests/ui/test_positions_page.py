"""The Positions page's state, links and sentences, against the Python API."""

import numpy as np
import pytest

import viz_attn
from tests.ui.sheets import shown, surfaces
from viz_attn import sentence_vector


@pytest.fixture(scope="module")
def tiny():
    return viz_attn.load_transformer()


def test_it_opens_on_one_surface_and_a_click_replaces_it_unless_side_by_side(open_link):
    tab = open_link("positions")
    assert list(surfaces(tab)) == ["sinusoidal-surface"]
    assert surfaces(tab)["sinusoidal-surface"][2, :2] == pytest.approx([np.sin(2), np.cos(2)])
    tab.choose("Encodings", ("rotary",))
    assert list(surfaces(tab)) == ["rotary-surface"]
    tab.click("Show both")
    assert list(surfaces(tab)) == ["memory_network-surface", "memory_network_centered-surface"]
    original, centred = surfaces(tab).values()
    np.testing.assert_allclose(centred, 2 * original, atol=1e-6)
    tab.choose("Side by side", False)
    assert list(surfaces(tab)) == ["memory_network_centered-surface"]


def test_any_two_stand_side_by_side_on_the_users_own_pair(open_link, tiny):
    views = '["heatmap","similarity"]'
    tab = open_link("positions", encodings='["rotary"]', views=views, text="not bad, good", width=4)
    tab.choose("Encodings", ["rotary", "alibi"]).choose("Compare with", "Not good, bad")
    for kind in ("rotary", "alibi"):
        texts = (" not bad , good", " not good , bad")
        a, b = (sentence_vector(tiny.embed(text)[1], kind) for text in texts)
        apart = np.linalg.norm(a - b) / np.mean([np.linalg.norm(a), np.linalg.norm(b)])
        assert f"differ by {apart:.1%}" in tab.words
        np.testing.assert_allclose(shown(tab, f"{kind}-order")[2], (a - b)[:48], atol=1e-6)
    assert shown(tab, "rotary-heatmap")[4, 0] == pytest.approx(np.degrees(4) - 360)
    assert shown(tab, "rotary-similarity")[3, 0] == pytest.approx((np.cos(3) + np.cos(0.03)) / 2)
    assert shown(tab, "alibi-heatmap")[3, :4].tolist() == [-1.5, -1, -0.5, 0]
    assert (tab.address["other"], tab.address["head"]) == ("Not good, bad", "0")


def test_a_difference_below_rounding_is_not_called_identical(open_link):
    rest = " and so on" * 30  # ALiBi leaves the first words e^−45 of their weight
    texts = {"text": f"dog bites man{rest}", "other": f"man bites dog{rest}", "views": "[]"}
    tab = open_link("positions", encodings='["alibi"]', **texts)
    assert "below rounding" in tab.words
    assert "identical" not in tab.words
    assert "are identical" in tab.choose("Compare with", texts["text"]).words
    assert "are identical" in open_link("positions", encodings='["bag_of_words"]', **texts).words


def test_bad_input_leaves_the_pictures_and_gets_a_sentence(open_link):
    tab = open_link("positions", encodings='["sinusoidal","learned"]', length=0, text=" ")
    for part in ("length=0", "Type a few words", "the Rotary way, so it learned no marks"):
        assert part in tab.words
    assert surfaces(tab)["sinusoidal-surface"].shape == (30, 128)
    assert "The two texts read the same" in tab.type("😀").words
    assert "The model stopped reading" in tab.type("word " * 5000).words
    assert "hold different words" in tab.type("<b>a</b>").choose("Compare with", "![a](b)").words
