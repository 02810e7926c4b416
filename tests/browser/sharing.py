"""The steps that the tests of sharing have in common."""

import re

from playwright.sync_api import expect

from viz_attn.text.wording import percent

STORE = "Store it and make a link"


def share(page):
    page.locator(".st-key-share").get_by_role("button", name="Share").click()
    return page.get_by_role("dialog")


def link_in(dialog, pattern="."):
    field = dialog.get_by_label("Link", exact=True)
    expect(field).to_have_value(re.compile(pattern))
    return field.input_value()


def stored_link(dialog):
    dialog.get_by_role("button", name=STORE).click()
    return link_in(dialog, r"\?shared=[a-z2-7]{26}$")


def close(dialog):
    dialog.get_by_role("button", name="Close").click()
    expect(dialog).to_have_count(0)


def upload_model(page, path):
    page.locator('[class*="st-key-zone-files"] input[type=file]').set_input_files(path)
    expect(page.get_by_role("button", name="Save as one .keras file")).to_be_visible()


def expect_prediction(page, explanation):
    words = re.compile(f"{explanation.prediction}:? {percent(explanation.confidence)}")
    expect(page.locator(".va-prediction").first).to_contain_text(words)
