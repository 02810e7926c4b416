"""Step by step on Heads, against the Python API and sums by hand."""

import json

import numpy as np
import pyarrow
import pytest

import viz_attn
from tests.ui.sheets import shown
from viz_attn.ui import export

TEXT = "The unbelievable cat sat on the mat"


@pytest.fixture(scope="module")
def tiny():
    return viz_attn.load_transformer()


@pytest.fixture
def steps(open_link):
    return lambda **query: open_link(
        "heads", **{"text": TEXT, "steps": "true", "step": "vectors"} | query
    )


def pin(tab, cell):
    return tab.tell(("explorer", tab.data("explorer")["view"] | {"pin": cell}))


def test_it_starts_from_matches_and_shares_with_no_vector(open_link, tiny):
    head = tiny.head_vectors(TEXT, 1, 3)
    scores = head.keys[:5] @ head.queries[4] / np.sqrt(head.keys.shape[1])
    tab = open_link("heads", text=TEXT, steps="true", layer=1, head=3)
    tab.choose("The token that looks", 4)
    assert "“sat” scores each token" in tab.words
    drawn = tab.app.get("vega_lite_chart")[0].proto
    rows = pyarrow.ipc.open_stream(drawn.datasets[0].data.data).read_pandas()
    np.testing.assert_allclose(rows["match"][rows["visible"]], scores, atol=1e-4)
    np.testing.assert_allclose(rows["share"][:5], np.exp(scores) / np.exp(scores).sum(), atol=1e-4)
    assert not [each for each in tab.app.get("bidi_component") if each.key.startswith("step_")]


def test_the_idea_is_exported_as_its_shares(open_link, tiny, monkeypatch):
    offered = {}
    monkeypatch.setattr(export, "offer", lambda name, make, ask=None: offered.update({name: make}))
    open_link("heads", text=TEXT, steps="true", layer=1, head=3, query=4)
    shares = offered["Step by step: The idea"]().numbers()["share"]
    np.testing.assert_allclose(shares, tiny.attend(TEXT).weights[1, 3, 4], atol=1e-6)


def test_every_number_on_the_way_to_a_weight_is_shown(steps, tiny):
    head, weights = tiny.head_vectors(TEXT, 1, 3), tiny.attend(TEXT).weights[1, 3]
    scores = head.queries @ head.keys.T
    row = scores[4, :5] / np.sqrt(head.keys.shape[1])
    powers = np.exp(row - row.max())
    tab = steps(layer=1, head=3, pin="[4,1]")
    assert f"a score of {scores[4, 1]:.2f}" in tab.words
    assert f"that is {row[1]:.2f}" in tab.words
    assert f"5 visible keys that adds up to {powers.sum():.3f}" in tab.words
    assert f"{powers[1]:.3f} ÷ {powers.sum():.3f} = {weights[4, 1]:.3f}" in tab.words
    pictures = {
        "vectors": ("step_key", head.keys),
        "scores": ("step_cells", scores),
        "scaling": ("step_cells", scores / np.sqrt(head.keys.shape[1])),
        "softmax": ("step_cells", weights),
        "values": ("step_value", head.values),
        "output": ("step_output", weights @ head.values),
    }
    for step, (key, expected) in pictures.items():
        np.testing.assert_allclose(shown(tab.choose("Step", step), key), expected, atol=1e-4)


def test_a_cell_chosen_in_any_way_moves_the_pin_and_the_pin_moves_the_cell(steps):
    tab = steps()

    def places():
        return json.loads(tab.address["pin"]), [int(tab.address[at]) for at in ("query", "key")]

    assert places()[0] == []
    tab.tell(("step_query", [6, 20]), ("step_key", [2, 0]))
    assert places() == ([6, 2], [6, 2])
    tab.choose("Key", 0)
    assert places() == ([6, 0], [6, 0])
    tab.choose("Step", "mask").tell(("step_cells", [3, 7]))
    assert places() == ([3, 7], [3, 7])
    assert tab.data("explorer")["view"]["pin"] == [3, 7]
    assert "the key is masked" in tab.words
    pin(tab, [5, 1])
    assert places() == ([5, 1], [5, 1])
    assert json.loads(tab.type("Hi").address["pin"]) == []


def test_the_mean_of_heads_works_out_the_head_that_gives_the_cell_most(steps, tiny):
    parts = tiny.attend(TEXT).weights[1, :, 6, 5]
    tab = steps(layer=1, head=parts.argmin(), mean="true", pin="[6,5]")
    assert f"Layer 1, head {parts.argmax()}, token" in tab.words
    assert f"= {parts.max():.3f}." in tab.words
    assert f"the map's {parts.mean():.3f}, which is the mean of 4 heads." in tab.words


def test_merged_words_work_out_the_strongest_pair_of_pieces(steps, tiny):
    maps = tiny.attend(text := "The flibbertigibbet cat sat")
    cat = maps.tokens.index("cat")
    parts = maps.weights[1, 2, cat, 2:cat]  # the long word's pieces
    assert parts[0] < 0.01 < parts.max()
    tab = steps(text=text, layer=1, head=2, words="true", pin="[3,2]")
    assert f"= {parts.max():.3f}." in tab.words
    assert f"map's {parts.sum():.3f}, which is the sum over {len(parts)} pieces" in tab.words
    tab.choose("Query", 2)
    assert (tab.address["pin"], tab.address["query"]) == ("[2,2]", "2")


def test_a_long_text_shows_the_strongest_keys_wherever_they_are(steps, tiny):
    text = " ".join([TEXT] * 9)
    weights = tiny.attend(text).weights[1, 0, 50]
    assert weights.argmax() < 48  # not among the 16 tokens around the chosen key
    tab = steps(text=text, layer=1, head=0, pin="[50,53]", step="softmax")
    keys = tab.data("step_cells")["columns"]["positions"]
    assert keys == sorted([53, *np.argsort(-weights)[:15]])
