"""What the release ce411bc saved, stored and linked to opens whole, and gives what it gave."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import viz_attn
from viz_attn.sharing import packing
from viz_attn.sharing.store import Store

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text())
IDS, TEXTS, LINKS = EXPECTED["ids"], EXPECTED["texts"], EXPECTED["links"]


@pytest.fixture(autouse=True)
def released_store(tmp_path, monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_STORE", str(shutil.copytree(HERE / "store", tmp_path / "store")))


def stored(name):
    return packing.unpack(Store().get(IDS[name]))


def close(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-5)


def as_json(value):
    return json.loads(json.dumps(value))


def check_classifier(classifier, expected):
    for fact in ("class_names", "unchecked"):
        assert as_json(getattr(classifier, fact)) == expected[fact]
    assert classifier.model.trained_to_agree == expected["trained_to_agree"]
    close(classifier.predict(TEXTS), expected["probabilities"])
    for i, result in enumerate(map(classifier.explain, TEXTS)):
        assert list(result.tokens) == expected["tokens"][i]
        close(result.attention, expected["attention"][i])
        close(result.contributions, expected["contributions"][i])


@pytest.mark.parametrize("name", EXPECTED["classifiers"])
def test_a_saved_classifier(name):
    classifier = viz_attn.load_classifier(HERE / "models" / f"{name}.keras")
    check_classifier(classifier, EXPECTED["classifiers"][name])


def test_a_stored_classifier():
    check_classifier(stored("trained"), EXPECTED["classifiers"]["trained"])


def test_a_saved_layer_on_stored_vectors():
    layer = viz_attn.load_attention_layer(HERE / "models" / "layer.keras")
    close(x := np.load(io.BytesIO(stored("vectors").data)), EXPECTED["layer"]["x"])
    maps = layer.attend(x, a_mask="history_only")
    close(maps.weights, EXPECTED["layer"]["weights"])
    close(maps.output, EXPECTED["layer"]["output"])


def test_stored_maps():
    maps, expected = stored("maps"), EXPECTED["maps"]
    close(maps.weights, expected["weights"])
    assert maps.visible.tolist() == expected["visible"]
    sides = [[side.text, side.tokens, side.spans] for side in (maps.queries, maps.keys)]
    assert as_json(sides) == expected["sides"]


def test_a_stored_table():
    table = stored("table")
    assert {name: as_json(getattr(table, name)) for name in EXPECTED["table"]} == EXPECTED["table"]


@pytest.fixture
def visit(open_link):
    """The address after a new visitor has opened a link, which must draw no complaint."""

    def opened(page, query):
        tab = open_link(page, **query)
        assert not [warning.value for warning in tab.app.warning if "link" in warning.value]
        return tab.address

    return opened


@pytest.mark.parametrize("name", LINKS)
def test_a_link_keeps_every_value(visit, name):
    page, query = LINKS[name]["page"], LINKS[name]["query"]
    written = visit(page, {"v": "1"} | query | {"end": "1"})
    assert "end" not in written, "the page left the address as it was"
    assert {name: written.get(name) for name in query} == query


def test_a_short_link(visit):
    assert visit("masks", {"shared": IDS["view"]}).items() >= LINKS["masks"]["query"].items()


def test_a_link_to_a_text_that_no_address_can_hold(visit):
    written = visit("classifier", {"shared": IDS["long view"]})
    kept = {"shared": IDS["long view"], "long": "text", "model": IDS["raffel"], "even": "true"}
    assert written.items() >= kept.items()


@pytest.mark.parametrize(("model", "weights"), [("english", "7ea515a1"), ("chinese", "ea9f95c9")])
def test_a_link_to_a_model_since_retrained_says_so(open_link, model, weights):
    tab = open_link("classifier", v="1", model=model, text="Dull.", **{f"weights.{model}": weights})
    assert any(f"weights of {model} have changed" in warning.value for warning in tab.app.warning)
    assert tab.address["text"] == "Dull."
