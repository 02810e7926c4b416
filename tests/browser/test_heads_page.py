import re

import numpy as np
import pytest
from playwright.sync_api import expect

import viz_attn
from tests.browser.sheets import click
from viz_attn.charts.labels import token_labels

TEXT = "The unbelievable cat sat on the mat"
LONG = " ".join(["the old man saw a dog, and the dog saw him."] * 45)


@pytest.fixture(scope="module")
def tiny():
    return viz_attn.load_transformer()


def expect_weight(page, weight):
    """The pinned cell's, to the three decimals that are shown."""
    near = {f"{weight + error:.3f}" for error in (-3e-5, 3e-5)}
    shown = "|".join(near) if weight > 0.0005 else "< 0.001|0"
    expect(page.locator(".readout")).to_contain_text(re.compile(rf"weight ({shown})\. "))


def strongest(weights, query):
    return f"[{query},{weights[query].argmax()}]", weights[query].max()


def expect_address(page, part):
    expect(page).to_have_url(re.compile(re.escape(part) + "(&|$)"))


def test_a_deep_link_follows_typing_with_the_apis_values(visit, tiny):
    maps = tiny.attend(TEXT)
    page = visit("/heads", model="tiny", layer=1, head=2, mask="causal")
    expect(page.locator("figcaption")).to_have_text("tiny · layer 1, head 2 · causal mask")
    expect(page.get_by_role("radio")).to_have_count(tiny.layers * tiny.heads)
    page.get_by_label("Text", exact=True).fill("")
    page.keyboard.type(TEXT)
    expect(page.locator(".attends p span")).to_have_text(list(maps.tokens))
    page.locator(".attends p span").nth(4).click()
    for key in range(4, -1, -1):
        expect(page.locator(".readout")).to_contain_text(f"→ {maps.tokens[key]} ({key})")
        expect_weight(page, maps.weights[1, 2, 4, key])
        page.locator(".stage").press("ArrowLeft")
    page.get_by_role("radio", name="Layer 0, head 3").click()
    expect_weight(page, maps.weights[0, 3, 4, 0])
    expect_address(page, "pin=%5B4%2C0%5D&layer=0&head=3&style=heatmap")
    page.reload()
    expect_weight(page, maps.weights[0, 3, 4, 0])


def test_it_opens_on_a_named_head_above_the_fold(visit):
    page = visit("/heads")
    expect(page.locator(".habit")).to_contain_text("Previous-token head")
    expect(page.locator(".stage")).to_be_in_viewport(ratio=1)


@pytest.mark.slow
def test_the_mask_switch_runs_the_model_again(visit, tiny):
    page = visit("/heads", text=TEXT, layer=2, head=0, pin="[2,4]")
    expect(page.locator(".readout")).to_contain_text("masked")
    page.get_by_role("button", name="Options").click()
    page.get_by_text("Causal mask", exact=True).click()
    expect_weight(page, tiny.attend(TEXT, mask="none").weights[2, 0, 2, 4])
    expect_address(page, "mask=none")


@pytest.mark.slow
def test_merged_words_and_the_mean_of_heads_are_named_in_the_caption(visit, tiny):
    maps = tiny.attend(TEXT).by_word().mean_of_heads()
    pin, weight = strongest(maps.weights[1, 0], 3)
    page = visit("/heads", text=TEXT, layer=1, words="true", mean="true", aside="true", pin=pin)
    expect(page.locator(".attends p span")).to_have_text([maps.tokens[0], *TEXT.split()])
    expect_weight(page, weight)
    share = maps.weights[1, 0, 1:, 0].mean()
    for part in ("layer 1, mean of heads", "word pieces merged", f"it takes {share:.0%}"):
        expect(page.locator("figcaption")).to_contain_text(part)


@pytest.mark.slow
def test_sorting_puts_the_best_head_first_and_enlarges_it(visit, tiny):
    scores = viz_attn.head_scores(tiny.attend(TEXT), "first")
    layer, head = divmod(scores.argmax(), tiny.heads)
    page = visit("/heads", text=TEXT)
    expect(page.locator(".title")).to_contain_text("Layer")
    page.get_by_role("button", name="Options").click()
    page.get_by_role("combobox", name="Sort heads by").click()
    page.get_by_role("option", name="First-token score").click()
    expect(page.locator(".grid span").nth(1)).to_have_text(f"{scores.max():.2f}")
    expect(page.get_by_role("radio").first).to_be_checked()
    expect(page.locator(".title")).to_have_text(f"Layer {layer}, head {head}")


@pytest.mark.parametrize("characters", [500, len(LONG)], ids=["sent when idle", "sent one by one"])
@pytest.mark.slow
def test_on_a_long_text_a_chosen_head_gets_its_exact_weights(visit, tiny, characters):
    weights = tiny.attend(LONG[:characters]).weights
    pin, weight = strongest(weights[2, 1], 100)
    page = visit("/heads", text=LONG[:characters], layer=0, head=0, pin=pin)
    for name in ("Layer 1, head 1", "Layer 2, head 3", "Layer 2, head 1"):
        page.get_by_role("radio", name=name).click()
    expect_weight(page, weight)
    expect_address(page, "layer=2&head=1")
    expect(page.locator(".title")).to_have_text("Layer 2, head 1")


@pytest.mark.slow
def test_a_click_in_the_steps_moves_the_pin_and_the_pin_moves_the_steps(visit, tiny):
    weights = tiny.attend(TEXT).weights[1, 2]
    page = visit("/heads", text=TEXT, layer=1, head=2, steps="true", step="softmax")
    click(page, "step_cells", 5, 4)
    expect(page.locator(".readout")).to_contain_text(re.compile(r"\(5\) → .* \(4\)"))
    page.locator(".explorer .stage").press("ArrowLeft")
    expect(page.get_by_text("products q × k")).to_contain_text(f"= {weights[5, 3]:.3f}.")
    expect_address(page, "query=5&key=3")


@pytest.mark.slow
def test_an_uploaded_npz_shows_cross_attention_and_outlives_a_bad_file(visit, tmp_path):
    weights = [[0.125, 0.25, 0.625], [0, 1, 0]]
    np.savez(tmp_path / "ok.npz", weights=weights, tokens=["a", "cat"], key_tokens=list("一只猫"))
    np.savez(tmp_path / "bad.npz", weights=[[3.0]])
    page = visit("/heads")
    expect(page.locator(".title")).to_contain_text("Layer")

    def upload(name):
        page.get_by_role("button", name="Open .npz").click()
        page.locator("input[type=file]").set_input_files(tmp_path / name)

    upload("ok.npz")
    expect(page.locator(".attended p span")).to_have_text(["a", "cat"])
    page.locator(".attended p span").first.click()
    expect(page.locator(".attends .hint")).to_have_text("猫 0.625 · 只 0.250 · 一 0.125")
    upload("bad.npz")
    expect(page.get_by_text("Give attention after the softmax")).to_be_visible()
    expect(page.locator("figcaption")).to_contain_text("ok.npz")
    expect_address(page, "file=ok.npz")


@pytest.mark.slow
def test_bad_input_gets_a_picture_or_a_sentence(visit, tiny):
    page = visit("/heads", layer=99, pin='["x"]', off="[[9]]", steps="true", guesses="true")
    expect(page.get_by_text("can't be restored")).to_contain_text("layer=99")
    box = page.get_by_label("Text", exact=True)
    for text in ("?", "😀你好", "<img src=//example.com/a>![a](//example.com/b)", '"]\\ $x$'):
        box.fill(text)
        labels = token_labels(tiny.attend(text).queries)
        expect(page.locator(".attends p span")).to_have_text(labels)
        expect(page.get_by_text("the best guess is")).to_contain_text(text[-3:])
    box.fill("")
    expect(page.get_by_text("Type a few words")).to_be_visible()
    box.fill(LONG * 3)
    expect(page.locator("figcaption")).to_contain_text(f"stopped after {tiny.max_tokens:,} tokens")
    expect(page.locator(".attends s")).to_be_attached()
