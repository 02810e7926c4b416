"""A phone: 390 pixels, and a finger."""

import re
from urllib.parse import urlencode

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.sheets import drawn, sheet, spot
from viz_attn.ui.tour.steps import STEPS

pytestmark = pytest.mark.slow

IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Mobile/15E148 Safari/604.1"
SCROLLED = "document.querySelector('.stMain').scrollTop"
NARROW = (
    "document.querySelector('.js-plotly-plot')?._fullLayout?.scene._scene?.glplot.aspect[0] < 2"
)
TOO_WIDE = """(nodes) => nodes.filter((node) => {
  const { left, right } = node.getBoundingClientRect();
  return left < 0 || right > innerWidth;
}).map((node) => node.outerHTML)"""


@pytest.fixture
def phone(browser, server, request):
    screen = {"viewport": {"width": 390, "height": 760}, "device_scale_factor": 2}
    screen["user_agent"] = getattr(request, "param", None)
    with browser.new_context(**screen, has_touch=True, is_mobile=True) as context:
        context.set_default_timeout(90_000)

        def open_(path, **query):
            (page := context.new_page()).goto(f"{server}{path}?{urlencode(query)}")
            return page

        yield open_


def swipe(page, target, across=0, down=0):
    """From the middle of the target. Returns how far the page scrolled."""
    target.evaluate("node => node.scrollIntoView({ block: 'center' })")
    box, before = target.bounding_box(), page.evaluate(SCROLLED)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    finger = page.context.new_cdp_session(page)
    for i in range(10):
        point = {"x": x + across * i / 9, "y": y + down * i / 9}
        kind = "touchMove" if i else "touchStart"
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    moved = page.evaluate(SCROLLED) - before
    finger.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})
    return abs(moved)


def test_each_tap_flips_its_own_cell_and_a_swipe_only_scrolls(phone):
    page = phone("/masks", text="a dog saw a dog", padding="none")
    mask, expected = sheet(page, "mask"), np.tri(6, dtype=bool)
    for key in ("mask", "before", "after"):
        drawn(page, key, 6)
        assert swipe(page, sheet(page, key).locator(".stage"), down=120) > 60
    for cell in (1, 4), (5, 2), (0, 3):
        mask.locator(".stage").tap(position=spot(mask, *cell))
        expected[cell] ^= True
    expect(page).to_have_url(re.compile(r"edits=[^&]*0%2C3%2C1"))
    np.testing.assert_array_equal(~np.isnan(drawn(page, "after", 6)), expected)
    after = sheet(page, "after")
    after.locator(".stage").tap(position=spot(after, 0, 1))
    expect(after.get_by_role("tooltip")).to_have_text("[START] (0) → a (1) masked")


def test_a_surface_lets_the_page_scroll_until_it_is_tapped(phone):
    page = phone("/positions")
    plot = page.locator(".js-plotly-plot")
    plot.locator("canvas").first.wait_for()
    drawn(page, "sinusoidal-order")
    page.wait_for_function(NARROW)  # it is shaped for the phone
    assert swipe(page, plot, down=120) > 60
    eye = "plot => plot._fullLayout.scene._scene.getCamera().eye"
    before = plot.evaluate(eye)
    page.get_by_test_id("stPlotlyChart").tap()
    assert swipe(page, plot, across=80, down=40) == 0
    assert plot.evaluate(eye) != before


@pytest.mark.parametrize("phone", [None, IPHONE], ids=["narrow", "iPhone"], indirect=True)
def test_the_page_menu_closes_after_a_choice(phone):
    page = phone("/masks")
    drawn(page, "after")
    for name in ("Heads", "Heads"):  # the second time, it is the page that is open
        page.get_by_test_id("stExpandSidebarButton").tap()
        page.get_by_role("link", name=name).tap()
        expect(page.get_by_role("link", name=name)).not_to_be_in_viewport()
        expect(page.locator(".habit")).to_be_visible()


@pytest.mark.parametrize(
    ("path", "query", "last"),
    [
        ("/masks", {"jobs": "true", "bug": "true", "padding": "left"}, "right"),
        ("/heads", {"steps": "true", "step": "softmax"}, "step_cells"),
        ("/positions", {"tour": len(STEPS)}, "sinusoidal-order"),
    ],
)
def test_no_legend_or_step_is_cut(phone, path, query, last):
    page = phone(path, **query)
    drawn(page, last)
    parts = page.locator(
        ".legend > span, canvas, [data-testid=stButtonGroup] button, .st-key-tour button"
    )
    assert not parts.evaluate_all(TOO_WIDE)
