"""The Heads page's state and links."""

import io
import json

import numpy as np
import pytest

import viz_attn
from viz_attn.ui.heads.example import EXAMPLES

TEXT = "The unbelievable cat sat on the mat"


@pytest.fixture(scope="module")
def tiny():
    return viz_attn.load_transformer()


def gaze(tab):
    return tab.data("explorer")["view"]


def header(tab, **question):
    """What the browser is told of the picture."""
    reply = tab.app.session_state["line"].reply({"picture": "explorer"} | question)
    return reply and json.loads(reply[4 : 4 + int.from_bytes(reply[:4], "little")])


def test_the_mask_switch_and_the_address_agree(open_link):
    tab = open_link("heads", text=TEXT)
    assert tab.address["mask"] == "causal" and header(tab)["masked"]
    assert tab.choose("Causal mask", False).address["mask"] == "none"
    assert not header(tab)["masked"]
    assert open_link("heads", **tab.address).widget("Causal mask").value is False


def test_sorting_enlarges_the_best_head_unless_a_link_names_another(open_link, tiny):
    layer, head = divmod(viz_attn.head_scores(tiny.attend(TEXT), "first").argmax(), tiny.heads)
    tab = open_link("heads", text=TEXT).choose("Sort heads by", "first")
    assert (gaze(tab)["layer"], gaze(tab)["head"]) == (layer, head)
    assert gaze(open_link("heads", text=TEXT, sort="first")) == gaze(tab)
    other = (head + 1) % tiny.heads
    assert gaze(open_link("heads", text=TEXT, sort="first", head=other).run())["head"] == other


def test_switching_a_head_off_changes_the_next_word(open_link, tiny):
    best = tiny.next_words(TEXT)[0]
    after = tiny.next_probabilities(TEXT, off=[(0, 1)])[best.id]
    tab = open_link("heads", text=TEXT, layer=0, head=1, guesses="true")
    tab.click("Switch off layer 0, head 1")
    assert f"at {best.probability:.1%}. With 1 head off, it gets {after:.1%}" in tab.words
    assert tab.address["off"] == "[[0,1]]"
    assert "switched off: layer 0 head 1" in header(tab)["notes"]


def test_the_view_survives_a_visit_to_another_page_but_a_pin_not_a_merge(open_link):
    moved = {"layer": 2, "head": 1, "style": "lines", "pin": [2, 1], "zoom": []}
    tab = open_link("heads", text=TEXT).tell(("explorer", moved))
    assert gaze(tab.go("classifier").go("heads")) == moved
    assert gaze(tab.choose("Merge word pieces", True)) == moved | {"pin": []}


def test_a_damaged_link_says_what_it_could_not_restore(open_link):
    damaged = {"layer": 99, "head": "true", "pin": '["x"]', "zoom": "[0,0]", "off": "[[9]]"}
    tab = open_link("heads", **damaged)
    for name, value in damaged.items():
        assert f"{name}={value}" in tab.words


def test_a_typed_name_that_is_no_model_leaves_the_model_as_it_was(open_link):
    tab = open_link("heads")
    tab.app.session_state[tab.widget("Model").key] = "../etc"
    tab.app._run()  # AppTest can't type a new option
    assert tab.app.warning and tab.widget("Model").value == "tiny"
    assert not tab.run().app.warning


def test_the_direct_line_hides_no_fault_of_its_picture(open_link):
    tab = open_link("heads")
    assert header(tab, text="") is None  # the page says what is wrong with a text
    assert header(tab, view={"layer": 11}) is None  # a place in the model before
    assert header(tab, picture="unknown") is None
    tab.app.session_state["line"].answers["explorer"] = lambda question: question["missing"]
    with pytest.raises(KeyError):
        header(tab)


def test_an_open_file_is_guarded_on_every_page_until_it_is_closed(open_link):
    np.savez(file := io.BytesIO(), weights=[[0.25, 0.75], [1, 0]], tokens=["a", "cat"])
    tab = open_link("heads")
    tab.app.file_uploader[0].set_value(("a.npz", file.getvalue(), "application/zip"))
    assert tab.run().address["file"] == "a.npz"
    assert "can't be restored (file=a.npz)" in open_link("heads", **tab.address).words
    assert tab.go("positions").data("post-address")["guard"]
    assert not tab.go("heads").click(r"Close a\.npz").data("post-address")["guard"]
    assert "file" not in tab.address


def test_a_link_says_when_it_is_cut_or_its_weights_have_changed_and_stays_for_a_reload(open_link):
    query = {"v": "1", "shared": "../app.py", "weights.tiny": "00000000"}
    tab = open_link("heads", **query).run()
    for part in "cut short", "id is damaged", "The weights of tiny have changed":
        assert part in tab.words
    assert tab.address == query
    assert tab.type(TEXT).address["weights.tiny"] != "00000000"


def try_out(tab, name):
    return tab.tell(("example", str(list(EXAMPLES).index(name))))


def habit(tab):
    at, shown = gaze(tab), header(tab)
    return shown["heads"][at["layer"] * shown["shape"][1] + at["head"]]["habit"]


def test_each_example_teaches_its_lesson_whatever_was_chosen_before(open_link):
    tab = open_link("heads", mean="true", mask="none", off="[[2,3]]", sort="entropy", layer=0)
    assert habit(try_out(tab, "repetition")).startswith("Repeated-text head")
    assert ">music " in tab.words
    assert "“seen”" in header(try_out(tab, "cause"))["tints"]["scale"]["name"]
    assert habit(try_out(tab, "the word before")).startswith("Previous-token head")
