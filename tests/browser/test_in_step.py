"""The last thing that the visitor did wins, and nothing that they typed is lost."""

import json
import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.harness import PASSAGE, serve
from tests.browser.screen import address, box, expect_study, go, slow_down, word
from tests.browser.waiting import at_rest
from viz_attn.ui.classifier.examples import EXAMPLES, OPENING

pytestmark = pytest.mark.slow
TEXT = "Dull, dull jokes and a clumsy ending, sadly."


def test_a_late_preview_never_covers_a_later_choice(visit, english):
    page, held = at_rest(visit("/", colour="leave_one_out")), []
    page.route("**/live", lambda route: held.append((route, route.fetch())))
    with page.expect_request("**/live"):
        box(page).fill(TEXT)
    while not held:
        page.wait_for_timeout(20)
    page.get_by_role("radio", name="Attention", exact=True).click()
    expect_study(page, english.study(TEXT))
    for route, response in held:
        with page.expect_event("requestfinished"):
            route.fulfill(response=response)
    expect_study(at_rest(page), english.study(TEXT))
    expect(page.locator(".st-key-notes")).to_have_css("opacity", "1")


def test_every_press_counts_once_however_quick(visit, english):
    page = at_rest(visit("/", text=TEXT))
    word(page, "jokes").dblclick()
    assert address(at_rest(page))["struck"] == "[]"
    page.locator(".va-root").evaluate(
        "root => [...root.querySelectorAll('[data-span]')].slice(0, 3).forEach((w) => w.click())"
    )
    assert len(json.loads(address(at_rest(page))["struck"])) == 3
    expect(page.locator(".va-root s")).to_have_count(3)


def test_a_press_counts_though_its_word_is_redrawn_under_the_finger(visit, english):
    page = at_rest(visit("/", text=TEXT))
    word(page, "clumsy").hover()
    page.mouse.down()
    page.get_by_role("radio", name="Contribution").evaluate("button => button.click()")
    expect_study(page, english.study(TEXT), "contribution")
    page.mouse.up()
    expect_study(page, english.study(TEXT.replace("clumsy", "")), "contribution")


def test_an_example_that_is_pressed_after_a_key_wins(visit, english):
    page = slow_down(at_rest(visit("/")))
    box(page).press_sequentially("so ")
    page.get_by_role("button", name="negation").click()
    expect(box(at_rest(page))).to_have_value(EXAMPLES["negation"].text)
    expect_study(page, english.study(EXAMPLES["negation"].text))


@pytest.mark.parametrize("text", [TEXT, (PASSAGE * 20)[:7000]], ids=["short", "long"])
def test_the_text_outlasts_back_forward_and_reloads(visit, text):
    page = at_rest(visit("/"))
    box(at_rest(go(page, "Masks"))).fill(text)
    for step in page.go_back, page.go_forward, page.reload, page.go_back:
        step()
        expect(box(at_rest(page))).to_have_value(text)
        expect(page.get_by_role("alert")).to_have_count(0)
    at_rest(go(page, "Dataset")).reload()
    expect(box(at_rest(go(at_rest(page), "Classifier")))).to_have_value(text)


def test_a_reload_keeps_the_last_keys_and_a_new_link_its_own_text(visit, server, english):
    page = at_rest(visit("/", text="so good", struck="[[0,2]]"))
    box(page).evaluate(
        """(box, text) => {
          box.value = text;
          box.dispatchEvent(new Event("input"));
          location.reload();
        }""",
        TEXT,
    )
    expect(page).to_have_url(re.compile("sadly"))
    expect_study(page, english.study(TEXT))
    page.goto(f"{server}/?even=false")
    expect(box(at_rest(page))).to_have_value(OPENING)


def test_a_page_writes_only_to_its_own_history_entry_and_adds_none(visit):
    page = slow_down(at_rest(visit("/")))
    assert not page.evaluate("navigation.canGoBack")
    page.get_by_role("combobox", name="Model").click()
    page.get_by_role("option", name="中文").click()
    go(page, "Heads").wait_for_url(re.compile("/heads"))
    page.go_back()
    assert urlsplit(at_rest(page).url).path == "/" and address(page)["model"] == "chinese"
    expect(page.get_by_role("alert")).to_have_count(0)
    assert not page.evaluate("navigation.canGoBack")


def test_an_open_tab_carries_on_after_a_restart(open_page, english):
    with serve() as server:
        page = at_rest(open_page(server))
        page.get_by_role("radio", name="Contribution").click()
        at_rest(page)
        line = page.evaluate("vizAttnLive.line")
    box(page).fill(TEXT)  # while there is no server
    with serve(port=urlsplit(server).port):
        expect_study(page, english.study(TEXT), "contribution")
        assert page.evaluate("vizAttnLive.line") != line
        line = at_rest(page).evaluate("vizAttnLive.line")
    with serve(port=urlsplit(server).port):
        page.wait_for_function("line => vizAttnLive.line !== line", arg=line)
        at_rest(page).get_by_text("Spread attention evenly").click()
        expect_study(page, english.evenly.study(TEXT), "contribution")
        assert address(at_rest(page)).items() >= {"text": TEXT, "even": "true"}.items()
