"""The canvas and the export draw one description, and must agree."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.sheets import spot
from tests.charts.export.test_figures import drawn
from viz_attn import AttentionMaps, position_encoding
from viz_attn.charts import masks, positions
from viz_attn.charts.canvas import source
from viz_attn.charts.export.heatmap import heatmaps
from viz_attn.charts.heatmap import MASKED, Axis, Heatmap, Scale

LABELS = ["a", "<b>", "a"]
CAUSAL = np.tri(3, dtype=bool)
WEIGHTS = np.array([[1, 0, 0], [0, 1, 0], [0.64, 0.32, 0.04]])
SIDES = Axis("query", LABELS, [4, 5, 6]), Axis("key", LABELS, [0, 5, 9])
SCORES = np.array([[-20.0, 10, 0], [5, -0.5, 2], [1, 2, 3]])
HEATMAPS = {
    "weights": masks.weights("After", LABELS, WEIGHTS, CAUSAL),
    "a leak": masks.weights("Wrong", LABELS, np.full((3, 3), 1 / 3), CAUSAL),
    "a mask": masks.mask(LABELS, CAUSAL, np.array([False, True, True])),
    "scores": Heatmap("", SCORES, Scale.signed("score", SCORES), *SIDES, {MASKED: ~CAUSAL}),
    "an encoding": positions.heatmap_of("sinusoidal", position_encoding("sinusoidal", 4, 6)),
    "from 0.5": positions.similarity_of("rotary", position_encoding("rotary", 5, 50)),
}
SPY = """window.written = [];
const { fillText } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
  written.push(text), fillText.call(this, text, ...place);
};"""
# A patch of each cell, clear of its number, as it looks on white.
PATCHES = """(picture, canvas, rows, columns) => Array.from({ length: rows * columns }, (_, at) => {
  const [x, y] = picture.marks([Math.floor(at / columns), at % columns]).pin;
  const { data } = canvas.getContext("2d").getImageData(x + 3, y + 3, 8, 8);
  return [...data].flatMap((v, i) => (i % 4 < 3 ? 255 - ((255 - v) * data[i | 3]) / 255 : []));
})"""


@pytest.fixture
def show(open_page, tmp_path):
    def show_(heatmap=None, html=None):
        if heatmap:
            data = json.dumps(heatmap.for_canvas() | {"height": 400})
            html = f"""<meta charset=utf-8><style>{source(["heatmap"], "css")}</style>
            <div style="width:500px">{source(["sheet"], "html")}</div><script type=module>
            {source(["paint", "legend", "heatmap", "sheet"], "js")}
            const root = document.querySelector("figure");
            window.picked = [];
            (root.sheet = new Sheet(root)).show({data});
            root.onclick = (event) => picked.push(root.sheet.pressed(event));
            window.picture = root.sheet.picture;</script>"""
        html = html.replace("explorer.show(", "window.explorer = explorer; explorer.show(")
        (tmp_path / "page.html").write_text(f"{html}<script>{SPY}</script>", "utf-8")
        return open_page((tmp_path / "page.html").as_uri())

    return show_


def on_screen(page, shape):
    """Each cell's palest colour, and whether it is striped."""
    picture = "window.picture ?? explorer.stage.picture"
    patches = page.evaluate(
        f"({PATCHES})({picture}, document.querySelector('.stage canvas'), ...{list(shape)})"
    )
    pixels = np.reshape(patches, (*shape, -1, 3))
    return pixels.max(axis=2), np.ptp(pixels, axis=2).max(axis=2) > 20


def on_paper(chart, shape):
    """The same, and the texts, from the marks of the export's first panel."""
    panel = chart["vconcat"][0]["concat"][0]
    colours, striped = np.full((*shape, 3), 255), np.zeros(shape, bool)

    def cell(x, y):
        return int(y * shape[0] / panel["height"]), int(x * shape[1] / panel["width"])

    for box in drawn(panel, "rect"):
        if "fill" in box:
            colours[cell(box["x"] + 1, box["y"] + 1)] = list(bytes.fromhex(box["fill"][1:]))
    for line in drawn(panel, "rule"):
        for share in (0.25, 0.5, 0.75) * (line["y2"] - line["y"] > 8):
            striped[cell(*(line[a] + share * (line[a + "2"] - line[a]) for a in "xy"))] = True
    return colours, striped, [row["text"] for row in drawn(panel, "text")]


def assert_agree(page, chart, shape):
    colours, striped, texts = on_paper(chart, shape)
    seen, stripes = on_screen(page, shape)
    np.testing.assert_allclose(seen, colours, atol=2)
    np.testing.assert_array_equal(stripes, striped)
    written = page.evaluate("written")
    assert [text.partition(": the")[0] for text in written] == texts
    ticks = page.locator(".ticks span").all_inner_texts()
    assert ticks == [row["text"] for row in drawn(chart["vconcat"][1], "text")][-3:] * bool(ticks)


@pytest.mark.parametrize("name", HEATMAPS)
def test_the_export_repeats_the_canvas(show, name):
    heatmap = HEATMAPS[name]
    assert_agree(show(heatmap), heatmaps([heatmap]), heatmap.values.shape)


@pytest.mark.parametrize("aside", [False, True])
def test_the_export_repeats_the_explorer(show, aside):
    figure = AttentionMaps.from_arrays(WEIGHTS * 0.6, LABELS, visible=CAUSAL).figure(aside=aside)
    assert_agree(show(html=figure.to_bytes("html").decode()), figure.chart(), (3, 3))


def test_colour_is_the_root_of_a_weight_and_in_line_with_a_signed_value(show):
    indigo, orange = 255 - np.array([91, 88, 240]), 255 - np.array([232, 113, 10])
    colours, striped = on_screen(show(HEATMAPS["weights"]), (3, 3))
    np.testing.assert_allclose(colours[2, [0, 2]], 255 - np.outer([0.8, 0.2], indigo), atol=2)
    assert colours[1, 0].tolist() == [255] * 3
    np.testing.assert_array_equal(striped, ~CAUSAL)
    colours, _ = on_screen(show(HEATMAPS["scores"]), (3, 3))
    np.testing.assert_allclose(colours[:2, 0], [255 - orange, 255 - indigo / 4], atol=2)


def test_the_pointer_and_the_keys_read_cells_and_pick_them_by_position(show):
    page = show(HEATMAPS["scores"])
    stage, tip = page.locator(".stage"), page.get_by_role("tooltip")
    stage.hover(position=spot(page.locator("figure"), 1, 2))
    expect(tip).to_have_text("<b> (5) → a (9) masked")
    stage.click(position=spot(page.locator("figure"), 1, 1))
    expect(tip).to_have_text("<b> (5) → <b> (5) score -0.5000")
    for key in ("ArrowDown", "ArrowDown", "ArrowLeft", "Enter"):
        stage.press(key)
    assert page.evaluate("picked") == [[5, 5], [6, 0]]


def test_a_change_of_theme_draws_the_labels_again(show):
    page = show(html=AttentionMaps.from_arrays(WEIGHTS, LABELS).to_html())
    lightest = """() => {
      const canvas = document.querySelector(".stage canvas");
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, 60);
      return data.reduce((most, v, i) => (i % 4 < 3 ? Math.max(most, v) : most), 0);
    }"""
    assert page.evaluate(lightest) == 0
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(f"({lightest})() > 250", timeout=10_000)
