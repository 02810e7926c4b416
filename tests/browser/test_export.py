import csv
import json
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.waiting import at_rest

TEXT = "A <img src=x onerror=alert(1)> dull but wonderful 好😀"


def open_export(page):
    at_rest(page).get_by_role("button", name="Export").click()
    expect(page.get_by_role("button", name="JSON", exact=True)).to_be_visible()


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    return Path(started.value.path()).read_text("utf-8-sig")


@contextmanager
def offline(browser, html, folder):
    """The file, opened with the network off. It must ask for nothing."""
    (file := folder / "page.html").write_text(html, "utf-8")
    with browser.new_context(offline=True) as context:
        page, asked = context.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", lambda error: asked.append(error))
        page.goto(file.as_uri())
        yield page
    assert asked == [file.as_uri()]


@pytest.mark.slow
def test_the_classifier_exports_its_measure_struck_word_and_comparison(visit, browser, tmp_path):
    struck = [TEXT.index("dull"), TEXT.index("dull") + 4]
    view = {"colour": "contribution", "struck": json.dumps([struck]), "more": '["compare"]'}
    page = visit(text=TEXT, other_model="english", other_text="An awful film.", **view)
    open_export(page)
    record = json.loads(download(page, "JSON"))
    assert (record["title"], record["texts"][0]["struck"]) == ("Contribution", [struck])
    assert "dull" in record["data"]["word"]

    with offline(browser, download(page, "Interactive web page"), tmp_path) as saved:
        main, comparison = saved.locator("form").all()
        expect(main.locator(".va-text:visible")).to_have_text(TEXT)
        expect(main.locator("s:visible")).to_have_text("dull")
        expect(main.locator(".va-legend:visible")).to_contain_text("each word pushed")
        main.get_by_text("Attention", exact=True).click()
        expect(main.locator(".va-legend:visible")).to_contain_text("more attention")
        expect(comparison.locator(".va-text:visible").last).to_have_text("An awful film.")


@pytest.mark.slow
def test_heads_exports_its_zoom_and_pin(visit, browser, tmp_path):
    page = visit("/heads", layer=0, head=1, zoom="[3,2,8]", pin="[6,5]")
    open_export(page)
    svg = download(page, "SVG")
    assert all(part in svg for part in ["Layer 0, head 1", "queries 3–10", "(6) attends to"])
    html = download(page, "Interactive web page")

    page.get_by_text("Chosen heads, on one scale").click()
    expect(page.locator(".st-key-export_menu")).to_contain_text("Layer 0, head 2")
    at_rest(page)
    rows = list(csv.DictReader(download(page, "CSV").splitlines()))
    assert [row["head"] for row in rows] == ["1"] * 64 + ["2"] * 64

    with offline(browser, html, tmp_path) as saved:
        expect(saved.locator(".readout")).to_contain_text("Pinned")
        saved.get_by_role("radio", name="Layer 2, head 0").click()
        expect(saved.locator(".title")).to_have_text("Layer 2, head 0")


@pytest.mark.slow
def test_masks_exports_an_edited_mask(visit):
    page = visit("/masks", text="one more", padding="none", edits="[[1,0,0]]")
    open_export(page)
    data = json.loads(download(page, "JSON"))["data"]
    cells = zip(data["picture"], data["query_position"], data["key_position"], strict=True)
    states = dict(zip(cells, data["state"], strict=True))
    assert [states["The mask", 1, key] for key in (0, 1)] == ["masked", "visible"]


@pytest.mark.slow
def test_positions_exports_the_chosen_encoding(visit):
    page = visit("/positions", encodings='["bag_of_words"]', views='["heatmap"]', length=3, width=4)
    open_export(page)
    assert json.loads(download(page, "JSON"))["data"]["value"] == [1] * 12


@pytest.mark.slow
def test_nothing_covers_export_while_the_pointer_is_on_a_chart(visit):
    page = visit()
    page.locator(".vega-embed").hover()
    expect(page.get_by_test_id("stElementToolbar")).to_be_hidden()
