import json
import signal

import pytest

import viz_attn
from tests.training.made_up import as_csv, table
from viz_attn.commands.main import main
from viz_attn.training.trainer import Trainer

SMALL = [f"--set={s}" for s in ("pretrained=False", "units=8", "embedding_dim=16", "adversarial=0")]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text(as_csv(*table()))
    (tmp_path / "old.keras").write_text("an earlier model")
    return tmp_path


def test_json_goes_to_standard_output_and_the_bar_to_standard_error(capsys):
    main(["train", "rows.csv", "--out", "old.keras", "--json", "--epochs", "10", *SMALL])
    printed = capsys.readouterr()
    record = json.loads(printed.out)
    assert (record["accuracy"], record["baseline_accuracy"]) == pytest.approx((1, 1 / 3))
    assert record["training_rows"] + record["validation_rows"] == 90
    assert "Epoch 10.0 of 10 100%" in printed.err
    assert viz_attn.load_classifier(record["model"]).explain("the old soup").prediction == "food"


def test_ctrl_c_saves_the_best_so_far_beside_an_earlier_model(folder, monkeypatch):
    step = Trainer.step
    monkeypatch.setattr(Trainer, "step", lambda *a: signal.raise_signal(signal.SIGINT) or step(*a))
    with pytest.raises(SystemExit, match="130"):
        main(["train", "rows.csv", "--out", "old.keras", *SMALL])
    assert (folder / "old.keras").read_text() == "an earlier model"
    assert viz_attn.load_classifier("old.stopped.keras").class_names == ("animal", "food", "tool")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "model.h5"], "Try --out model.keras"),
        (["--out", "missing/model.keras"], "can't be written"),
        (["--out", "old.keras", "--label-column", ""], "no labels"),
        (["--out", "old.keras", "--set", "texts=1"], "no option 'texts'"),
    ],
)
def test_bad_input_is_refused_before_training(arguments, message, folder, capsys):
    with pytest.raises(SystemExit, match=message):
        main(["train", "rows.csv", *arguments])
    assert "Epoch" not in capsys.readouterr().err
    assert (folder / "old.keras").read_text() == "an earlier model"
