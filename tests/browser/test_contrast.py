"""Letters on colour have a contrast of 4.5 in both themes, as WCAG measures it."""

from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.waiting import at_rest
from viz_attn import AttentionMaps, charts
from viz_attn.charts.text import Piece, marked_up

THEMES = {"light": ("#1c1e2b", "#ffffff"), "dark": ("#ececf4", "#101118")}
# Each element's letters, and all the backgrounds behind them laid over one another.
COLOURS = """(nodes) => nodes.map((node) => {
  const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const paint = (fillStyle) => {
    Object.assign(context, { fillStyle }).fillRect(0, 0, 1, 1);
    return [...context.getImageData(0, 0, 1, 1).data].slice(0, 3);
  };
  const behind = (at) => (at ? [...behind(at.parentElement), getComputedStyle(at)] : []);
  const ground = behind(node).map((style) => paint(style.backgroundColor)).at(-1);
  return [paint(getComputedStyle(node).color), ground];
})"""


def lowest_contrast(locator):
    locator.first.wait_for()
    rgb = np.array(locator.evaluate_all(COLOURS)) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    luminance = linear @ [0.2126, 0.7152, 0.0722] + 0.05
    return (luminance.max(axis=1) / luminance.min(axis=1)).min()


@pytest.fixture(params=THEMES)
def show(request, open_page, tmp_path):
    def show_(html):
        style = "<style>body {{ color: {}; background: {} }}</style>".format(*THEMES[request.param])
        (tmp_path / "page.html").write_text(style + html, "utf-8")
        return open_page((tmp_path / "page.html").as_uri())

    return show_


def test_words_of_every_strength(show):
    words = [marked_up(Piece("a", "word", value, (0, 1)), 100) for value in range(-100, 101)]
    style = Path(charts.__file__).with_name("text.css").read_text("utf-8")
    page = show(f"<style>{style}</style>{' '.join(words)}")
    assert lowest_contrast(page.locator(".va-word")) >= 4.5


def test_the_explorers_tokens_of_every_strength(show):
    weights = np.linspace(0, 1, 101) ** 2
    page = show(AttentionMaps.from_arrays([weights / weights.sum()]).to_html())
    assert lowest_contrast(page.locator(".attends p span")) >= 4.5


@pytest.mark.slow
@pytest.mark.parametrize("theme", THEMES)
def test_primary_buttons_tags_and_the_tour(visit, theme):
    page = at_rest(visit("/heads", guesses="true"))
    page.emulate_media(color_scheme=theme)
    ground = tuple(bytes.fromhex(THEMES[theme][1][1:]))
    expect(page.get_by_test_id("stApp")).to_have_css("background-color", f"rgb{ground}")
    button = page.get_by_role("button", name="Switch off layer")
    assert lowest_contrast(button.locator("p")) >= 4.5
    button.hover()
    assert lowest_contrast(button.locator("p")) >= 4.5
    page.get_by_role("button", name="Export").click()
    page.get_by_text("Chosen heads, on one scale").click()
    assert lowest_contrast(page.get_by_test_id("stMultiSelect").get_by_text("Layer")) >= 4.5
    page.goto(page.url.partition("/heads")[0] + "/masks?tour=1")
    assert lowest_contrast(page.get_by_text("Try it:")) >= 4.5
