"""Training in a real browser, from a dropped table to a downloaded model."""

import re

import pytest
from playwright.sync_api import expect

import viz_attn
from tests.browser.sharing import expect_prediction, share, stored_link
from tests.browser.waiting import at_rest
from tests.training.made_up import as_csv, table
from viz_attn.text.wording import percent

TEXT = "we saw the old hammer"


def drop(page, texts, labels):
    file = {"name": "*cues*.csv", "mimeType": "text/csv", "buffer": as_csv(texts, labels).encode()}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text(f"{len(texts):,} texts read")).to_be_visible()


def button(page, name):
    return page.get_by_test_id("stMain").get_by_role("button", name=re.compile(f"{name}$"))


@pytest.mark.slow
def test_from_a_dropped_table_to_a_download_and_a_shared_link(visit, open_page, tmp_path):
    page = visit("/model", part="train", epochs=10)
    drop(page, *table(150))
    button(page, "Train").click()
    expect(page.get_by_text("Training on *cues*.csv")).to_be_visible()
    expect(page.get_by_text("Finished after")).to_be_visible(timeout=300_000)
    expect(page.get_by_test_id("stVegaLiteChart")).to_have_count(2)

    with page.expect_download() as download:
        button(page, "Download").click()
    download.value.save_as(tmp_path / "model.keras")
    expected = viz_attn.load_classifier(tmp_path / "model.keras").explain(TEXT)
    assert expected.prediction == "tool"

    at_rest(page)
    page.evaluate(
        """() => {
          const send = WebSocket.prototype.send;
          window.sent = 0;
          WebSocket.prototype.send = function (data) { window.sent++; send.call(this, data); };
        }"""
    )
    page.wait_for_timeout(2_500)
    assert page.evaluate("window.sent") == 0  # no more polling

    button(page, "Try it").click()
    page.get_by_label("Text", exact=True).fill(TEXT)
    shown = page.locator(".va-prediction strong").first
    expect(shown).to_have_text(f"tool {percent(expected.confidence)}")
    assert page.evaluate("window.sent") > 0

    page.get_by_role("link", name="Your model").click()
    button(page, "Remove").click()
    expect(button(page, "Train on the example")).to_be_visible()
    other = open_page(stored_link(share(page)))
    button(other, "Try it").click()
    other.get_by_label("Text", exact=True).fill(TEXT)
    expect_prediction(other, expected)
