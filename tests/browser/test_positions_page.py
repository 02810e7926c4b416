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


@pytest.mark.slow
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


@pytest.mark.slow
def test_learned_is_a_real_models_table(open_page):
    model = viz_attn.load_transformer(GPT2)
    with harness.serve(VIZ_ATTN_TRANSFORMERS=f"gpt2={GPT2}") as address:
        query = {"encodings": '["learned"]', "views": FLAT, "length": 512, "width": 4}
        page = open_page(f"{address}/positions", model="gpt2", **query)
        np.testing.assert_allclose(drawn(page, "learned-heatmap"), model.position_table[:512, :4])
        expect_verdict(page, model, "learned", "dog bites man", "man bites dog")
