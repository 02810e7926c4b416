"""The canvas on its own, with no server: the page that `to_html` gives."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.maps import translation, windowed
from viz_attn import AttentionMaps
from viz_attn.charts.explorer import Explorer, Gaze, Switches
from viz_attn.charts.labels import token_labels
from viz_attn.text.passages import Passage

WEIGHTS = np.array([[1, 0, 0], [0, 1, 0], [0.64, 0.32, 0.04]])
MAPS = AttentionMaps.from_arrays([WEIGHTS, np.eye(3)], ["a", "<b>", "a"], visible=np.tri(3))
PIXELS = """([canvas, x, y, side]) => {
  const { left, top } = canvas.getBoundingClientRect();
  return [...canvas.getContext("2d").getImageData(x - left, y - top, side, side).data];
}"""


@pytest.fixture
def show(open_page, tmp_path):
    def show_(maps, options=Switches(), **view):  # noqa: B008
        html = Explorer(maps, "mine", options).page(Gaze(**view))
        (tmp_path / "page.html").write_text(html, "utf-8")
        return open_page((tmp_path / "page.html").as_uri())

    return show_


def pixels(page, x, y, side):
    canvas = page.locator(".stage canvas").element_handle()
    return np.reshape(page.evaluate(PIXELS, [canvas, x, y, side]), (-1, 4))


def cell(page, query, key):
    """A point inside a cell of a map that is pinned at (0, 0), clear of its printed number."""
    box = page.locator(".pin").bounding_box()
    return box["x"] + key * box["width"] + 4, box["y"] + query * box["height"] + 4


def test_masked_is_striped_and_zero_is_blank(show):
    page = show(MAPS, pin=[0, 0])
    for place, text in {(0, 1): "masked", (1, 0): "weight 0", (2, 1): "weight 0.320"}.items():
        page.mouse.move(*cell(page, *place))
        assert page.get_by_role("tooltip").inner_text().endswith(f"({place[1]})\n{text}")

    def opacities(query, key):
        return set(pixels(page, *cell(page, query, key), 12)[:, 3])

    assert len(opacities(0, 1)) > 1
    assert opacities(1, 0) == {0}
    assert opacities(2, 0) == {204}  # √0.64 of 255
    expect(page.locator(".legend")).to_contain_text("masked")


def test_setting_the_first_token_aside_rescales_the_rest_and_states_its_share(show):
    weights = [[1, 0, 0], [0.9, 0.1, 0], [0.7, 0.1, 0.2]]
    page = show(AttentionMaps.from_arrays(weights), Switches(aside=True), pin=[0, 0])
    expect(page.locator("figcaption")).to_contain_text("first token set aside (it takes 80%")
    expect(page.locator(".ticks span")).to_have_text(["0", "0.05", "0.2"])
    assert pixels(page, *cell(page, 2, 2), 1)[0, 3] >= 254


def test_pointing_colours_the_text_both_ways_and_a_click_pins_it(show):
    page = show(MAPS)
    tokens = page.locator(".attends p span")
    expect(tokens).to_have_text(["a", "<b>", "a"])
    tokens.nth(2).hover()
    expect(page.locator(".attends .hint")).to_have_text("a 0.640 · <b> 0.320 · a 0.040")
    expect(tokens.nth(0)).to_have_css("background-color", "rgba(91, 88, 240, 0.8)")
    tokens.nth(1).click()
    tokens.nth(0).hover()
    expect(page.locator(".attended header")).to_have_text(
        "“<b>” is attended to by<b> 1.000 · a 0.320"
    )


def test_the_keyboard_picks_heads_and_cells(show):
    page = show(MAPS, pin=[2, 2])
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("radio", name="Layer 0, head 1")).to_be_checked()
    page.locator(".stage").press("ArrowLeft")
    expect(page.locator(".readout")).to_contain_text("a (2) → <b> (1), weight 0.")
    page.keyboard.press("Escape")
    expect(page.locator(".pin")).to_be_hidden()


def test_at_512_tokens_one_strong_cell_shows_and_can_be_zoomed_to(show):
    weights = np.zeros((512, 512))
    weights[401, 77] = 1
    page = show(AttentionMaps.from_arrays(weights), pin=[401, 77])
    box = page.locator(".pin").bounding_box()
    assert pixels(page, box["x"] - 2, box["y"] - 2, 5)[:, 3].max() == 255
    for _ in range(6):
        page.get_by_role("button", name="Zoom in").click()
    box = page.locator(".pin").bounding_box()
    assert box["width"] > 30
    page.mouse.move(box["x"] + 9, box["y"] + 9)
    expect(page.get_by_role("tooltip")).to_have_text("401 (401) → 77 (77) weight 1.000")
    page.mouse.down()
    page.mouse.move(box["x"] + 9 - 2 * box["width"], box["y"] + 9)
    page.mouse.up()
    moved = page.locator(".pin").bounding_box()
    assert moved["x"] == pytest.approx(box["x"] - 2 * box["width"], abs=1)


def test_lines_join_a_query_to_its_key_and_to_no_other(show):
    page = show(AttentionMaps.from_arrays([[0, 1, 0], [0, 1, 0]]), style="lines", pin=[1, 0])
    x, y = (page.locator(".column").bounding_box()[side] for side in "xy")
    assert pixels(page, x - 12, y + 9, 12)[:, 3].max() == 0
    assert pixels(page, x - 12, y + 39, 12)[:, 3].max() == 255


def test_to_html_holds_users_text_only_as_data():
    html = AttentionMaps.from_arrays([[1]], ["</script>token"]).to_html("</script>name")
    assert html.count("</script>") == 1


def test_labels_show_white_space_and_number_the_bytes_of_one_character():
    passage = Passage("😀\n😀", ("😀", "😀", "\n", "😀"), ((0, 1), (0, 1), (1, 2), (2, 3)))
    assert token_labels(passage) == ["😀₁", "😀₂", "↵", "😀"]


def test_a_web_page_holds_all_three_parts_and_an_output_word_lights_its_source(open_page, tmp_path):
    (tmp_path / "page.html").write_text(translation().to_html("mine"), "utf-8")
    page = open_page((tmp_path / "page.html").as_uri())
    expect(page.locator("figcaption")).to_have_text("mine · layer 0, head 1 · cross-attention")
    page.locator(".attended p span", has_text="Kat").hover()
    expect(page.locator(".attends .hint")).to_have_text("cat 0.800 · the 0.100 · </s> 0.100")
    page.get_by_role("button", name="Decoder").click()
    expect(page.locator(".attends p span")).to_have_text(["<pad>", "die", "Kat", "ze"])
    page.get_by_role("button", name="Encoder").click()
    expect(page.locator(".attends p span")).to_have_text(["the", "cat", "</s>"])


def test_each_layer_is_striped_by_its_own_mask(show):
    page = show(windowed(), pin=[3, 0])
    expect(page.locator(".readout")).to_contain_text("weight 0.250")
    page.get_by_role("radio", name="Layer 1, head 0").click()
    expect(page.locator(".readout")).to_contain_text("masked")
    canvas = page.locator(".grid canvas").element_handle()

    def inks(layer):  # in the lower left corner of its thumbnail
        box = page.get_by_role("radio").nth(layer).bounding_box()
        corner = [canvas, box["x"] + 3, box["y"] + box["height"] - 13, 10]
        return set(page.evaluate(PIXELS, corner)[3::4])

    assert len(inks(0)) == 1 < len(inks(1))
