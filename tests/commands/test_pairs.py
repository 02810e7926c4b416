"""Pairs through a table and the commands, with a classifier from Hugging Face."""

import csv
import json

import numpy as np
import pytest

from tests.hub.variants import CHECKPOINTS, CLASSIFIED, CLASSIFIERS, changed
from viz_attn import InputError, read_table
from viz_attn.commands.main import main
from viz_attn.evaluation.predictions import sheet_of
from viz_attn.sharing import packing

RECORDED = np.load(CHECKPOINTS.with_name("answers.npz"))
PAIR, EXPECTED = CLASSIFIED[2], RECORDED["bert/probabilities"][2]
BEST = ("yes", "maybe", "no")[EXPECTED.argmax()]


@pytest.fixture
def model(tmp_path):
    return ["--model", str(changed(tmp_path, *CLASSIFIERS["bert"]))]


@pytest.fixture
def table(tmp_path):
    rows = [("premise", "hypothesis", "label"), *[(*PAIR, BEST)] * 3, ("The cat sat", "", BEST)]
    (path := tmp_path / "pairs.csv").write_text("\n".join(map(",".join, rows)))
    return path


def test_a_second_column_makes_pairs_that_survive_sharing(table):
    found = read_table(table, second_column="hypothesis")
    assert (found.texts, found.skipped) == ([PAIR] * 3, {"had no text": [5]})
    assert found.summary == "3 pairs in “premise” and “hypothesis”, labels in “label”"
    again = packing.unpack(packing.pack("table", "pairs", found))
    assert again.texts == found.texts
    assert sheet_of(again).rows[:2] == [["premise", "hypothesis", "label"], [*PAIR, BEST]]
    with pytest.raises(InputError, match="column of their own"):
        read_table(table, "premise", second_column=1)


def test_evaluate_reads_pairs(table, model, capsys):
    out = table.with_name("out.csv")
    main(["evaluate", str(table), "--second-column", "hypothesis", "--out", str(out), *model])
    assert "Accuracy 100.0%" in capsys.readouterr().out
    first = next(csv.DictReader(out.read_text("utf-8-sig").splitlines()))
    assert float(first["p(maybe)"]) == pytest.approx(EXPECTED[1], abs=1e-5)


def test_explain_reads_a_pair_and_gives_the_heads(table, model, capsys):
    main(["explain", PAIR[0], "--second", PAIR[1], "--heads", "--json", *model])
    record = json.loads(capsys.readouterr().out)
    np.testing.assert_allclose(record["probabilities"], EXPECTED, atol=1e-5)
    assert np.shape(record["head_effects"]) == (3, 2)
    main(["explain", "--file", str(table), "--second-column", "2", *model])
    assert capsys.readouterr().out.startswith(f"2\t{BEST}\t{EXPECTED.max():.4f}")
