import pickle
import shutil

import numpy as np
import pytest

import viz_attn
from viz_attn.evaluation.predictions import sheet_of
from viz_attn.hub.loading import TINY
from viz_attn.results.maps import AttentionMaps
from viz_attn.sharing import fingerprint
from viz_attn.sharing.packing import pack, unpack
from viz_attn.sharing.store import Item


def test_a_table_comes_back_without_its_other_columns(tmp_path):
    rows = ["text,label,email", "很好 film,good,a@example.org", ",bad,b@example.org"]
    (tmp_path / "t.csv").write_text("\n".join(rows + rows[1:2] * 3), "utf-8")
    table = viz_attn.read_table(tmp_path / "t.csv", "text", "label")
    item = pack("table", "t.csv", table)
    assert b"example.org" not in item.data
    assert table.skipped and vars(unpack(item)) == vars(table) | {"sheet": None}


def test_a_shared_table_keeps_several_labels_and_its_download_keeps_the_rows(tmp_path):
    rows = ["text,a,b,email", "One,1,1,a@example.org", ",0,0,", "Two,,,", "Three,0,0,"]
    (tmp_path / "t.csv").write_text("\n".join(rows))
    table = viz_attn.read_table(tmp_path / "t.csv", "text", ["a", "b"], unlabelled=True)
    shared = unpack(pack("table", "t.csv", table))
    assert (shared.labels, shared.summary) == ([["a", "b"], None, []], table.summary)
    assert sheet_of(shared).rows == [
        ["text", "label"],
        ["One", "a, b"],
        [],
        ["Two", ""],
        ["Three", ""],
    ]


@pytest.mark.parametrize("keys", [None, ["▁cat", "s"]])
def test_maps_come_back_with_their_words_and_their_mask(keys):
    visible = np.tri(3, 2 if keys else 3)
    weights = visible / visible.sum(axis=1, keepdims=True)
    maps = AttentionMaps.from_arrays(weights, ["a", "un", "##do"], key_tokens=keys, visible=visible)
    again = unpack(pack("maps", "a.npz", maps))
    assert again.by_word().tokens == ("a", "undo")
    assert again.by_word().key_tokens == (("cats",) if keys else ("a", "undo"))
    np.testing.assert_array_equal(again.weights, maps.weights)
    np.testing.assert_array_equal(again.visible, visible)


@pytest.mark.parametrize("kind", ["view", "classifier", "table", "maps"])
def test_what_is_read_back_is_checked_like_an_upload(kind):
    with pytest.raises(viz_attn.InputError):
        unpack(Item(kind, "", pickle.dumps({})))


def test_a_classifiers_fingerprint_survives_saving_but_not_a_changed_weight():
    classifier = viz_attn.load_classifier("english-raffel")
    again = unpack(pack("classifier", "", classifier))
    assert fingerprint.of_classifier(again) == fingerprint.of_classifier(classifier)
    again.model.network.weights[-1].assign(again.model.network.weights[-1] + 1e-3)
    assert fingerprint.of_classifier(again) != fingerprint.of_classifier(classifier)


def test_a_transformers_fingerprint_survives_a_move_but_not_a_changed_weight(tmp_path):
    copy = shutil.copytree(TINY, tmp_path / "copy")
    assert fingerprint.of_folder(copy) == fingerprint.of_folder(TINY)
    data = (copy / "model.safetensors").read_bytes()
    (copy / "model.safetensors").write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    assert fingerprint.of_folder(copy) != fingerprint.of_folder(TINY)
