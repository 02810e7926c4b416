import base64
import csv
import io
import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import viz_attn
from tests.english import english
from tests.maps import translation, windowed
from viz_attn import AttentionMaps, InputError
from viz_attn.charts import masks
from viz_attn.charts.classifier import bars
from viz_attn.charts.export import fonts, marks, words
from viz_attn.charts.export.dataset import confusion_figure
from viz_attn.charts.export.figure import WIDTH, Figure
from viz_attn.charts.export.heatmap import heatmap_figure
from viz_attn.charts.export.positions import position_figure
from viz_attn.charts.export.texts import Shown, Texts
from viz_attn.charts.heatmap import Key
from viz_attn.charts.text import Piece
from viz_attn.evaluation.predictions import as_csv

TEXT = "The plot is thin, but the acting is wonderful."
INDIGO = "#5b58f0"


def causal(n, tokens=None):
    """Head 0 looks at the token before; head 1 spreads its weight evenly."""
    before = np.eye(n, k=-1)
    before[0, 0] = 1
    even = np.tri(n) / np.arange(1, n + 1)[:, None]
    return AttentionMaps.from_arrays([before, even], tokens, visible=np.tri(n))


def drawn(spec, kind):
    """The rows of every mark of this kind."""
    if isinstance(spec, list):
        return [row for part in spec for row in drawn(part, kind)]
    if "mark" in spec:
        return spec["data"]["values"] if spec["mark"]["type"] == kind else []
    return drawn(spec.get("layer") or spec.get("concat") or spec["vconcat"], kind)


def table(figure):
    return list(csv.DictReader(io.StringIO(figure.to_bytes("csv").decode("utf-8-sig"), newline="")))


def test_the_numbers_are_those_of_the_zoom_and_masked_is_not_zero():
    figure = causal(20).figure([(0, 0)], zoom=(4, 2, 8))
    cells = {(int(r["query_position"]), int(r["key_position"])): r for r in table(figure)}
    assert set(cells) == {(q, k) for q in range(4, 12) for k in range(2, 10)}
    found = [(cells[5, key]["value"], cells[5, key]["state"]) for key in (3, 4, 6)]
    assert found == [("0.0", "visible"), ("1.0", "visible"), ("", "masked")]
    data = json.loads(figure.to_bytes("json"))["data"]
    assert data["value"][8:16] == [0, 0, 1, 0, None, None, None, None]
    assert "queries 4–11, keys 2–9" in figure.caption


def test_chosen_heads_share_a_scale_and_one_head_has_its_own():
    maps = AttentionMaps.from_arrays([np.eye(4), np.full((4, 4), 0.25)])

    def fills(heads):
        return [row["fill"] for row in drawn(maps.figure(heads).chart(), "rect") if "fill" in row]

    assert fills([(0, 1)]) == [INDIGO] * 16
    assert fills([(0, 0), (0, 1)]) == [INDIGO] * 4 + ["#adacf8"] * 16  # √0.25 of the way from white


def test_a_pin_adds_the_text_that_it_attends_to():
    chart = causal(4, ["a", "b", "c", "d"]).figure([(0, 0)], pin=(2, 0)).chart()
    strip = chart["vconcat"][2]
    assert "“c” (2) attends to" in strip["title"]["text"][0]
    assert [box["fill"] for box in drawn(strip, "rect")] == ["#ffffff", INDIGO, "#ffffff"]


def test_lines_join_each_query_to_its_keys():
    lines = drawn(causal(5).figure([(0, 0)], style="lines").chart(), "rule")
    step = 26
    pairs = {(line["y"] // step, line["y2"] // step) for line in lines}
    assert pairs == {(0, 0), (1, 0), (2, 1), (3, 2), (4, 3)}


def test_a_long_text_makes_a_small_file_in_which_no_strong_cell_vanishes():
    figure = causal(1024).figure([(0, 0)])
    svg = figure.to_bytes("svg").decode()
    assert len(svg) < 300_000
    [encoded] = re.findall(r"data:image/png;base64,([^\"]+)", svg)
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded))))
    assert (pixels == [0x5B, 0x58, 0xF0]).all(axis=2).any(axis=1).all()
    assert "a dot is its largest cell" in svg


@given(st.lists(st.booleans(), min_size=12, max_size=12), st.sampled_from("/\\"))
def test_stripes_cover_the_masked_cells_and_no_others(flags, lean):
    cells, crossed = np.reshape(flags, (3, 4)), np.zeros((3, 4), bool)
    for line in drawn(marks.stripes(cells, Key("", pattern=lean), 0, 0, 80, 60), "rule"):
        steps = (np.arange(line["y2"] - line["y"]) + 0.5) / (line["y2"] - line["y"])
        x, y = (line[a] + steps * (line[a + "2"] - line[a]) for a in "xy")
        crossed[(y // 20).astype(int), (x // 20).astype(int)] = True
    assert (crossed == cells).all()


def test_weight_on_a_masked_cell_is_kept_and_named():
    matrix = masks.weights("", ["a", "b"], np.array([[0.5, 0.5], [0, 1]]), np.eye(2, dtype=bool))
    rows = table(heatmap_figure("", "", [matrix]))
    assert [(row["value"], row["state"]) for row in rows[1:3]] == [
        ("0.5", "masked, yet has weight"),
        ("", "masked"),
    ]


def test_a_position_encoding_comes_back_as_it_was():
    encoding = viz_attn.position_encoding("sinusoidal", 5, 4)
    rows = table(position_figure({"sinusoidal": encoding}))
    assert [float(row["value"]) for row in rows] == pytest.approx(encoding.ravel())
    assert (rows[6]["position"], rows[6]["dimension"]) == ("1", "2")


def test_an_altair_chart_of_the_screen_is_exported_with_its_data():
    chart, _ = bars(["a\x01", "😀" * 30], np.array([0.25, -1]), "Token", "Contribution")
    figure = Figure.of_chart("Bars", "", chart, "label", "value")
    assert json.loads(figure.to_bytes("json"))["data"]["value"] == [0.25, -1]
    assert "😀" * 30 in figure.to_bytes("svg").decode()


@given(st.lists(st.text("'=+-@\t\r\n\",1a ", min_size=1), min_size=1))
def test_no_cell_is_a_formula_and_every_text_can_be_had_back(texts):
    [cells] = csv.reader(io.StringIO(as_csv([texts]).decode("utf-8-sig"), newline=""))
    for cell in cells:
        assert not cell.lstrip().startswith(tuple("=+-@")) or re.fullmatch(r"-\d+", cell)
    assert [re.sub(r"^'(?='*(\s*[-=+@＝＋－＠]|[\t\r]))", "", cell) for cell in cells] == texts


@given(st.lists(st.text("aW好😀 \n", min_size=1, max_size=90), min_size=1, max_size=8))
def test_words_stay_inside_the_figure_and_none_is_lost_or_overlaps(texts):
    placed = list(words.laid_out([Piece(text, "word", 1) for text in texts], 20))
    assert "".join(piece.text for piece, *_ in placed) == "".join("".join(texts).split())
    reached = (0, 0)
    for piece, x, line, wide in placed:
        assert (line, x) >= reached
        assert fonts.width(piece.text, 20) < wide <= WIDTH - x
        reached = (line, x + wide)


def test_hebrew_runs_from_the_right():
    first, second = words.laid_out([Piece("שלום", "word", 1), Piece("עולם", "word", 1)], 20)
    assert first[1] > second[1]


def test_coloured_text_holds_the_struck_word_and_every_measure():
    study = english().study(TEXT.replace("thin", "    "))
    figure = Texts([Shown(study, text=TEXT, struck=[(12, 16)])], "contribution").figure()
    chart = figure.chart()["vconcat"][0]
    written = {row["text"]: row["x"] for row in drawn(chart, "text")}
    assert "".join(row["text"] for row in drawn(chart, "text")) == TEXT.replace(" ", "")
    [rule] = drawn(chart, "rule")
    assert rule["x"] < written["thin"] < rule["x2"]
    [strongest] = [box for box in drawn(chart, "rect") if box["fill"] == INDIGO]
    assert strongest["x"] < written["wonderful"] < strongest["x2"]
    rows = table(figure)
    assert [TEXT[int(r["start"]) : int(r["end"])] for r in rows] == [r["word"] for r in rows]
    read = [float(r["leave_one_out"]) for r in rows if r["word"] != "thin"]
    assert read == pytest.approx(study.scores("leave_one_out"))


def test_an_emoji_keeps_its_skin_tone():
    chart = english().explain("Lovely 👍🏽").figure().chart()["vconcat"][0]
    assert [row["text"] for row in drawn(chart, "text")] == ["Lovely", "👍🏽"]


def test_the_confusion_matrix_counts_labels_by_row():
    texts = ["A wonderful film.", "A wonderful day.", "An awful film."]
    result = viz_attn.evaluate(english(), texts, ["negative", "positive", "negative"])
    counts = {(r["label"], r["prediction"]): r["value"] for r in table(confusion_figure(result))}
    assert (counts["negative", "positive"], counts["positive", "negative"]) == ("1", "0")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"heads": [(0, 2)]}, "from 0 to 1"),
        ({"heads": (0, 1)}, "pair"),
        ({"heads": [(0, 0)] * 17}, "16 at most"),
        ({"pin": (9, 0)}, "pin"),
        ({"zoom": (0, 0)}, "zoom"),
        ({"style": "pie"}, "heatmap or lines"),
    ],
)
def test_a_view_that_does_not_exist_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        causal(3).figure(**arguments)


def test_saving_goes_by_the_name_and_says_what_is_wrong(tmp_path, monkeypatch):
    figure = causal(3).figure("all")
    figure.save(tmp_path / "heads.JSON")
    assert json.loads((tmp_path / "heads.JSON").read_bytes())["data"]["head"] == [0, 1]
    with pytest.raises(InputError, match=r"\.csv, \.json or \.npz"):
        figure.save(tmp_path / "heads.gif")
    with pytest.raises(InputError, match="can't be written"):
        figure.save(tmp_path / "nowhere" / "heads.csv")
    monkeypatch.setenv("VIZ_ATTN_MAX_EXPORT_CELLS", "8")
    with pytest.raises(InputError, match="9 numbers"):
        causal(3).figure().to_bytes("csv")


class OnATape:
    """Like a PyTorch tensor that requires grad: NumPy can't read it until it is detached."""

    def __init__(self, values, detached=False):
        self.values, self.detached = values, detached

    def detach(self):
        return OnATape(self.values, True)

    def numpy(self):
        assert self.detached
        return self.values

    cpu = float = lambda self: self


def test_a_tuple_of_tensors_with_a_batch_of_one_is_read_as_layers():
    layers = np.random.default_rng(0).dirichlet([1] * 4, (2, 1, 3, 4))
    maps = AttentionMaps.from_arrays(tuple(map(OnATape, layers)))
    assert maps.weights == pytest.approx(layers[:, 0])
    with pytest.raises(InputError, match="eager"):
        AttentionMaps.from_arrays((None, None))


def test_a_notebook_output_stays_small_and_says_what_it_left_out():
    output = AttentionMaps.from_arrays(np.full((4, 4, 600, 600), 1 / 600, np.float32))._repr_html_()
    assert len(output) < 2_000_000
    payload = base64.b64decode(re.search(r"fromBase64\(&quot;(.*?)&quot;", output)[1])
    assert b"the rest as thumbnails" in payload


@pytest.mark.parametrize("kind", ["csv", "json"])
def test_many_numbers_are_written_in_another_process(kind, monkeypatch):
    weights = np.tril(np.full((150, 150), 0.005, "f4"))
    maps = AttentionMaps.from_arrays(weights, ["=好"] * 150, visible=weights > 0)
    monkeypatch.setattr("viz_attn.charts.export.heatmap.exact", None)  # so this one can't
    written = maps.figure().to_bytes(kind).decode("utf-8-sig")
    if kind == "json":
        assert json.loads(written)["data"]["value"] == [0.005 if w else None for w in weights.flat]
    else:
        assert written.count('"\'=好",0.005,"visible"') == 150 * 151 // 2
        assert written.count('"masked"') == 150 * 149 // 2


def test_a_window_is_exported_as_masked_in_its_own_layer_only():
    data = json.loads(windowed().figure([(0, 0), (1, 0)]).to_bytes("json"))["data"]
    corner = [12, 16 + 12]  # the last query's first key, in each layer
    assert [(data["value"][i], data["state"][i]) for i in corner] == [
        (0.25, "visible"),
        (None, "masked"),
    ]


def test_one_figure_holds_a_head_of_each_part():
    figure = translation().figure("parts")
    found = json.loads(figure.to_bytes("json"))
    assert (found["text"], found["output"]) == ("the cat", "die Katze")
    assert found["data"]["part"] == ["cross"] * 12 + ["encoder"] * 9 + ["decoder"] * 16
    assert [found["data"][name][7] for name in ("query", "key", "value")] == ["Kat", "cat", 0.8]
    assert b"Cross-attention, layer 0, head 1" in figure.to_bytes("svg")
    with pytest.raises(InputError, match="Only an encoder-decoder"):
        windowed().figure("parts")
