"""Transformers with a task head on every page, against what tests/hub/make_answers.py recorded."""

import csv
import gc
import io
import json
import re
import shutil
import weakref
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

import viz_attn
from benchmarks.harness import ROOT
from tests.hub.test_download import empty_cache, hub  # noqa: F401
from tests.hub.variants import CHECKPOINTS, CLASSIFIED, CLASSIFIERS, FILLERS, changed
from tests.ui.test_dropped_results import downloads  # noqa: F401
from tests.ui.test_heads_page import gaze, header
from tests.ui.test_model_page import drop
from viz_attn.explain import trust
from viz_attn.hub.names import SST2
from viz_attn.nn.answering import Answering
from viz_attn.text.wording import percent
from viz_attn.ui import slow, transformers
from viz_attn.ui.launch import LAUNCHED, Own

RECORDED = np.load(CHECKPOINTS.with_name("answers.npz"))
TEXT, PAIR, LABELS = CLASSIFIED[0], CLASSIFIED[2], ("yes", "maybe", "no")
VERDICT = re.compile("Attention (points|finds|misses)|No few words")
AS_PAIR = {"model": "nli", "text": PAIR[0], "second": PAIR[1]}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    made = {"nli": CLASSIFIERS["bert"], "stars": CLASSIFIERS["qwen2, a score"]}
    made |= {"filler": FILLERS["bert"], "writer": ("gpt2", {})}
    return {name: changed(tmp_path_factory.mktemp(name), *how) for name, how in made.items()}


@pytest.fixture(autouse=True)
def offering(folders, monkeypatch):
    names = [*(f"{name}={folder}" for name, folder in folders.items()), SST2, "distilbert/*"]
    monkeypatch.setenv("VIZ_ATTN_TRANSFORMERS", ",".join(names))


def said(probabilities):
    return f"{LABELS[np.argmax(probabilities)]} {percent(max(probabilities))}"


def typed_into(tab, label, value):
    tab.app.session_state[tab.widget(label).key] = value
    tab.app._run()  # AppTest can't type a new option
    return tab.run()


def preview(tab, **question):
    return json.loads(tab.app.session_state["line"].reply({"picture": "heatmap"} | question))


def effects(tab):
    return np.array([head["effect"] for head in header(tab)["heads"]])


def falls(title, logits, answer, rival):
    off = RECORDED[f"{title}heads off"]
    return (logits[answer] - logits[rival] - (off[..., answer] - off[..., rival])).ravel()


def test_the_menu_lists_classifiers_and_offers_a_download_without_a_request(open_link, hub):  # noqa: F811
    tab = open_link("classifier")
    assert tab.widget("Model").options[3:] == ["nli", "stars", "DistilBERT SST-2"]
    for page in "classifier", "dataset":
        tab.go(page).choose("Model", SST2)
        assert "Download 268 MB" in [button.label for button in tab.app.button]
    assert tab.click("Use english instead").address["model"] == "english"
    assert "distilbert/distilgpt2 has no classifier" in typed_into(tab, "Model", "DistilGPT2").words
    assert typed_into(tab.go("heads"), "Model", "distilgpt2").address["model"].count("/") == 1
    assert not hub.requests


def test_a_pair_is_typed_linked_and_struck_out(open_link):
    tab = open_link("classifier", model="nli", text=PAIR[0]).tell(("second", PAIR[1]))
    assert said(RECORDED["bert/probabilities"][2]) in tab.words
    assert "attention went to [CLS] and [SEP]" in tab.words and "warning" not in tab.words
    tab = open_link("classifier", **tab.tell(("word", [4, 7])).address)
    assert said(softmax(RECORDED["bert/without cat"])) in tab.words
    assert "One word has to stay" in tab.tell(("word", [0, 3]), ("word", [8, 11])).words
    assert "second" not in tab.choose("Model", "english").address
    assert tab.data("text_box")["second"] is None


def test_keys_are_followed_with_no_backward_pass_and_slow_measures_wait(open_link, monkeypatch):
    tab = open_link("classifier", model="nli", colour="leave_one_out")
    monkeypatch.setattr(Answering, "contributions", None)
    shown = preview(tab, text=PAIR[0], second=PAIR[1])
    assert said(RECORDED["bert/probabilities"][2]) in shown["prediction"]
    assert "Leave-one-out follows when you pause" in shown["html"]


def test_the_verdict_gives_way_to_a_key_and_to_stop(open_link, monkeypatch):
    tab = open_link("classifier", model="nli", text=TEXT)
    assert VERDICT.search(tab.words)
    preview(tab, text=f"{TEXT} cat!", edit=9)
    assert not VERDICT.search(tab.type(f"{TEXT} cat").words)

    def endless(study, progress):
        progress(0.5)
        slow.st.stop()  # the page as it stands while the work goes on

    tab = open_link("classifier", model="nli", text=TEXT)
    with monkeypatch.context() as patch:
        patch.setattr(slow, "PATIENCE", 0)
        patch.setattr(trust, "check", endless)
        tab.app.session_state["post-box"] = {"events": [[1, "text", f"{TEXT} cat"]]}
        assert tab.app.run().get("progress")
        assert "was stopped" in tab.click("Stop").words
    assert "was stopped" not in tab.click("Go on").words


def test_one_click_shows_the_measure_that_passed(open_link):
    words = "We waited for an hour, and the food was awful."
    check = viz_attn.load_classifier("english-raffel").check(words)
    left = {name: curve.margins[check.tested] for name, curve in check.curves.items()}
    tab = open_link("classifier", model="english-raffel", text=words)
    [label] = [button.label for button in tab.app.button if "which passed" in button.label]
    assert left[tab.click(label).address["colour"]] == min(left.values()) < left["attention"]
    assert not any("which passed" in button.label for button in tab.app.button)


def test_a_score_is_no_percentage(open_link):
    tab = open_link("classifier", model="stars", text=TEXT, more='["trust","words"]')
    shown = tab.data("prediction")["html"]
    assert f"stars {RECORDED['qwen2, a score/probabilities'][0, 0]:.2f}" in shown
    assert "%" not in shown
    words = tab.go("dataset", more='["trust","words","predictions"]').words
    assert "the highest first" in words and "right or wrong" in words


def test_compare_sets_a_transformer_beside_a_birnn(open_link):
    tab = open_link("classifier", text=TEXT, more='["compare"]', other_model="nli")
    assert said(RECORDED["bert/probabilities"][0]) in tab.words
    tab = open_link("classifier", **AS_PAIR, more='["compare"]', other_model="english")
    assert "reads one text, not a pair" in tab.words


def test_a_table_of_pairs(open_link):
    best = LABELS[RECORDED["bert/probabilities"][2].argmax()]
    table = f"a,b,gold\n{PAIR[0]},{PAIR[1]},{best}\n"
    tab = open_link("dataset", model="nli", more='["predictions","words"]')
    tab.app.file_uploader[0].set_value(("pairs.csv", table.encode(), "text/csv"))
    tab.run().choose("Text column", "a").choose("Paired column", "b")
    assert "1 pair read" in tab.words
    tab.app.multiselect[0].set_value(["gold"])
    assert "100" in tab.run().words
    assert "1 text read" in tab.choose("Model", "english").words
    tab.choose("Model", "nli").tell(("open text", 0))
    assert said(RECORDED["bert/probabilities"][2]) in tab.words


@pytest.mark.slow
def test_no_session_keeps_a_transformer_that_has_made_room(open_link):
    tab = open_link("classifier", model="nli", more='["compare","trust"]', other_model="nli")
    tab.go("dataset").go("heads", model="nli", effect="true", steps="true").go("masks")
    tab.go("classifier")
    network = weakref.ref(transformers.loaded().get("nli").forward)
    transformers.loaded().models.pop("nli")
    gc.collect()
    assert network() is None
    assert said(RECORDED["bert/probabilities"][0]) in tab.type(TEXT).words


def test_heads_are_coloured_and_sorted_by_their_effect_on_a_label(open_link, downloads):  # noqa: F811
    tab, logits = open_link("heads", **AS_PAIR), RECORDED["bert/logits 2"]
    assert said(softmax(logits)) in tab.words and not header(tab)["tints"]
    answer, _, rival = np.argsort(logits)  # neither is the default
    tab.choose("Answer", LABELS[answer]).choose("Rival", LABELS[rival])
    expected = falls("bert/", logits, answer, rival)
    assert header(tab)["tints"] and effects(tab) == pytest.approx(expected, abs=1e-5)
    for sort, best in ("against", expected.argmin()), ("effect", expected.argmax()):
        view = gaze(tab.choose("Sort heads by", sort))
        assert (view["layer"], view["head"]) == divmod(best, header(tab)["shape"][1])

    again = open_link("heads", **tab.address)
    assert header(again)["order"] == np.argsort(-expected).tolist()
    again.app.session_state["export"], again.app.session_state["export_figure"] = True, "All heads"
    again.run()
    rows = csv.DictReader(io.StringIO(downloads["all-heads.csv"]().decode("utf-8-sig")))
    assert [float(row["effect"]) for row in rows] == pytest.approx(-np.sort(-expected), abs=1e-4)
    assert f"effect on “{LABELS[answer]}” over" in downloads["all-heads.svg"]().decode()


@pytest.mark.parametrize(
    ("model", "title", "query"),
    [
        ("filler", "bert/mask ", {"text": "The [MASK] sat on"}),
        ("writer", "gpt2/next ", {"text": "The cat sat on "}),
        ("writer", "gpt2/started ", {"text": "The cat sat on", "start": "true"}),
    ],
)
def test_a_word_is_the_answer(open_link, model, title, query):
    tab, logits = (
        open_link("heads", model=model, effect="true", **query),
        RECORDED[f"{title}logits"],
    )
    assert f" {percent(softmax(logits).max())}</strong>".replace("<1", "&lt;1") in tab.words
    assert effects(tab) == pytest.approx(falls(title, logits, *np.argsort(-logits)[:2]), abs=1e-5)


def test_any_word_can_be_the_rival_and_the_pin_stays_on_its_tokens(open_link):
    tab = open_link("heads", model="writer", text="The cat sat on", pin="[3,1]")
    assert typed_into(tab, "Rival", "cat").address["rival"] == " cat"
    assert tab.choose("Start token", True).address["pin"] == "[4,2]"
    tab.app.session_state[tab.widget("Rival").key] = "zzyzx qwerty"
    tab.app._run()
    assert "Give one" in tab.words


def test_heads_says_what_it_takes_to_get_an_answer(open_link):
    assert "Type [MASK] in the place of a word" in open_link("heads", model="filler").words


def test_heads_are_sorted_by_the_pinned_cell(open_link):
    weights = RECORDED["bert/weights 0"]
    tab = open_link("heads", model="nli", text=TEXT, sort="pin")
    assert "Click a cell" in header(tab)["sorted"]
    for pin in [2, 3], [0, 1]:
        tab.tell(("explorer", gaze(tab) | {"pin": pin}))
        shown = header(tab, view=gaze(tab))
        assert shown["order"] == np.argsort(-weights[:, :, *pin], axis=None).tolist()
        assert shown["id"] == tab.data("explorer")["id"]


def test_an_upload_reaches_every_page_and_a_refusal_leaves_it_there(open_link, folders, tmp_path):
    files, expected = [*folders["nli"].iterdir()], said(RECORDED["bert/probabilities"][2])
    tab = drop(open_link("model", text=PAIR[0], second=PAIR[1]), *files)
    assert expected in tab.tell(("second", PAIR[1])).words
    assert "no classifier's head" in drop(tab, *folders["filler"].iterdir()).words
    assert "Still open" in tab.words and expected in tab.words
    assert "more than one config.json" in drop(tab, *files, folders["stars"] / "config.json").words
    for page in "classifier", "heads":
        assert expected in tab.go(page).words
    assert tab.go("masks").widget("Model").value == "yours"
    zipped = shutil.make_archive(tmp_path / "mine", "zip", folders["stars"])
    assert "stars " in drop(tab.go("model"), Path(zipped)).words
    assert "stars " in tab.go("heads").words


def test_a_keras_model_with_self_attention_has_maps_on_heads(open_link, monkeypatch):
    case = ROOT / "tests" / "graphs" / "k3_causal_operators"
    expected = json.loads((case / "expected.json").read_text("utf-8"))
    classifier = viz_attn.load_classifier(
        [case / "model.keras", case / "vocab.txt"], **expected["settings"]
    )
    monkeypatch.setitem(LAUNCHED, "launched-1", Own("Mine", classifier))
    example = expected["examples"][0]
    tab = open_link("heads", model="launched-1", text=example["text"])
    assert "gives only its maps" in tab.words and header(tab)["model"] == "Mine"
    assert percent(max(example["probabilities"])) in tab.words
    assert "Mine" not in tab.go("masks").widget("Model").options


def test_heads_shows_the_classifier_until_another_model_is_chosen_there(open_link):
    tab = open_link("heads").go("classifier", model="nli")
    assert tab.go("heads").address["model"] == "nli"
    tab.go("classifier").choose("Model", "stars")
    assert tab.go("heads").address["model"] == "stars"
    tab.choose("Model", "tiny").go("classifier").choose("Model", "nli")
    assert tab.go("heads").address["model"] == "tiny"
    linked = open_link("classifier", model="nli").go("heads", model="writer")
    assert linked.run().address["model"] == "writer"
