import json

import pytest

import viz_attn
from viz_attn.commands.main import main
from viz_attn.commands.model import setting

TEXT = "The plot is thin, but the acting is wonderful."


def test_explain_prints_the_prediction_and_a_row_for_each_word(capsys):
    main(["explain", TEXT])
    headline, _, _, *rows = capsys.readouterr().out.splitlines()
    assert headline.startswith("positive ")
    assert [row.split()[-1] for row in rows[:11]] == TEXT.replace(",", " ,").replace(
        ".", " ."
    ).split()


@pytest.mark.parametrize("order", [[TEXT, "--model", "english"], ["--model", "english", TEXT]])
def test_json_holds_the_numbers_of_the_python_api(order, capsys):
    main(["explain", "--json", *order])
    printed, expected = (
        json.loads(capsys.readouterr().out),
        viz_attn.load_classifier().explain(TEXT),
    )
    assert printed["tokens"] == list(expected.tokens)
    for field in ["probabilities", "attention", "contributions"]:
        assert printed[field] == pytest.approx(getattr(expected, field))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([" "], "no text"), (["a", "--model", "nonesuch"], "nonesuch")],
)
def test_bad_input_ends_with_one_message(arguments, message):
    with pytest.raises(SystemExit, match=message):
        main(["explain", *arguments])


def test_check_adds_the_verdict(capsys):
    main(["explain", TEXT, "--check"])
    assert viz_attn.load_classifier().check(TEXT).sentence in capsys.readouterr().out


def test_settings_are_json_or_plain_text():
    written = ["maxlen=80", "padding=pre", "lower=False", "oov_id=null", "filters=!="]
    assert [setting(each)[1] for each in written] == [80, "pre", False, None, "!="]
