"""The "Your model" page in a real browser, against what the original models gave."""

import pickle
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import viz_attn
from tests.browser.waiting import at_rest
from tests.graph_cases import GRAPHS
from tests.graph_cases import files as graph_files
from tests.uploads import CASES, files
from viz_attn.keras_import.settings import SETTINGS, in_words
from viz_attn.keras_import.words import KEYS
from viz_attn.text.wording import percent

pytestmark = pytest.mark.slow


def upload(page, *paths):
    page.locator('[class*="st-key-zone-files"] input[type=file]').set_input_files(list(paths))


def enter(page, label, value):
    page.get_by_label(label, exact=True).fill(value)
    page.get_by_label(label, exact=True).press("Enter")


def answer(page, **settings):
    for key in [key for key in SETTINGS if key in settings and key not in KEYS]:
        page.get_by_role("combobox", name=SETTINGS[key].question).click()
        page.get_by_role("option", name=in_words(key, settings[key]), exact=True).click()
        at_rest(page)


def expect_prediction(page, example, names=("class 0", "class 1")):
    page.get_by_label("Text", exact=True).fill(example["text"])
    best = np.argmax(example["probabilities"])
    expected = re.compile(f"^{names[best]}:? {percent(example['probabilities'][best])}$")
    expect(page.locator(".va-prediction strong").first).to_have_text(expected)


def test_a_checkpoint_goes_from_upload_to_every_page_and_to_one_file(visit, tmp_path):
    example, names = CASES["k2_checkpoint"]["examples"][3], ("negative", "positive")
    page = visit("/model")
    upload(page, *files("k2_checkpoint"))
    expect(page.get_by_label("Layers found")).to_contain_text("90 × 12")
    page.get_by_role("button", name="Keras IMDB ids").click()
    answer(page, **CASES["k2_checkpoint"]["settings"])
    expect(page.get_by_text(re.compile("Unchecked$")).filter(visible=True).first).to_be_visible()
    enter(page, "What are the classes called? (optional)", "negative, positive")
    expect_prediction(page, example, names)
    attention, ids = np.array(example["attention"]), np.array(example["ids"])
    share = percent(attention[ids == 0].sum())
    expect(page.get_by_text(f"{share} of this text's attention went to padding")).to_be_visible()
    shown = page.locator(".va-word").evaluate_all("words => words.map(w => +w.dataset.value)")
    assert shown == pytest.approx(attention[ids != 0], abs=6e-4)

    (hostile := tmp_path / "![x](tok).pkl").write_bytes(pickle.dumps(print))
    upload(page, files("k2_weights_h5")[0], hostile)
    expect(page.get_by_text("![x](tok).pkl holds a builtins.print")).to_be_visible()
    expect_prediction(page, example, names)  # the visitor keeps the model that they had

    with page.expect_download() as download:
        page.get_by_role("button", name="Save as one .keras file").click()
    download.value.save_as(saved := tmp_path / download.value.suggested_filename)
    again = viz_attn.load_classifier(saved)
    assert again.predict([example["text"]])[0] == pytest.approx(example["probabilities"], abs=1e-5)

    page.get_by_role("link", name="Classifier").first.click()
    expect(page).to_have_url(re.compile("model=yours"))
    expect(page.get_by_text("Click a word to strike it out")).to_be_visible()
    expect_prediction(page, example, names)
    stranger = visit("/", model="yours")
    expect(stranger.get_by_text("can't be restored")).to_be_visible()


def test_a_typed_length_can_be_refused_and_cleared(visit):
    page = visit("/model")
    upload(page, *files("k2_yang_column"))
    length = page.get_by_role("combobox", name=SETTINGS["maxlen"].question)
    for typed, shown in {"many": "maxlen must be a whole number", "77": "8 more to answer"}.items():
        length.fill(typed)
        length.press("Enter")
        expect(page.get_by_text(shown)).to_be_visible()
    page.locator('[class*="st-key-maxlen"]').get_by_role("button", name="Clear").click()
    expect(page.get_by_text("9 more to answer")).to_be_visible()


def test_the_sample_can_be_downloaded_and_uploaded(visit, tmp_path):
    page = visit("/model")
    page.get_by_text("How the sample is built").click()
    expect(page.get_by_text("attention went to padding")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download a sample").click()
    download.value.save_as(tmp_path / "sample.zip")
    shown = page.locator(".va-prediction strong").inner_text().split()[-1]
    upload(page, tmp_path / "sample.zip")
    answer(page, padding="post", truncating="pre", attention_skips_padding=False)
    expect(page.locator(".va-prediction strong")).to_have_text(re.compile(rf"^class \d: {shown}$"))


def test_a_bare_layer_runs_on_uploaded_vectors(visit, tmp_path):
    case = CASES["k2_multi_head"]
    np.save(tmp_path / "x.npy", case["input"])
    page = visit("/model")
    upload(page, *files("k2_multi_head"))
    page.get_by_role("combobox", name="How many heads").click()
    page.get_by_role("option", name="3", exact=True).click()
    expect(page.get_by_text("These are random vectors")).to_be_visible()
    page.locator("input[type=file]").last.set_input_files(tmp_path / "x.npy")
    expect(page.get_by_text("These are random vectors")).to_have_count(0)
    with at_rest(page).expect_download() as download:
        page.get_by_role("button", name="Download the layer's output").click()
    np.testing.assert_allclose(np.load(download.value.path()), case["runs"][0]["output"], atol=1e-5)


def test_the_keras_io_transformer_goes_from_upload_to_verdict(visit):
    case = GRAPHS["k3_tutorial_transformer"]
    page = visit("/model")
    upload(page, *graph_files("k3_tutorial_transformer"))
    expect(page.get_by_label("Layers found")).to_contain_text("TransformerBlock")
    page.get_by_role("button", name="Keras IMDB ids").click()
    for number, example in enumerate(case["examples"][:5], 1):
        at_rest(page)
        enter(page, f"Example {number}", example["text"])
        at_rest(page)
        enter(page, f"Probabilities {number}", " ".join(map(str, example["probabilities"])))
    at_rest(page)
    page.get_by_role("button", name="Find the settings").click()
    expect(page.get_by_text("Only these settings fit")).to_be_visible(timeout=240_000)
    expect_prediction(page, case["examples"][7])

    page.get_by_role("link", name="Classifier").first.click()
    expect(page).to_have_url(re.compile("model=yours"))
    expect_prediction(page, case["examples"][7])
    forms = {"form_of_token_and_position_embedding": "tokens_learned", "norm_epsilon": 1e-6}
    forms |= {"form_of_transformer_block": "post_norm", "block_activation": "relu"}
    settings = case["settings"] | forms | {"mask_passes_through": None}
    settings["class_names"] = ["class 0", "class 1"]
    classifier = viz_attn.load_classifier(graph_files("k3_tutorial_transformer"), **settings)
    verdict = classifier.check(case["examples"][7]["text"]).sentence
    expect(page.get_by_text(verdict)).to_be_visible()
