"""Each claim of the tour is true of its view, and a visitor gets their own things back."""

import html
import json
import re

import numpy as np
import pytest

import viz_attn
from benchmarks.harness import ROOT
from tests.ui.sheets import shown, surfaces
from viz_attn.ui.tour.steps import STEPS

OWN = "My own words, which I would hate to lose."


def number(title):
    [found] = [i for i, step in enumerate(STEPS, 1) if step.title.startswith(title)]
    return found


def page_of(step):
    return STEPS[step - 1].page or "classifier"


@pytest.fixture
def at(open_link):
    """The step with this title, by its link."""

    def opened(title):
        tab = open_link(page_of(step := number(title)), tour=step)
        assert STEPS[step - 1].caption in tab.words
        assert not tab.app.warning
        return tab

    return opened


def press(tab, label):
    """AppTest forgets a change of page that the script made, so this tells it."""
    tab.click(label)
    tab.app.switch_page(
        str(ROOT / "pages" / f"{tab.data('post-address')['page'] or 'classifier'}.py")
    )
    tab.app.query_params = {}
    return tab


def strongest(tab):
    """The word in the strongest colour."""
    words = re.findall(r'data-value="([^"]+)"[^>]*>([^<]*)<', tab.data("heatmap")["html"])
    return html.unescape(max(words, key=lambda word: float(word[0]))[1])


def positive(model, tab):
    text = tab.address["text"]
    for start, end in json.loads(tab.address["struck"]):
        text = text[:start] + " " * (end - start) + text[end:]
    return model.predict([text])[0, list(model.class_names).index("positive")]


def span(tab, word):
    return [start := tab.address["text"].index(word), start + len(word)]


def test_every_caption_has_two_sentences_and_no_figure():
    for step in STEPS:
        assert len(re.findall(r"[.?!](?: |$)", step.caption)) == 2, step.title
        assert not re.search(r"\d", step.caption + step.attempt)


def test_wonderful_gets_the_most_attention_and_awful_turns_the_answer(at, english):
    tab = at("Which words did it")
    assert (strongest(tab), tab.address["colour"]) == ("wonderful", "attention")
    assert positive(english, tab) > 0.85
    assert positive(english, tab.type(tab.address["text"].replace("wonderful", "awful"))) < 0.2


def test_the_diagram_is_open_and_breakfast_has_a_small_share(at, english):
    tab = at("Inside the model")
    assert "breakfast" in tab.data("inside")["html"]
    result = english.explain(tab.address["text"])
    assert result.attention[result.tokens.index("breakfast")] < 0.15


def test_the_answer_needs_wonderful_and_not_two(at, english):
    tab = at("Did it need")
    assert json.loads(tab.address["struck"]) == [span(tab, "wonderful")]
    without = positive(english, tab)
    whole = positive(english, tab.tell(("word", span(tab, "wonderful"))))
    assert without < whole - 0.15
    assert abs(positive(english, tab.tell(("word", span(tab, "two")))) - whole) < 0.05
    assert json.loads(tab.address["struck"]) == [span(tab, "two")]


@pytest.mark.slow
def test_the_older_models_attention_misses_awful(at):
    tab = at("Can you trust")
    result = viz_attn.load_classifier(tab.address["model"]).explain(tab.address["text"])
    assert result.prediction == "negative"
    assert result.attention.min() > 0.7 * result.attention.max()
    assert re.search("Attention misses [^.]*“awful”", tab.words)
    button = tab.widget("Colour by").format_func("leave_one_out")
    assert f"Press “{button}”" in tab.words
    assert strongest(tab.choose("Colour by", "leave_one_out")) == "awful"


def head_in(tab, tiny):
    view = tab.data("explorer")["view"]
    maps = tiny.attend(tab.address["text"])
    return maps.tokens, maps.weights[view["layer"], view["head"]], view


@pytest.fixture(scope="module")
def tiny():
    return viz_attn.load_transformer()


def test_each_word_looks_at_the_one_before(at, tiny):
    _, weights, _ = head_in(at("Words look at words"), tiny)
    assert np.diagonal(weights, -1).min() > 0.9


def test_the_last_his_looks_at_car_and_that_helps_the_guess(at, tiny):
    tokens, weights, view = head_in(tab := at("A head that remembers"), tiny)
    query, key = view["pin"]
    assert (query, tokens[query], tokens[key - 1 : key + 1]) == (
        len(tokens) - 1,
        "his",
        ("his", "car"),
    )
    assert weights[query, key] > 0.5
    assert tiny.next_words(text := tab.address["text"])[0].token == " car"
    assert tiny.head_effects(text, " car", " house")[view["layer"], view["head"]] > 0.5
    assert tiny.next_words(text.replace("car", "house"))[0].token == " house"


def test_later_words_get_nothing_until_a_click(at):
    after = shown(tab := at("No peeking"), "after")
    assert not np.triu(after, 1).any()
    np.testing.assert_allclose(after.sum(axis=1), 1, atol=1e-5)
    assert shown(tab.tell(("mask", [0, 1])), "after")[0, 1] == pytest.approx(1 / 3, abs=0.05)


def test_a_flat_surface_loses_the_order_and_a_memory_network_keeps_it(at):
    tab = at("Word order gets lost")
    assert np.ptp(surfaces(tab)["bag_of_words-surface"]) == 0
    assert "“dog bites man” from “man bites dog”: their numbers are identical" in tab.words
    assert "It tells" in tab.choose("Encodings", ("memory_network",)).words
    assert len(np.unique(rows := surfaces(tab)["memory_network-surface"], axis=0)) == len(rows)


def test_waves_give_each_place_its_own_pattern(at):
    rows = surfaces(tab := at("Order, put back"))["sinusoidal-surface"]
    assert len(np.unique(rows.round(2), axis=0)) == len(rows)
    assert "It tells “dog bites man” from “man bites dog”" in tab.words


@pytest.mark.slow
def test_each_step_has_its_view_whatever_came_before_and_all_comes_back(open_link):
    chosen = {
        "positions": {"encodings": '["alibi","rotary"]', "other": "x", "views": '["heatmap"]'},
        "masks": {"mask": "none", "padding": "right", "edits": "[[1,0,0]]", "head": "0"},
        "heads": {"mask": "none", "off": "[[2,0]]", "mean": "true", "words": "true"},
        "classifier": {"model": "chinese", "colour": "contribution", "even": "true"},
    }
    tab, before = open_link("dataset").type(OWN), {}
    for page, query in chosen.items():
        before[page] = tab.go(page, **query).address
    press(tab, "Take the tour")
    for step in range(1, len(STEPS) + 1):
        assert tab.address == open_link(page_of(step), tour=step).address
        press(tab.type("scribbles"), "Next" if step < len(STEPS) else "Finish")
    assert tab.address == before["classifier"]
    assert {page: tab.go(page).address for page in chosen} == before


@pytest.mark.slow
def test_the_menu_goes_to_a_pages_nearest_step_and_another_page_ends_the_tour(open_link):
    tab = press(open_link("classifier", text=OWN), "Take the tour")
    assert tab.go("masks").address["tour"] == str(number("No peeking"))
    assert tab.go("heads").address["tour"] == str(number("A head that remembers"))
    assert "tour" not in tab.go("dataset").address
    assert tab.go("masks").address["text"] == OWN
    assert press(tab, "Resume the tour").address["tour"] == str(number("A head that remembers"))
    assert press(tab, "Back").address["tour"] == str(number("Words look at words"))
    assert press(tab, "Leave").address["text"] == OWN


@pytest.mark.slow
def test_a_link_finds_its_page_keeps_what_was_tried_and_may_be_wrong(open_link):
    step = number("No peeking")
    tab = open_link("classifier", tour=step)
    assert tab.data("post-address")["page"] == "masks"
    tried = open_link("masks", tour=step).tell(("mask", [2, 3])).type("a b c").address
    assert open_link("masks", **tried).address == tried
    for wrong in ("0", "99", "x"):
        words = open_link("masks", tour=wrong).words
        assert f"can't be restored (tour={wrong})" in words and "Try it" not in words
