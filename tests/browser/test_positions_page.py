import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import viz_attn
from benchmarks import harness
from tests.browser.sheets import drawn
from viz_attn import position_encoding, sentence_vector

FLAT = '["heatmap"]'  # surfaces are slow to draw without a GPU
GPT2 = harness.ROOT / "tests" / "hub" / "checkpoints" / "gpt2"


@pytest.fixture(scope="module")
def tiny():
    return viz_attn.load_transformer()


def surface(page, key):
    plot = page.locator(f".st-key-{key} .js-plotly-plot")
    plot.locator(".main-svg").first.wait_for()
    return np.array(plot.evaluate("plot => plot._fullData[0].z.map(row => [...row])"))


def expect_verdict(page, model, kind, *texts):
    table = model.position_table
    a, b = (sentence_vector(model.embed(f" {text}")[1], kind, table) for text in texts)
    apart = np.linalg.norm(a - b) / np.mean([np.linalg.norm(a), np.linalg.norm(b)])
    expect(page.locator(f".st-key-verdict-{kind}")).to_contain_text(f"differ by {apart:.1%}")


def test_a_deep_link_draws_the_apis_values_and_follows_typing(visit, tiny):
    page = visit("/positions", length=7, width=5)
    for kind in ("bag_of_words", "memory_network", "memory_network_centered"):
        for values in surface(page, f"{kind}-surface"), drawn(page, f"{kind}-heatmap"):
            np.testing.assert_allclose(values, position_encoding(kind, 7, 5), rtol=1e-6)
    expect(page.get_by_text("centred ÷ original")).to_contain_text(
        "35 cells, centred ÷ original runs from 2.000000 to 2.000000"
    )
    expect_verdict(page, tiny, "memory_network", "dog bites man", "man bites dog")
    page.get_by_label("Text", exact=True).fill("Unbelievable cats chase mice")
    texts = ("unbelievable cats chase mice", "mice chase cats unbelievable")
    expect_verdict(page, tiny, "memory_network", *texts)
    expect(page.locator(".st-key-verdict-bag_of_words")).to_contain_text("identical")
    assert abs(drawn(page, "bag_of_words-order")[2]).max() < 1e-9
    assert abs(drawn(page, "memory_network-order")[2]).max() > 1e-3
    expect(page).to_have_url(re.compile("text=Unbelievable"))


def test_any_two_stand_side_by_side_on_the_users_own_pair(visit, tiny):
    views = '["heatmap","similarity"]'
    page = visit("/positions", encodings='["rotary"]', views=views, text="not bad, good", width=4)
    page.get_by_text("ALiBi", exact=True).click()
    page.get_by_label("Compare with").fill("Not good, bad")
    for kind in ("rotary", "alibi"):
        expect_verdict(page, tiny, kind, "not bad , good", "not good , bad")
    assert drawn(page, "rotary-heatmap")[4, 0] == pytest.approx(np.degrees(4) - 360)
    assert drawn(page, "rotary-similarity")[3, 0] == pytest.approx((np.cos(3) + np.cos(0.03)) / 2)
    assert drawn(page, "alibi-heatmap")[3, :4].tolist() == [-1.5, -1, -0.5, 0]
    left, right = (page.locator(f".st-key-{k}-heatmap").bounding_box() for k in ("rotary", "alibi"))
    assert left["y"] == right["y"]


def test_learned_is_a_real_models_table(open_page):
    model = viz_attn.load_transformer(GPT2)
    with harness.serve(VIZ_ATTN_TRANSFORMERS=f"gpt2={GPT2}") as address:
        query = {"encodings": '["learned"]', "views": FLAT, "length": 512, "width": 4}
        page = open_page(f"{address}/positions", model="gpt2", **query)
        np.testing.assert_allclose(drawn(page, "learned-heatmap"), model.position_table[:512, :4])
        expect_verdict(page, model, "learned", "dog bites man", "man bites dog")


def test_bad_input_leaves_the_pictures_and_gets_a_sentence(visit):
    kinds = json.dumps(["sinusoidal", "learned"])
    page = visit("/positions", encodings=kinds, views=FLAT, length=0, text=" ")
    expect(page.get_by_text("can't be restored")).to_contain_text("length=0")
    expect(page.get_by_text("Type a few words")).to_be_visible()
    expect(page.get_by_text("tiny is rotary, so it has no table")).to_be_visible()
    assert drawn(page, "sinusoidal-heatmap").shape == (20, 50)
    box = page.get_by_label("Text", exact=True)
    box.fill("😀")
    expect(page.get_by_text("The two texts read the same")).to_be_visible()
    box.fill("word " * 5000)
    expect(page.get_by_text("The model stopped reading")).to_be_visible()
    box.fill("<b>a</b>")
    page.get_by_label("Compare with").fill("![a](//example.com/a)")
    expect(page.get_by_text("hold different words")).to_be_visible()
