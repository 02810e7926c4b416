"""The Masks page's state, links and sentences, against the Python API."""

import json

import numpy as np
import pytest

from tests.ui.sheets import shown
from viz_attn import load_transformer

TEXT = "a dog saw a dog"


@pytest.fixture(scope="module")
def tiny():
    return load_transformer()


def test_it_opens_on_a_plain_causal_mask_in_plain_words_and_padding_is_one_click(open_link):
    tab = open_link("masks", text=TEXT)
    np.testing.assert_array_equal(shown(tab, "mask"), np.tri(6))
    tab.choose("Blank filler (padding)", "left")
    np.testing.assert_array_equal(shown(tab, "mask"), np.tri(8) * (np.arange(8) >= 2))
    assert "_mask" not in json.dumps(tab.data("mask")["keyed"])


def test_every_picture_holds_the_models_weights(open_link, tiny):
    tab = open_link(
        "masks", text=TEXT, layer=1, head=2, window="on", reach=3, jobs="true", padding="left"
    )
    tokens, real = tiny.tokenize(TEXT, left=2), np.arange(8) >= 2
    window = np.tri(8) - np.tri(8, k=-4)
    expected = {
        "before": tiny.attend(tokens, "none"),
        "after": tiny.attend(tokens, window, v_mask=real, q_mask=real),
        "a_mask": tiny.attend(tokens, window),
        "v_mask": tiny.attend(tokens, "none", v_mask=real),
    }
    for key, maps in expected.items():
        np.testing.assert_allclose(shown(tab, key), maps.weights[1, 2], atol=1e-5)
    np.testing.assert_array_equal(shown(tab, "mask"), window * real)
    np.testing.assert_array_equal(shown(tab, "q_mask").any(axis=1), real)
    assert tab.data("after")["rows"]["labels"] == ["[PAD]₁", "[PAD]₂", "[START]", *TEXT.split()]


def test_clicks_that_one_run_hears_together_all_count(open_link, tiny):
    tab = open_link("masks", text=TEXT, padding="none", layer=1, head=0)
    tab.tell(("mask", [1, 4]), ("mask", [3, 0]), ("mask", [2, 5]), ("mask", [2, 5]))
    assert json.loads(tab.address["edits"]) == [[1, 4, 1], [3, 0, 0]]
    mask = np.tri(6)
    mask[1, 4], mask[3, 0] = 1, 0
    expected = tiny.attend(TEXT, mask).weights[1, 0]
    for each in tab, open_link("masks", **tab.address):
        np.testing.assert_allclose(shown(each, "after"), expected, atol=1e-5)
    assert tab.click("Undo edits").address["edits"] == "[]"


def test_a_click_in_a_column_that_v_mask_hides_edits_nothing_and_says_why(open_link):
    tab = open_link("masks", text=TEXT, padding="left").tell(("mask", [4, 1]))
    assert tab.address["edits"] == "[]"
    assert "hides this whole column" in tab.words
    tab.choose("Padding is passed as", ["q_mask"]).tell(("mask", [4, 1]))
    assert shown(tab, "mask")[4, :3].tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("uses", "layer", "agree"), [('["q_mask"]', 1, False), ('["q_mask"]', 0, True), ("[]", 1, True)]
)
def test_the_pictures_are_said_to_agree_only_if_they_do(open_link, uses, layer, agree):
    tab = open_link("masks", mask="none", padding="left", padding_as=uses, layer=layer)
    assert np.allclose(shown(tab, "before"), shown(tab, "after"), atol=5e-5) == agree
    assert ("the two pictures agree" in tab.words) == agree
    assert ("q_mask zeroes the padding's output" in tab.words) != agree


def test_a_lesson_offers_the_padding_that_it_needs(open_link):
    tab = open_link("masks", text=TEXT, mask="none", padding="none", bug="true")
    tab.click("Pad on the left, under a causal mask")
    assert (tab.address["mask"], tab.address["padding"]) == ("causal", "left")
    np.testing.assert_allclose(shown(tab, "wrong")[0], 1 / 8)
    assert not shown(tab, "right")[0].any()


def test_awkward_texts_and_links_get_a_picture_or_a_sentence(open_link):
    tab = open_link("masks", text="<b>hi</b>", edits="[[1]]", model="../secrets", layer=9)
    assert "can't be restored" in tab.words
    assert "".join(tab.data("after")["rows"]["labels"]).endswith("<b>hi</b>")
    assert "Reading stops after 64 tokens" in tab.type("word " * 500).words
    assert "Type a few words" in tab.type("").words
