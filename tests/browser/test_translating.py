"""t5-small on Heads, against transformers' own translation and weights."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_heads_page import expect_address, expect_weight
from tests.browser.waiting import at_rest
from tests.pytorch_models import library, stacked, transformers
from viz_attn.hub import download
from viz_attn.hub.names import T5

SOURCE, EDITED = "translate English to German: I have bought the red car.", "Das Auto ist rot."


@pytest.mark.network
@pytest.mark.slow
def test_a_sentence_is_translated_and_its_weights_are_the_librarys(visit):
    folder = download.on_disk(T5) or download.plan(T5).run()
    words = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder, attn_implementation="eager")
    written = model.generate(**words(SOURCE, return_tensors="pt"), max_new_tokens=30)
    german = words.decode(written[0], skip_special_tokens=True)
    car = words.tokenize(SOURCE).index("▁car")

    def check(page, labels):
        """“Auto”, read after the start token, lights up “car”."""
        row = 1 + words.convert_ids_to_tokens(labels[0]).index("▁Auto")
        weights = stacked(library(model, words, SOURCE, labels=labels).cross_attentions)[1, 7]
        expect(auto := page.locator(".attended p span").nth(row)).to_have_text("Auto")
        at_rest(page)
        auto.click()
        expect(page.locator(".attends p .focus")).to_have_text("car")
        expect(page.locator(".readout")).to_contain_text(f"Auto ({row}) → car ({car})")
        expect_weight(page, weights[row, car])

    page = visit("/heads")
    at_rest(page).get_by_role("button", name="translation").click()
    output = page.get_by_label("Output", exact=True)
    output.wait_for(timeout=300_000)  # for PyTorch and the model to load
    expect(output).to_have_value("Ma soeur a acheté la voiture rouge hier.")
    expect(page.locator("figcaption")).to_contain_text("layer 1, head 7 · cross-attention")
    expect(page.locator(".stage")).to_be_in_viewport(ratio=1)
    page.get_by_label("Text", exact=True).fill(SOURCE)
    expect(output).to_have_value(german)
    expect_address(page, "red+car.")
    check(page, written[:, 1:])

    output.fill("")
    output.press_sequentially(EDITED)
    expect_address(page, "target=Das+Auto+ist+rot.")
    page.reload()
    expect(output).to_have_value(EDITED)
    check(page, words(EDITED, return_tensors="pt").input_ids)
    page.get_by_role("button", name="Use the model’s own").click()
    expect(output).to_have_value(german)
