"""Training on the Your model page: the runs, and the models that they leave."""

import threading

import pytest

from tests.training.made_up import SMALL, as_csv, table
from viz_attn import InputError
from viz_attn.training.run import Training
from viz_attn.ui.training.job import SLOT, TrainingJob

TRAIN = "Train on the example"
FIRST, SECOND = "Trained on english-reviews.csv", "Run 2, trained on english-reviews.csv"


@pytest.fixture
def going(monkeypatch):
    """Training is of a small network, and waits after its first report until this is set."""
    event, small = threading.Event(), {k: v for k, v in SMALL.items() if k != "verbose"}

    class Held(Training):
        def __init__(self, texts, labels, **options):
            super().__init__(texts, labels, **options | small | {"epochs": 1})

        def run(self):
            for report in super().run():
                yield report
                event.wait()

    monkeypatch.setattr("viz_attn.ui.training.tab.Training", Held)
    yield event
    finish(event)


def finish(going):
    going.set()
    if SLOT.job:
        SLOT.job.join()
    going.clear()


def downloads(tab):
    return [each.key for each in tab.app.get("download_button") if each.label == "Download"]


@pytest.mark.slow
def test_no_run_takes_away_a_model_or_changes_the_visitors_choice(open_link, going, monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_MAX_TRAINED_MODELS", "3")
    tab = open_link("model", part="train").click(TRAIN)
    assert tab.data("post-address")["guard"]  # a reload would lose the run
    finish(going)
    assert "Finished after" in tab.run().words

    tab.click(TRAIN)
    assert downloads(tab) == ["download/trained"]
    assert tab.go("classifier").address["model"] == "trained"
    finish(going)
    assert tab.run().address["model"] == "trained"
    assert tab.widget("Model").options[-2:] == [FIRST, SECOND]

    tab.go("model").click(TRAIN).go("classifier").choose("Model", "chinese")
    finish(going)
    assert "To train another, delete one" in tab.go("model").click(TRAIN).words
    assert downloads(tab) == ["download/trained-3", "download/trained-2", "download/trained"]
    assert tab.go("classifier").address["model"] == "chinese"

    tab.go("model").app.button("delete/trained-3").click()
    assert downloads(tab.run()) == ["download/trained-2", "download/trained"]
    assert tab.click("Try it").address["model"] == "trained-2"
    assert tab.widget("Model").options[-2:] == [FIRST, SECOND]


def test_a_run_holds_the_server_and_stops_with_a_model(open_link, going):
    texts, labels = table()
    tab = open_link("model", part="train")
    tab.app.file_uploader[0].upload("*cues*.csv", as_csv([*texts, "x"], [*labels, "fod"]).encode())
    assert "“fod” has only one row" in tab.run().click("Train").words
    assert "Training on *cues*.csv" in tab.click("Drop rare classes and train").words

    other = open_link("model", part="train").click(TRAIN)
    assert "one model at a time" in other.words and "cues" not in other.words
    assert not other.data("post-address")["guard"]

    tab.click("Stop")
    finish(going)
    assert "Stopped after" in tab.run().words and "Skipped 1 row" in tab.words
    assert downloads(tab) == ["download/trained"]
    assert not any("cues" in name for name in other.go("classifier").widget("Model").options)


def test_a_failure_is_told_and_frees_the_server(open_link, monkeypatch):
    def diverge(self):
        raise InputError("Training diverged.")

    monkeypatch.setattr(Training, "run", diverge)
    tab = open_link("model", part="train", cell="lstm", seed=7)
    for _ in range(2):
        tab.click(TRAIN)
        SLOT.job.join()
        assert [error.value for error in tab.run().app.error] == [r"Training diverged\."]
    assert (tab.address["cell"], tab.address["seed"]) == ("lstm", "7")


def test_a_visitor_who_has_left_makes_way_and_keeps_a_model():
    def job(models):
        options = {"epochs": 10_000, "stop_early": False, "pretrained": False, "units": 4}
        return TrainingJob("a.csv", 1, Training(*table(), adversarial=0, **options), models)

    models = {}
    first, second = job(models), job({})
    SLOT.start(first)
    while first.is_alive() and not first.share:
        first.join(0.05)
    first.attended = lambda: False
    second.stop()
    SLOT.start(second)
    second.join()
    assert models["trained"].classifier.report.ending == "stopped"
