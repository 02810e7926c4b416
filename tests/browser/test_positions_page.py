import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import viz_attn
from benchmarks import harness
from tests.browser.sheets import drawn
from tests.browser.waiting import at_rest
from viz_attn import position_encoding, sentence_vector
from viz_attn.positions import MULTIPLIERS

FLAT = '["heatmap"]'
GPT2 = harness.ROOT / "tests" / "hub" / "checkpoints" / "gpt2"


@pytest.fixture(scope="module")
def tiny():
    return viz_attn.load_transformer()


def expect_verdict(page, model, kind, *texts):
    table = model.position_table
    a, b = (sentence_vector(model.embed(f" {text}")[1], kind, table) for text in texts)
    apart = np.linalg.norm(a - b) / np.mean([np.linalg.norm(a), np.linalg.norm(b)])
    expect(page.locator(f".st-key-verdict-{kind}")).to_contain_text(f"differ by {apart:.1%}")


@pytest.mark.slow
def test_a_deep_link_draws_the_apis_values_and_follows_typing(visit, tiny):
    views = '["surface","heatmap"]'
    page = visit("/positions", length=7, width=5, encodings=json.dumps(MULTIPLIERS), views=views)
    for kind in MULTIPLIERS:
        values = drawn(page, f"{kind}-heatmap")
        np.testing.assert_allclose(values, position_encoding(kind, 7, 5), rtol=1e-6)
    expect(page.get_by_text("centred ÷ original")).to_contain_text(
        "35 points, centred ÷ original runs from 2.000000 to 2.000000"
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
def test_one_surface_stands_in_the_first_screen_reads_true_and_lets_the_wheel_scroll(visit):
    page = at_rest(visit("/positions"))
    expect(plot := page.locator(".js-plotly-plot")).to_be_in_viewport(ratio=1)
    plot.locator("canvas").first.wait_for()
    tip = plot.locator(".hovertext")
    for i in range(200):  # Plotly reads a point only once the scene is drawn, and the pointer moves
        plot.hover(position={"x": 640 + i % 2, "y": 190})
        if said := re.findall(r"[−\d.]+", " ".join(tip.locator("tspan").all_text_contents())):
            break
    t, d, value = (float(number.replace("−", "-")) for number in said)
    angle = t / 10_000 ** (d // 2 * 2 / 128)
    assert value == pytest.approx(np.cos(angle) if d % 2 else np.sin(angle), abs=1e-3)
    page.mouse.wheel(0, 300)
    page.wait_for_function("document.querySelector('.stMain').scrollTop > 0")


@pytest.mark.slow
def test_learned_is_a_real_models_table(open_page):
    model = viz_attn.load_transformer(GPT2)
    with harness.serve(VIZ_ATTN_TRANSFORMERS=f"gpt2={GPT2}") as address:
        query = {"encodings": '["learned"]', "views": FLAT, "length": 512, "width": 4}
        page = open_page(f"{address}/positions", model="gpt2", **query)
        np.testing.assert_allclose(drawn(page, "learned-heatmap"), model.position_table[:512, :4])
        expect_verdict(page, model, "learned", "dog bites man", "man bites dog")
