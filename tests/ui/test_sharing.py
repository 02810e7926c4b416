"""What is stored with Share opens for a new visitor, and nothing is stored before that."""

import io
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest

import viz_attn
from tests.ui.test_heads_page import header
from tests.uploads import CASES, files

LONG = "wonderful " * 700


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_STORE", str(tmp_path / "store"))
    return tmp_path / "store"


def drop(tab, name, content, place=0):
    tab.app.file_uploader[place].upload(name, content)
    return tab.run()


def stored_link(tab):
    url = tab.click("Share").click("Store it and make a link").run().data("copy Link")["value"]
    return dict(parse_qsl(urlsplit(url).query))


def test_a_long_text_is_named_as_missing_until_it_is_stored(open_link, store):
    tab = open_link("masks").type(LONG)
    assert tab.address["long"] == "text" and "too long for the address bar" in tab.words
    assert "can't be restored (text)" in open_link("masks", **tab.address).words
    assert not list(store.glob("*/*"))
    link = stored_link(tab)
    for query in link, tab.address:
        assert open_link("masks", **query).data("text_box")["text"] == LONG
    assert "shared" not in tab.type(f"{LONG}!").address


def test_attention_from_a_file(open_link):
    np.savez(file := io.BytesIO(), weights=[[0.25, 0.75], [1, 0]], tokens=["a", "cat"])
    link = stored_link(drop(open_link("heads"), "a.npz", file.getvalue()))
    other = open_link("heads", **link, pin="[0,1]")
    assert other.data("upload")["view"]["pin"] == [0, 1]
    assert header(other, picture="upload")["queries"]["labels"] == ["a", "cat"]


def test_a_bare_layer_with_its_vectors(open_link, tmp_path):
    layer = viz_attn.load_attention_layer(files("k2_multi_head"), heads=3)
    layer.save(tmp_path / "layer.keras")
    np.save(vectors := io.BytesIO(), x := CASES["k2_multi_head"]["input"])
    tab = open_link("model", causal="true", layer=0, head=2, pin="[2,1]")
    drop(tab, "layer.keras", (tmp_path / "layer.keras").read_bytes())
    other = open_link("model", **stored_link(drop(tab, "x.npy", vectors.getvalue(), 1)))
    assert other.address.items() >= {"causal": "true", "head": "2", "pin": "[2,1]"}.items()
    first = header(other, picture="layer")
    assert first["shape"] == list(layer.attend(x, a_mask="history_only").weights.shape)
    assert first["heads"] == header(tab, picture="layer")["heads"] and first["masked"]
