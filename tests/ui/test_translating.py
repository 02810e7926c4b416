"""Models that only PyTorch runs, on Heads, against the library's own weights."""

import io
import json

import numpy as np
import pytest

import viz_attn
from tests.pytorch_models import TARGET, TEXT, library, made, saved, stacked
from tests.ui.test_dropped_results import downloads  # noqa: F401
from tests.ui.test_heads_page import gaze, header
from viz_attn.models.pytorch.runner import NO_VECTORS

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def offering(tmp_path_factory):
    names = ("bart", "modernbert", "deberta-v2")
    folders = (f"{name}={saved(tmp_path_factory.mktemp(name), name)}" for name in names)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VIZ_ATTN_TRANSFORMERS", ",".join(folders))
        yield


@pytest.fixture(scope="module")
def expected():
    model, words = made("bart")
    found = library(model, words, labels=words(TARGET, return_tensors="pt").input_ids)
    return {part: stacked(found[f"{part}_attentions"]) for part in ("cross", "encoder", "decoder")}


def export(tab, figure):
    tab.app.session_state["export"], tab.app.session_state["export_figure"] = True, figure
    tab.run()


def test_it_opens_on_the_best_aligned_head_and_a_link_restores_any_part(open_link, expected):
    tab = open_link("heads", model="bart", text=TEXT).tell(("target", TARGET))
    assert tab.data("output_box")["output"] == TARGET
    linked = open_link("heads", model="bart", text=TEXT, target=TARGET)
    cross = expected["cross"]
    best = cross.max(axis=2)[..., 1:-1].mean(axis=-1).argmax()
    assert (gaze(linked)["layer"], gaze(linked)["head"]) == divmod(best, cross.shape[1])

    before = gaze(tab)
    for part in "decoder", "encoder":
        assert header(tab.choose("Part", part))["shape"] == list(expected[part].shape)
    tab.tell(("explorer", gaze(tab) | {"head": 3, "pin": [12, 1]}))  # which only the encoder has
    again = open_link("heads", **tab.address)
    assert gaze(again) == gaze(tab) and header(again)["output"] == TARGET
    assert gaze(tab.choose("Part", "cross")) == before


def test_its_arrays_come_back_in_with_all_three_parts(open_link, expected, downloads):  # noqa: F811
    tab = open_link("heads", model="bart", text=TEXT, target=TARGET, part="encoder")
    export(tab, "A head of each part")
    assert {*json.loads(downloads["a-head-of-each-part.json"]())["data"]["part"]} == {*expected}
    file = downloads["attention.npz"]()
    for part, maps in viz_attn.load_maps(io.BytesIO(file)).parts.items():
        np.testing.assert_allclose(maps.weights, expected[part], atol=1e-4)
    other = open_link("heads")
    other.app.file_uploader[0].set_value(("a.npz", file, "application/zip"))
    shown = header(other.run().choose("Part", "decoder"), picture="upload")
    assert shown["masked"] and shown["queries"]["labels"][2:] == TARGET.split()


def test_the_caption_names_a_window_and_the_page_says_what_is_left_out(open_link):
    tab = open_link("heads", model="modernbert", text=TEXT, layer=1, pin="[0,9]", steps="true")
    assert header(tab)["notes"] == ["its own windows"]
    assert "the key is masked" in tab.choose("Step", "softmax").words
    tab = open_link("heads", model="deberta-v2", text=TEXT, steps="true")
    assert "Step by step" not in [each.label for each in tab.app.expander]
    assert NO_VECTORS in tab.words
