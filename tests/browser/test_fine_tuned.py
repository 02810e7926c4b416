"""From a fine-tuned folder to the head behind its answer, against what transformers gave."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.special import softmax

from tests.browser.screen import expect_study
from tests.browser.sharing import share, stored_link
from tests.browser.test_model_page import upload
from tests.browser.waiting import at_rest
from tests.hub.variants import CLASSIFIERS, changed
from tests.ui.test_fine_tuned_pages import PAIR, RECORDED, falls, said
from viz_attn.ui.classifier.examples import EXAMPLES
from viz_attn.ui.heads import example

pytestmark = pytest.mark.slow


def test_a_folder_goes_from_upload_to_its_top_head(visit, open_page, tmp_path):
    page, logits = visit("/model"), RECORDED["bert/logits 2"]
    answer = page.locator(".va-prediction strong").first
    upload(page, *changed(tmp_path, *CLASSIFIERS["bert"]).iterdir())
    expect(page.get_by_label("Layers found")).to_contain_text("3 labels")

    at_rest(page).get_by_role("link", name="Classifier").click()
    expect(page.get_by_text("Spread attention evenly")).to_be_visible()
    at_rest(page).get_by_label("Text", exact=True).fill(PAIR[0])
    expect(page.get_by_label("Paired text")).to_have_css("opacity", "0")
    page.locator("label[for=second]").click()
    expect(page.get_by_label("Paired text")).to_have_css("opacity", "1")
    page.keyboard.type(PAIR[1])
    expect(page.locator(".va-text")).to_contain_text(PAIR[1])
    expect(answer).to_have_text(said(softmax(logits)))
    assert "second=the+dog+sat+too" in at_rest(page).url
    at_rest(page).get_by_role("button", name="cat", exact=True).click()
    expect(page.locator(".va-text s")).to_have_text("cat")
    expect(answer).to_have_text(said(softmax(RECORDED["bert/without cat"])))

    at_rest(page).get_by_role("link", name="Heads").click()
    page.get_by_role("button", name="Options").click()
    page.get_by_role("combobox", name="Sort heads by").click()
    page.get_by_role("option", name="Effect, for the answer").click()
    page.get_by_role("button", name="Options").click()
    effects = falls("bert/", logits, *np.argsort(-logits)[:2])
    top = "Layer {}, head {}".format(*divmod(effects.argmax(), RECORDED["bert/heads off"].shape[1]))

    def expect_the_top_head(page):
        expect(page.locator(".habit")).to_contain_text(f"{effects.max():+.2f}")
        expect(
            page.get_by_role("radiogroup", name="Heads").get_by_role("radio").first
        ).to_have_accessible_name(top)
        expect(page.locator(".detail .title")).to_have_text(top)

    expect_the_top_head(page)
    expect_the_top_head(open_page(stored_link(share(at_rest(page)))))


def test_an_example_keeps_the_transformer_and_the_menu_takes_its_headline_away(
    visit, english, tmp_path
):
    page = visit("/model")
    upload(page, *changed(tmp_path, *CLASSIFIERS["bert"]).iterdir())
    expect(page.get_by_label("Layers found")).to_contain_text("3 labels")
    at_rest(page).get_by_role("link", name="Classifier").click()
    expect(page.locator(".va-text")).to_contain_text("[CLS]")
    at_rest(page).get_by_role("button", name="negation").click()
    expect(page.locator(".va-text")).to_contain_text("hotel")
    expect(at_rest(page).locator(".va-text")).to_contain_text("[CLS]")
    page.get_by_role("combobox", name="Model").click()
    page.get_by_role("option", name="English reviews").click()
    expect_study(at_rest(page), english.study(EXAMPLES["negation"].text))


def test_mary_and_john_are_one_click_away(visit):
    page = visit("/heads")
    expect(page.locator(".detail .title")).to_be_visible()
    at_rest(page).get_by_role("button", name="Mary and John").click()
    expect(page.get_by_label("Text", exact=True)).to_have_value(example.TEXT)
    expect(page).to_have_url(re.compile("model=openai-community%2Fgpt2"))
