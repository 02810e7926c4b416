"""The tour through reloads and the browser's Back, which only a browser has."""

from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from tests.browser.screen import box
from tests.browser.waiting import at_rest
from viz_attn.ui.tour.steps import STEPS

pytestmark = pytest.mark.slow
OWN = "My own words, which I would hate to lose."


def press(page, name):
    at_rest(page).get_by_role("button", name=name).click()


def expect_step(page, number):
    expect(page.get_by_text(f"Step {number} of {len(STEPS)}")).to_be_visible()
    expect(box(at_rest(page))).to_have_value(STEPS[number - 1].link["text"])


def test_the_visitors_text_outlasts_the_tour_and_its_reloads(visit):
    box(page := visit("/masks")).fill(OWN)
    press(page, "Take the tour")
    for number, step in enumerate(STEPS, 1):
        expect_step(page, number)
        if step.page == "heads":
            break
        press(page, "Next")
    page.go_back()
    expect_step(page, number - 1)
    page.reload()
    expect_step(page, number - 1)
    box(page).fill("scribbles")
    at_rest(page).reload()
    expect(box(at_rest(page))).to_have_value("scribbles")
    press(page, "Leave")
    expect(box(page)).to_have_value(OWN)
    at_rest(page).reload()
    expect(page.get_by_role("button", name="Take the tour")).to_be_visible()
    expect(box(at_rest(page))).to_have_value(OWN)


def test_a_link_to_another_pages_step_is_a_new_visit_in_a_used_tab(visit):
    expect_step(page := visit("/", tour=2), 2)
    page.goto(urljoin(page.url, "/?tour=6"))
    expect_step(page, 6)
    page.reload()
    expect_step(page, 6)


def test_one_link_gives_every_step_with_its_picture_in_view(visit):
    page = visit("/", tour=1)
    pictures = {"": ".va-root", "heads": ".explorer .stage", "masks": ".st-key-after .stage"}
    for number, step in enumerate(STEPS, 1):
        expect_step(page, number)
        diagram = "inside" in step.link.get("more", []) and ".st-key-inside"
        picture = page.locator(diagram or pictures.get(step.page, ".js-plotly-plot")).first
        expect(picture).to_be_in_viewport(ratio=0.9)
        press(page, "Next" if number < len(STEPS) else "Finish")
    expect(page.get_by_text("Which words decided the answer?")).to_be_visible()
