import csv
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import viz_attn
from tests.browser.waiting import at_rest
from viz_attn.loading import BUNDLED

HOSTILE = "<img src=planted.png> ![b](planted.png)"


def drop(page, content, name="mine.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": content.encode()}
    page.locator("input[type=file]").set_input_files(file)


def choose(page, label, option):
    at_rest(page).get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()


def headline(page):
    return page.locator(".st-key-headline")


def opened(visit, **query):
    page = visit("/dataset", **query)
    expect(page.locator(".st-key-word_texts .va-card").first).to_be_visible()
    return page


def test_the_example_shows_the_numbers_of_the_python_api_and_opens_a_text(visit):
    page = opened(visit)
    table = viz_attn.read_table(BUNDLED / "english-reviews.csv")
    classifier = viz_attn.load_classifier()
    result = viz_attn.evaluate(classifier, table.texts, table.labels)
    expect(headline(page)).to_contain_text(f"{result.accuracy:.1%} right")
    cells = page.locator(".va-matrix tr:has([scope=row]) td")
    expect(cells).to_have_text([str(count) for count in result.confusion.flat])

    page.get_by_role("button", name="labelled positive, predicted positive").click()
    texts = [table.texts[row] for row in result.find(1, 1)]
    expect(page.locator(".st-key-cell_texts .va-text")).to_have_text(texts[:5])
    page.get_by_role("button", name="Open ›").first.click()
    expect(page.get_by_label("Text", exact=True)).to_have_value(texts[0])


@pytest.mark.slow
def test_an_embedded_view_says_which_text_each_is(visit):
    page = opened(visit, embed="true")
    expect(page.get_by_test_id("stHeader")).to_be_hidden()
    expect(
        page.get_by_text(re.compile(r"Row \d+ · labelled \w+ · predicted")).first
    ).to_be_visible()


@pytest.mark.slow
def test_a_table_from_its_columns_to_its_download(visit):
    page = opened(visit, more='["words","predictions"]')
    rows = [f"A wonderful film {HOSTILE};{HOSTILE};x", "=An awful film;B;y"] * 10
    drop(page, "\n".join(["text;mood;shop", *rows]))
    expect(page.get_by_text("could be in “mood” or “shop”")).to_be_visible()
    choose(page, "Label column", "mood")
    page.keyboard.press("Escape")
    expect(headline(page)).to_contain_text("20 predictions")
    choose(page, "“B” is", "positive")
    expect(headline(page)).to_contain_text("0.0% right")
    choose(page, "planted", "negative")
    page.get_by_role("button", name="Swap them").click()
    expect(headline(page)).to_contain_text("100.0% right")
    expect(page.locator("img[src*=planted]")).to_have_count(0)

    at_rest(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download predictions").click()
    saved = list(csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines()))
    assert (len(saved), saved[1]["text"], saved[1]["right"]) == (20, "'=An awful film", "yes")
    assert saved[1]["top words"].startswith("awful")
