"""Training in a real browser, from a dropped table to a downloaded model."""

import re

from playwright.sync_api import expect

import viz_attn
from tests.browser.sharing import expect_prediction, share, stored_link
from tests.training.made_up import as_csv, table
from viz_attn.text.wording import percent

TEXT = "we saw the old hammer"


def drop(page, texts, labels):
    file = {"name": "*cues*.csv", "mimeType": "text/csv", "buffer": as_csv(texts, labels).encode()}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text(f"{len(texts):,} texts read")).to_be_visible()


def button(page, name):
    return page.get_by_test_id("stMain").get_by_role("button", name=re.compile(f"{name}$"))


def test_a_run_outlives_the_page_shares_the_server_and_stops_with_a_model(visit, tmp_path):
    texts, labels = table(60_000)  # two epochs outlast the visits below
    other = visit("/model", part="train")
    page = visit("/model", part="train", epochs=100)
    drop(page, [*texts, "a slip"], [*labels, "fod"])
    button(page, "Train").click()
    expect(page.get_by_text("The class “fod” has only one row")).to_be_visible()
    button(page, "Drop rare classes and train").click()
    expect(page.get_by_text("Training on *cues*.csv")).to_be_visible()

    button(other, "Train on the example").click()
    expect(other.get_by_text("trains one model at a time")).to_be_visible()
    other.get_by_role("link", name="Classifier").click()
    other.get_by_label("Text", exact=True).fill("Simply dreadful.")
    expect(other.locator(".va-prediction strong").first).to_contain_text("negative")

    page.get_by_role("link", name="Classifier").click()
    expect(page.locator(".va-prediction strong").first).to_contain_text("positive")
    page.get_by_role("link", name="Your model").click()
    expect(page.get_by_text("Best so far: 100.0% right")).to_be_visible(timeout=300_000)
    expect(page.get_by_text(re.compile(r"Epoch [\d.]+ of at most 100 · up to"))).to_be_visible()
    expect(page.get_by_test_id("stVegaLiteChart")).to_have_count(2)
    button(page, "Stop").click()
    expect(page.get_by_text("Stopped after")).to_be_visible()
    expect(page.get_by_text("Skipped 1 row")).to_be_visible()

    with page.expect_download() as download:
        button(page, "Download the model").click()
    download.value.save_as(tmp_path / "model.keras")
    expected = viz_attn.load_classifier(tmp_path / "model.keras").explain(TEXT)
    assert expected.prediction == "tool"

    page.evaluate(
        """() => {
          const send = WebSocket.prototype.send;
          window.sent = 0;
          WebSocket.prototype.send = function (data) { window.sent++; send.call(this, data); };
        }"""
    )
    page.wait_for_timeout(2_500)
    assert page.evaluate("window.sent") == 0  # no more polling

    page.get_by_role("link", name="Try it").click()
    page.get_by_label("Text", exact=True).fill(TEXT)
    shown = page.locator(".va-prediction strong").first
    expect(shown).to_have_text(f"tool {percent(expected.confidence)}")
    assert page.evaluate("window.sent") > 0
    assert "cues" not in other.content()

    page.get_by_role("link", name="Your model").click()
    page.get_by_role("button", name="Remove").click()
    expect(button(page, "Train on the example")).to_be_visible()
    other.goto(stored_link(share(page)))
    other.get_by_role("link", name="Try it").click()
    other.get_by_label("Text", exact=True).fill(TEXT)
    expect_prediction(other, expected)
