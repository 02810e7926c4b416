"""The Dataset page's state and links."""

import json
import re
import threading
from dataclasses import replace

import numpy as np
import pytest

import viz_attn
from tests.classifiers import VARIETIES, at_random
from viz_attn.evaluation.scoring import Scoring
from viz_attn.loading import BUNDLED
from viz_attn.text.learned import LearnedTexts
from viz_attn.ui.classifiers import Own
from viz_attn.ui.dataset.view import DatasetView

GOOD, BAD = "A wonderful film, number {}", "An awful film, number {}"


def table(good="positive", bad="negative", count=8):
    rows = [f"{GOOD.format(i)};{good}\n{BAD.format(i)};{bad}" for i in range(count)]
    return "\n".join(["text;label", *rows])


def drop(tab, content, name="mine.csv"):
    tab.app.file_uploader[0].upload(name, content.encode() if isinstance(content, str) else content)
    return tab.run()


def rows_shown(tab, name="cell"):
    return [int(n) for n in re.findall(r"Row (\d+)", tab.data(f"{name}_texts")["html"])]


@pytest.fixture(scope="module")
def example():
    return viz_attn.read_table(BUNDLED / "english-reviews.csv")


def test_cells_pages_and_words_follow_clicks_and_come_back_by_link(open_link, example):
    classifier = viz_attn.load_classifier()
    rows = viz_attn.evaluate(classifier, example.texts, example.labels).find(1, 1)
    word = viz_attn.relied_words(classifier, example.texts)["positive"][1]
    tab = open_link("dataset").tell(
        ("pick matrix", [1, 1]), ("pick words", ["positive", word.word])
    )
    tab.click("Next")
    for each in tab, open_link("dataset", **tab.address):
        assert rows_shown(each) == [example.rows[row] for row in rows[5:10]]
        assert rows_shown(each, "word") == [example.rows[row] for row in word.rows[:5]]
    assert tab.tell(("pick matrix", [0, 0])).address["cell_page"] == "0"


def test_a_button_leads_back_to_all_mistakes(open_link):
    tab = open_link("dataset", cell="[1,1]", more="[]").click("All mistakes")
    assert "Mistakes, the most confident first" in tab.words and tab.address["cell"] == "[]"
    assert "All mistakes" not in [button.label for button in tab.app.button]


def test_a_new_table_starts_with_nothing_chosen(open_link):
    tab = open_link("dataset", cell="[1,1]", cell_page=1)
    drop(tab, table("negative", "positive"))
    assert "Mistakes, the most confident first" in tab.words
    assert (tab.address["cell"], tab.address["cell_page"]) == ("[]", "0")


def test_a_link_to_no_cell_says_so(open_link):
    assert "can't be restored (cell=[0,2])" in open_link("dataset", cell="[0,2]").words


def test_a_matching_outlasts_the_cache_and_other_pages_but_not_its_table(open_link):
    tab = drop(open_link("dataset", more="[]"), table("A", "B"))
    tab.choose("“A” is", "negative").choose("“B” is", "positive")
    assert "0.0% right" in tab.words
    tab.click("Swap them").app.session_state["remembered"].clear()
    assert "100.0% right" in tab.go("positions").go("dataset").words
    assert json.loads(tab.address["classes"]) == {"A": "positive", "B": "negative"}
    assert "of 80 texts" in open_link("dataset").words  # another visitor

    assert "paper.pdf is not a table" in drop(tab, "%PDF-1.7", "paper.pdf").words
    assert "100.0% right" in tab.words
    assert "16 predictions" in drop(tab, table("B", "A")).words
    assert "of 80 texts" in tab.click("Remove").words
    assert "table" not in tab.address


def test_an_encoding_is_asked_for_only_where_it_can_help(open_link):
    tab = drop(open_link("dataset", more="[]"), "%PDF-1.7", "encoding.pdf")
    assert not tab.app.text_input
    drop(tab, "text\nIt’s a fine\n".encode() + b"caf\xe9")
    assert "Line 3 of mine.csv" in tab.words
    assert "2 predictions" in tab.choose("Encoding", "cp1252").words


def test_several_label_columns_and_rows_with_no_label(open_link):
    rows = ["text,positive,negative", *["So wonderful,1,0", "So awful,0,1"] * 2, "A fine film,,"]
    tab = drop(open_link("dataset", more='["predictions"]'), "\n".join(rows))
    assert "Choose the label column, or several" in tab.words
    tab.app.multiselect[0].set_value(["positive", "negative"])
    assert "of 4 texts" in tab.run().words
    assert tab.app.dataframe[-1].value["right"].tolist() == ["yes"] * 4 + [""]
    assert tab.app.dataframe[-1].value["prediction"].iloc[-1] == "positive"


def test_a_trained_model_of_several_labels(open_link):
    texts = ["a b", "c d", "e f", "g h"]
    model = replace(at_random(**VARIETIES["labels"]), learned=LearnedTexts.of(texts[:1]))
    marks = model.predict(texts) > 0.5
    marks[0], marks[3, 0] = True, not marks[3, 0]
    rows = [
        {"text": text, "labels": np.compress(row, model.class_names).tolist()}
        for text, row in zip(texts, marks, strict=True)
    ]
    tab = open_link("dataset", more='["trust"]')
    tab.app.session_state["visitor"].update(own={"yours": Own("Mine", model)}, classifier="yours")
    drop(tab, json.dumps(rows))
    assert "66.7% right" in tab.words and "of 3 unseen texts" in tab.words
    assert rows_shown(tab) == [4]
    cards = tab.data("verdict_texts")["html"]
    for row, given in enumerate(model.predict(texts) > 0.5, 1):
        [answer] = re.findall(rf"Row {row} [^<]* predicted ([^<]*)", cards)
        assert {*re.findall(r"(?<!not )class \d", answer)} == {
            *np.compress(given, model.class_names)
        }
    assert rows_shown(tab.tell(("pick matrix", [0, 1 if marks[3, 0] else 2]))) == [4]
    assert re.findall(r"Row (\d)[^<]*learned from", tab.data("verdict_texts")["html"]) == ["1"]


def test_long_work_can_be_read_stopped_and_taken_up_again(open_link, monkeypatch):
    tab, gate, work = open_link("dataset", more="[]"), threading.Event(), Scoring.work
    monkeypatch.setattr(Scoring, "characters", 10_000)
    monkeypatch.setattr(Scoring, "OVERHEAD", 1_000)  # so that a round is ten texts

    def held_up(self, *given):
        assert not self.done or gate.wait(300)
        work(self, *given)

    def ended():
        gate.set()
        tab.app.session_state["visitor"].views[DatasetView, ""].running[1].join()
        return tab.run()

    monkeypatch.setattr(Scoring, "work", held_up)
    assert "of 10 texts" in drop(tab, table(count=50)).words
    tab.click("Stop").app.session_state["remembered"].clear()
    assert "of 20 texts" in ended().words
    assert "of 20 texts" in tab.tell(("pick matrix", [1, 1])).words
    assert "Scored 20 of 100 texts. Stopped" in tab.app.get("progress")[0].proto.text
    gate.clear()
    tab.click("Go on")
    assert "of 100 texts" in ended().words
    assert not tab.app.get("progress")
