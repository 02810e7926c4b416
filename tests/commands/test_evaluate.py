import csv
import json

import pytest

from tests.classifiers import by_hand
from viz_attn.commands import model
from viz_attn.commands.main import main
from viz_attn.evaluation.predictions import as_csv

TABLE = "text;label\ngood good bad;up\nbad;down\n=good;down\n;up\n"
MAP = ["--map", "up=positive", "--map", "down=negative"]


@pytest.fixture(scope="module")
def classifier():
    return by_hand({"good": (2, 1), "bad": (-3, 1)})


@pytest.fixture
def table(tmp_path, monkeypatch, classifier):
    monkeypatch.setattr(model, "load_classifier", lambda name: classifier)
    (tmp_path / "t.csv").write_text(TABLE)
    return tmp_path / "t.csv"


def test_json(table, capsys):
    main(["evaluate", str(table), *MAP, "--json", "--words", "--check"])
    printed = json.loads(capsys.readouterr().out)
    assert printed["accuracy"] == pytest.approx(2 / 3)
    assert printed["confusion"] == [[1, 1], [0, 1]]
    assert printed["predictions"] == ["positive", "negative", "positive"]
    assert printed["skipped"] == {"had no text": 1}
    assert printed["words"]["positive"][0]["texts"] == 2
    assert printed["trust"]["verdicts"] == {"too short": 3}


def test_the_report_and_the_file(table, capsys):
    out = table.with_name("out.csv")
    main(["evaluate", str(table), *MAP, "--out", str(out)])
    printed = capsys.readouterr()
    assert printed.out.startswith("Accuracy 66.7% on 3 texts")
    assert "negative 2 1.000 0.500 0.667" in " ".join(printed.out.split())
    assert "1 row had no text" in printed.err
    *_, last, _ = csv.reader(out.read_text("utf-8-sig").splitlines())
    assert last == ["'=good", "down", "positive", "no", "good", "0.119203", "0.880797"]


def test_the_file_is_the_users_own_table_with_every_row_and_column(table):
    own = [
        ["Survey", "", "", "", ""],
        ["id", "text", "label", "prediction", ""],
        ["007", "good", "up", "mine", "a side note"],
        ["", "", "", "", ""],
        ["8", "bad", "", "-1,5", ""],
        ["9", "", "up", "", ""],
    ]
    table.write_text("\n".join(map(";".join, own)))
    main(["evaluate", str(table), *MAP[:2], "--out", str(out := table.with_name("out.csv"))])
    saved = list(csv.reader(out.read_text("utf-8-sig").splitlines()))
    assert [row[:5] for row in saved] == own
    assert [row[5:7] for row in saved] == [
        ["", ""],
        ["prediction 2", "right 2"],
        ["positive", "yes"],
        ["", ""],
        ["negative", ""],
        ["", ""],
    ]


def test_one_column_for_each_label(table, capsys):
    table.write_text("text,positive,negative\ngood,1,0\nbad,1,0\nbad,0,1\nbad,0,0")
    main(["evaluate", str(table), "--label-column", "positive", "--label-column", "negative"])
    assert capsys.readouterr().out.startswith("Accuracy 66.7% on 3 texts")


def test_without_labels_there_are_predictions(table, capsys):
    main(["evaluate", str(table), "--label-column", ""])
    assert "negative 1 positive 2" in " ".join(capsys.readouterr().out.split())


def test_refusals(table):
    with pytest.raises(SystemExit, match=r"“down” and “up”, but .* --map"):
        main(["evaluate", str(table)])
    with pytest.raises(SystemExit, match="not the table"):
        main(["evaluate", str(table), *MAP, "--out", str(table)])
    assert table.read_text() == TABLE


def test_no_cell_becomes_a_formula():
    formulas, others = ["=1+1", " =A1", "+cmd", "-2+3", "@SUM(A1)", "\t=1"], ["-1", "a=b", "好"]
    [row] = csv.reader([as_csv([formulas + others]).decode("utf-8-sig")])
    assert row == [f"'{cell}" for cell in formulas] + others
