"""The Masks page and the model picker in a real browser, against the Python API."""

import json
from urllib.parse import parse_qs, urlparse

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.harness import serve
from tests.browser.sheets import click, drawn
from tests.browser.waiting import at_rest
from tests.hub.stand_in import CHECKPOINTS, stand_in
from viz_attn import load_transformer

TEXT = "a dog saw a dog"


@pytest.fixture(scope="module")
def tiny():
    return load_transformer()


def assert_shows(page, key, maps, layer, head):
    expected = np.where(maps.visible, maps.weights[layer, head], np.nan)
    np.testing.assert_allclose(drawn(page, key, len(expected)), expected, atol=1e-5)


def in_link(page, name):
    return parse_qs(urlparse(page.url).query).get(name, [""])[0]


@pytest.mark.slow
def test_a_click_edits_the_mask_and_the_link_keeps_it(visit, tiny):
    page = visit("/masks", text=TEXT, padding="none", layer=1, head=0)
    drawn(page, "after", 6)
    click(page, "mask", 1, 4)
    assert json.loads(in_link(at_rest(page), "edits")) == [[1, 4, 1]]
    mask = np.tri(6)
    mask[1, 4] = 1
    assert_shows(page, "after", tiny.attend(TEXT, mask), 1, 0)
    page.reload()
    assert_shows(page, "after", tiny.attend(TEXT, mask), 1, 0)
    click(page, "mask", 1, 4)
    assert in_link(at_rest(page), "edits") == "[]"


@pytest.mark.slow
def test_a_download_waits_for_a_click_and_says_when_it_is_offline(open_page, tmp_path):
    settings = {
        "HF_HUB_CACHE": str(tmp_path),
        "HF_HUB_OFFLINE": "0",
        "VIZ_ATTN_TRANSFORMERS": "t/*",
    }
    with stand_in() as hub, serve(HF_ENDPOINT=hub.address, **settings) as address:
        page = open_page(address + "/masks", model="t/gpt2", text="The cat", padding="none")
        look_up = page.get_by_role("button", name="Look it up")
        look_up.wait_for()
        at_rest(page)
        assert not hub.requests

        hub.offline = True
        look_up.click()
        expect(page.get_by_text("seems to be offline")).to_be_visible()
        at_rest(page)
        hub.offline = False
        hub.flowing.clear()
        look_up.click()
        download = page.get_by_role("button", name="Download 1 MB")
        download.wait_for()
        at_rest(page)
        download.click()
        expect(page.get_by_text("Downloading t/gpt2")).to_be_visible()
        hub.flowing.set()
        expect(page.get_by_text("Downloading t/gpt2")).to_be_hidden()
        assert_shows(page, "after", load_transformer(CHECKPOINTS / "gpt2").attend("The cat"), 0, 0)

        page.get_by_role("combobox", name="Model").fill("other/model")
        page.keyboard.press("Enter")
        expect(page.get_by_text("doesn't offer other/model")).to_be_visible()
        assert in_link(page, "model") == "t/gpt2"
