"""The Classifier page's state and links."""

import json
import re
from dataclasses import replace

import pytest
from keras import layers, ops

from tests.classifiers import by_hand
from tests.models.test_keras_model import IDS, build, first_token, opened
from viz_attn.models.birnn import BiRNNModel
from viz_attn.text.wording import percent
from viz_attn.ui import classifiers
from viz_attn.ui.classifier.examples import EXAMPLES, OPENING
from viz_attn.ui.launch import LAUNCHED, Own

TEXT = "Dull, dull jokes and a clumsy ending, sadly."
JOKES, CLUMSY = [11, 16], [23, 29]


def check_picture(tab, study, measure="attention"):
    data, result = tab.data("heatmap"), study.explanation
    assert f"{result.prediction} {percent(result.confidence)}" in tab.data("prediction")["html"]
    shown = [float(value) for value in re.findall(r'data-value="([^"]+)"', data["html"])]
    assert shown == pytest.approx(study.scores(measure), abs=6e-4)


@pytest.mark.parametrize("measure", ["contribution", "leave_one_out", "integrated_gradients"])
def test_a_link_or_a_button_picks_the_measure(open_link, english, measure):
    check_picture(open_link("classifier", text=TEXT, colour=measure), english.study(TEXT), measure)
    tab = open_link("classifier").type(TEXT).choose("Colour by", measure)
    check_picture(tab, english.study(TEXT), measure)
    assert tab.address["colour"] == measure


def test_the_switch_spreads_attention_evenly(open_link, english):
    tab = open_link("classifier", text=TEXT).choose("Spread attention evenly", True)
    check_picture(tab, english.evenly.study(TEXT))
    assert tab.address["even"] == "true"


def test_presses_count_once_each_and_in_their_order_among_the_keys(open_link, english):
    tab = open_link("classifier")
    tab.tell(("text", TEXT), ("word", JOKES), ("word", CLUMSY), ("word", JOKES)).run()
    assert json.loads(tab.address["struck"]) == [CLUMSY]
    check_picture(tab, english.study(TEXT.replace("clumsy", "")))
    assert tab.tell(("word", JOKES), ("text", f"{TEXT}!")).address["struck"] == "[]"
    assert tab.tell(("word", [12, 20])).address["struck"] == "[]"  # of an older text's picture
    tab.tell(("text", TEXT), ("example", list(EXAMPLES).index("中文")))
    assert (tab.address["model"], tab.address["text"]) == EXAMPLES["中文"][:2]
    assert tab.widget("Model").value == "chinese"


def test_one_word_has_to_stay(open_link):
    tab = open_link("classifier", text="so good").tell(("word", [0, 2]), ("word", [3, 7]))
    assert tab.address["struck"] == "[[0,2]]" and "One word has to stay" in tab.words
    assert tab.click("Restore words").address["struck"] == "[]"


def test_a_text_in_another_script_is_offered_its_model(open_link):
    tab = open_link("classifier", text="这家店的服务非常好")
    assert "its answer means little" in tab.words and "believe" not in tab.words
    assert tab.click("Switch to 中文 reviews").address["model"] == "chinese"
    assert "positive" in tab.data("prediction")["html"] and "means little" not in tab.words
    assert "its answer means little" in tab.type("The service here is very good.").words
    assert tab.click("Switch to English reviews").address["model"] == "english"
    assert "doesn't look like English" in tab.type("Ce film est vraiment très mauvais.").words
    assert not [button for button in tab.app.button if button.label.startswith("Switch")]


def test_an_unsure_bundled_model_takes_no_side_and_gets_no_verdict(open_link, monkeypatch):
    unsure = replace(by_hand({"x": (0, 1), "good": (0.8, 4)}), clear_from=0.7)
    monkeypatch.setattr(classifiers, "bundled", lambda name: (unsure, "weights"))
    tab = open_link("classifier", text="x x good x x", more='["compare","trust","inside"]')
    said = re.sub("<.*?>", " ", tab.data("prediction")["html"]).split()
    assert " ".join(said) == "no clear sentiment leans positive 60%"  # the logit is 3.2 / 8
    assert "the model takes no side" in tab.words and "believe" not in tab.words
    assert tab.words.count(">no clear sentiment<") == 3  # with both sides of Compare
    assert "no clear sentiment" in tab.data("inside")["html"]


@pytest.mark.parametrize(
    ("feeling", "example", "said"),
    [
        (4, "sarcasm", "The model is wrong:**] this example is really negative"),
        (-4, "sarcasm", "The model is right:** this example is negative"),
        (0.1, "sarcasm", "The model misses it:**] this example is really negative"),
        (0.1, "no opinion", "The model is right:** this example is neither"),
    ],
)
def test_an_example_has_its_true_label_and_keeps_a_visitors_own_model(
    open_link, monkeypatch, feeling, example, said
):
    mine = replace(by_hand(dict.fromkeys(["great", "train"], (feeling, 1))), clear_from=0.7)
    monkeypatch.setitem(LAUNCHED, "launched-1", Own("Mine", mine))
    tab = open_link("classifier", model="launched-1", text="great")
    assert "The model is" not in tab.words and "whether a review" not in tab.words
    tab.tell(("example", list(EXAMPLES).index(example)))
    assert tab.widget("Model").value == "launched-1" and said in tab.words


def test_the_first_screen_says_what_is_judged_and_uses_no_unexplained_term(open_link):
    tab = open_link("classifier")
    screen = " ".join([tab.words, tab.data("heatmap")["html"]])
    assert "whether a review is positive or negative" in screen
    assert "not whether the answer is right" in screen
    visible = re.sub("<style>.*?</style>|<.*?>", " ", screen, flags=re.DOTALL)
    assert not re.findall("(?i)τ|margin|token|logit|gradient|leave-one-out|padding", visible)


def test_the_diagram_costs_nothing_while_folded_and_follows_a_struck_word(open_link, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(BiRNNModel, "stages", None)
        tab = open_link("classifier", text=TEXT)
    assert ">clumsy<" in tab.choose("More", ["inside"]).data("inside")["html"]
    html = tab.tell(("word", CLUMSY)).data("inside")["html"]
    assert ">clumsy<" not in html and 'data-word="[30,36]"' in html  # "ending" keeps its place


def test_a_damaged_link_says_what_it_could_not_restore_and_stays_until_a_change(open_link, english):
    damaged = {"model": "/etc/passwd", "struck": "[[5,900]]", "more": "{", "even": "1"}
    tab = open_link("classifier", text=TEXT, **damaged)
    for name, value in damaged.items():
        assert f"{name}={value}" in tab.words
    check_picture(tab, english.study(TEXT))
    assert tab.run().address == {"text": TEXT} | damaged
    assert tab.type("fine").address["model"] == "english"


def test_a_comparison_differs_in_one_thing_until_a_second_model_is_chosen(open_link):
    tab = open_link("classifier", more='["compare"]')
    assert tab.address["other_model"] == "english-raffel"
    assert tab.choose("Second text", TEXT).address["other_model"] == "english"
    assert tab.choose("Model", "chinese").address["other_model"] == "chinese"
    tab.choose("Second model", "english-raffel").choose("Model", "english")
    assert tab.address["other_model"] == "english-raffel"
    assert "other_model" not in tab.choose("More", []).address


def test_an_older_history_entry_undoes_nothing(open_link):
    tab = open_link("classifier", text=TEXT)
    entry = tab.address
    tab.choose("Colour by", "contribution").go("masks").type("my own").go("classifier", **entry)
    assert (tab.address["text"], tab.address["colour"]) == ("my own", "contribution")
    assert tab.go("heads", text="older", layer="2").address["text"] == "my own"
    assert tab.address["layer"] == "2"  # an entry from before a reload is all there is to go by
    assert open_link("classifier").address["text"] == OPENING
    tab = open_link("masks", text="a newer text").go("classifier", text="old", struck="[[0,3]]")
    assert (tab.address["text"], tab.address["struck"]) == ("a newer text", "[]")


def test_a_tab_that_is_older_than_its_session_is_resumed_from_what_it_holds(open_link):
    held = {"page": "", "query": "text=so+good&struck=[[0,2]]&even=true&embed=true"}
    tab = open_link("classifier", model="chinese").tell(("resume", held | {"text": "so good"}))
    assert tab.address.items() >= {"model": "english", "struck": "[[0,2]]", "even": "true"}.items()
    assert "embed" not in tab.address
    tab.tell(("resume", held | {"text": "not so good"}))
    assert (tab.address["text"], tab.address["struck"]) == ("not so good", "[]")


def test_a_launched_model_s_attention_layer_can_be_picked(open_link, monkeypatch):
    def twice(x, ids):
        y, a = layers.Attention()([x, x], return_attention_scores=True)
        return first_token(y, ids)[0], ops.mean(a, 1)

    model = build(twice)
    monkeypatch.setitem(LAUNCHED, "launched-1", Own("Mine", opened(model)))
    tab = open_link("classifier", model="launched-1", text="a h c zz b")
    assert tab.address["layer"] == "1"
    html = tab.choose("Layer", 0).data("heatmap")["html"]
    shown = [float(value) for value in re.findall(r'data-value="(.*?)"', html)]
    x = model.get_layer("words")(IDS)
    expected = layers.Attention()([x, x], return_attention_scores=True)[1].numpy()[0].mean(0)
    assert shown == pytest.approx(expected[:5], abs=6e-4) and "that of layer 0" in tab.words


def test_a_kind_that_the_diagram_cannot_draw_is_not_offered_it(open_link, monkeypatch):
    monkeypatch.setitem(LAUNCHED, "launched-1", Own("Mine", opened(build(first_token))))
    tab = open_link("classifier", model="english", text="a h c", more='["inside","how"]')
    assert tab.choose("Model", "launched-1").address["more"] == '["how"]'
    assert "Inside the model" not in tab.widget("More").options
