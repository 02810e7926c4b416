import re
from urllib.parse import parse_qs, urlparse

import pytest
from playwright.sync_api import expect

import viz_attn
from tests.browser.screen import box, expect_study, words
from tests.browser.waiting import at_rest
from viz_attn.text.wording import percent
from viz_attn.ui.classifier.examples import OPENING

TEXT = "Dull, dull jokes and a clumsy ending, sadly."


def test_typing_shows_the_numbers_of_the_python_api(visit, english):
    page = visit("/")
    expect_study(page, english.study(OPENING))
    page.wait_for_function(
        "name => getComputedStyle(name, '::after').content.includes('Word taken out')",
        arg=page.get_by_role("radio", name="Leave-one-out", exact=True)
        .locator("p")
        .element_handle(),
    )
    box(page).fill("")
    box(page).press_sequentially(TEXT)
    expect_study(page, english.study(TEXT))
    expect(page.get_by_text(english.check(TEXT).sentence)).to_be_visible()
    result = english.explain(TEXT)
    bar = f"ending: {result.attention[result.tokens.index('ending')]:.3f}"
    expect(page.get_by_label(bar)).to_be_attached()
    expect(page).to_have_url(re.compile("sadly"))
    assert parse_qs(urlparse(page.url).query)["text"] == [TEXT]


def test_striking_a_word_changes_the_answer_and_survives_a_reload(visit, english):
    page = visit("/")
    page.get_by_role("button", name="wonderful", exact=True).click()
    after = english.study(OPENING.replace("wonderful", " "))
    expect_study(page, after)
    expect(page.locator(".va-was")).to_be_visible()
    expect(page).to_have_url(re.compile("struck=%5B%5B"))
    page.reload()
    expect_study(page, after)
    page.locator(".va-root s").press("Enter")
    expect_study(page, english.study(OPENING))


@pytest.mark.slow
def test_every_part_unfolds_and_two_models_share_one_scale(visit, english):
    page = visit("/", text=TEXT, more='["how","words","trust","compare"]')
    raffel = viz_attn.load_classifier("english-raffel").explain(TEXT)
    compare = page.locator(".st-key-part_compare")
    share = percent(raffel.padding_attention)
    expect(compare).to_contain_text(f"{share} of this text's attention went to padding")
    top = english.study(TEXT).scores("attention").max()
    expect(compare.locator(".va-scale")).to_contain_text(f"{top:.3f}")
    expect(page.get_by_text(f"τ = {english.check(TEXT).tau:.2f}")).to_be_visible()
    expect(page.get_by_text(f"margin of {english.explain(TEXT).margin:.2f}")).to_be_visible()
    expect(page.locator(".katex-display")).to_be_visible()


@pytest.mark.slow
def test_pointing_at_a_word_lights_its_path_through_the_diagram(visit, english):
    page = at_rest(visit("/", text="a dull and clumsy film", more="[]"))
    page.get_by_text("Inside the model").click()
    expect(page.locator(".diagram .key")).to_be_in_viewport(ratio=1)
    result = english.explain("a dull and clumsy film")

    def expect_lit(at):
        expect(page.locator(".row.lit .word")).to_have_text(result.tokens[at])
        expect(page.locator(".story:visible")).to_contain_text(f"“{result.tokens[at]}”")
        expect(page.locator(".story:visible")).to_contain_text(percent(result.attention[at]))
        expect(page.locator("path.lit")).to_have_attribute("data-row", str(at))

    expect_lit(result.attention.argmax())
    at_rest(page).locator(".row").nth(0).hover()
    expect_lit(0)
    words(page).nth(4).hover()
    expect_lit(4)
    page.mouse.move(0, 0)
    page.locator(".row.lit").press("ArrowUp")
    expect_lit(3)
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function(
        "node => node.clientWidth < 390 && node.scrollWidth <= node.clientWidth",
        arg=page.locator(".diagram").element_handle(),
    )


@pytest.mark.slow
def test_bad_input_gets_a_picture_or_one_sentence(visit):
    page, markup = (
        visit("/"),
        "<img src=//example.invalid/a> ![b](//example.invalid/b) **bold** $x$",
    )
    for text, shown in [
        ("", "There is no text"),
        ("?!...", "no clear sentiment"),
        ("awful?!", "too short to tell"),
        ("  \n ", "There is no text"),
        ("ᚠᚢᚦ 🦩", "unknown word"),
        (markup, markup),
        ("a" * 100_001, "Shorten it to 100,000"),
        ("good " * 2_500, "read only the first 2,000 tokens"),
    ]:
        box(page).fill(text)
        expect(page.get_by_test_id("stMain")).to_contain_text(shown)
    expect(page.get_by_text("too long for the address bar")).to_be_visible()


@pytest.mark.slow
def test_text_follows_its_visitor_alone_and_back_leaves_the_page(visit):
    page = visit("/")
    box(page).fill("my own")
    box(page).press_sequentially(" secret", delay=40)
    expect(page).to_have_url(re.compile("secret"))
    page.get_by_role("link", name="Heads").click()
    expect(page).to_have_url(re.compile("/heads.*secret"))
    expect(box(page)).to_have_value("my own secret")
    expect(box(visit("/"))).to_have_value(OPENING)
    page.go_back()
    expect(words(page)).to_have_text(["my", "own", "secret"])


@pytest.mark.slow
def test_a_keystroke_in_the_same_instant_as_a_page_change_loses_neither(visit):
    page = visit("/")
    expect(page.get_by_text("Can you believe its attention?")).to_be_visible()
    box(page).evaluate(
        """box => {
          box.value = "typed in haste";
          box.dispatchEvent(new Event("input"));
          [...document.links].find((link) => link.href.endsWith("/masks")).click();
        }"""
    )
    expect(page).to_have_url(re.compile("/masks.*haste"))
    expect(page.get_by_text("A word may see")).to_be_visible()


def test_the_heatmap_follows_the_keys_without_a_run_of_the_page(visit, english):
    page = visit("/")
    expect(page.get_by_text("Can you believe its attention?")).to_be_visible()
    page.evaluate("() => { WebSocket.prototype.send = () => {} }")  # Streamlit hears nothing more
    box(page).fill(TEXT)
    expect_study(page, english.study(TEXT))
    expect(page.locator(".st-key-notes")).to_have_css("opacity", "0.35")  # it is of the old text


def test_the_direct_line_answers_only_who_knows_its_secret(visit, server, english):
    page = visit("/")
    expect_study(page, english.study(OPENING))
    question = {"picture": "heatmap", "text": TEXT}
    secret = page.evaluate("vizAttnLive.line")
    for line, status in [(secret, 200), (secret[:-1], 404), ("", 404)]:
        reply = page.request.post(f"{server}/live", data=question, headers={"x-line": line})
        assert reply.status == status
    for bad in ["{", [], {"picture": 1}, question | {"text": 1}]:
        reply = page.request.post(f"{server}/live", data=bad, headers={"x-line": secret})
        assert reply.status == 400
    page.route("**/live", lambda route: route.abort())  # the page can do without
    box(page).fill(TEXT)
    expect_study(page, english.study(TEXT))
