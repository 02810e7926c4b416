import gzip
import io
import json
import re
import sys

import pytest

from tests.english import english
from viz_attn.commands.main import main
from viz_attn.files.texts import piped_lines

TEXTS = ["A wonderful café, truly.", "Dull, slow and far too long."]
LINES = "\n".join(TEXTS) + "\n"
STEERING = "good \x1b[2J\x1b]0;title\x07 \x9b31m film\u202e \x08"


class Trickle(io.RawIOBase):
    """A pipe that gives one part at each read."""

    def __init__(self, *parts):
        self.parts = list(parts)

    def readable(self):
        return True

    def readinto(self, buffer):
        part = self.parts.pop(0) if self.parts else b""
        buffer[: len(part)] = part
        return len(part)


@pytest.fixture
def explain(monkeypatch, capsys):
    for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("viz_attn.commands.model.load_classifier", lambda name: english())
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("COLORTERM", "truecolor")

    def run(*arguments, piped=b"", terminal=False):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(piped))))
        monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
        main(["explain", *map(str, arguments)])
        return capsys.readouterr().out

    return run


def records(printed):
    return [json.loads(line) for line in printed.splitlines()]


def test_colour_is_only_for_a_terminal_that_wants_it(explain, monkeypatch):
    assert re.search(r"48;2;91;88;240mwonderful\x1b", explain(TEXTS[0], terminal=True))
    assert "\x1b" not in explain(TEXTS[0])
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in explain(TEXTS[0], terminal=True)


@pytest.mark.parametrize("terminal", [True, False])
@pytest.mark.parametrize("arguments", [[STEERING, "--check"], [], ["--json"]])
def test_control_characters_never_reach_the_terminal(explain, arguments, terminal):
    printed = explain(*arguments, piped=STEERING.encode(), terminal=terminal)
    assert "film" in printed
    ours = r"\x1b\[[\d;]+m|[\n\t]"
    assert re.sub(ours, "", printed).isprintable()


def test_each_line_gets_the_numbers_of_the_python_api_and_a_bad_one_stops_nothing(explain):
    piped = f"{TEXTS[0]}\n\n\u200b\n{'a' * 100_001}\n{TEXTS[1]}".encode()
    first, empty, long, last = records(explain("--json", piped=piped))
    assert [record["row"] for record in (first, empty, long, last)] == [1, 3, 4, 5]
    assert "knows nothing" in empty["error"]
    assert "100,001 characters" in long["error"]
    for record, text in zip((first, last), TEXTS, strict=True):
        expected = english().explain(text)
        assert record["attention"] == pytest.approx(expected.attention, abs=1e-5)


def test_plain_output_has_a_row_of_columns_for_each_text(explain):
    first, second = (line.split("\t") for line in explain(piped=LINES.encode()).splitlines())
    assert (first[:2], first[4], second[:2]) == (["1", "positive"], TEXTS[0], ["2", "negative"])
    assert first[3].startswith("wonderful")


JSON_LINES = "".join(json.dumps({"id": i, "text": t}) + "\n" for i, t in enumerate(TEXTS)).encode()
FILES = {
    "a.txt": LINES.replace("\n", "\r\n").encode("utf-8-sig"),
    "b.txt": LINES.encode("utf-16"),
    "c.txt": LINES.replace("\n", "\r").encode(),
    "d.jsonl": JSON_LINES,
    "wide.jsonl": JSON_LINES.decode().encode("utf-16"),
    "e.gz": gzip.compress(JSON_LINES),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_and_a_pipe_give_the_same_texts(explain, name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name])
    for printed in (
        explain("--json", "--file", tmp_path / name),
        explain("--json", piped=FILES[name]),
    ):
        assert [record["text"] for record in records(printed)] == TEXTS


def test_a_csv_is_known_by_its_name_or_its_column(explain, tmp_path):
    data = f'stars,review\n5,"{TEXTS[0]}"\n1,"{TEXTS[1]}"\n'.encode("cp1252")
    (tmp_path / "a.CSV").write_bytes(data)
    by_name = explain("--json", "--file", tmp_path / "a.CSV")
    assert [(r["row"], r["text"]) for r in records(by_name)] == [(2, TEXTS[0]), (3, TEXTS[1])]
    assert explain("--json", "--text-column", "review", piped=data) == by_name


def test_lines_are_given_as_they_arrive_however_they_are_cut():
    pipe = Trickle(b"one\r", b"\ncaf\xc3", b"\xa9\nthr", b"ee")
    batches = piped_lines(io.BufferedReader(pipe), None)
    assert (next(batches), len(pipe.parts)) == ([(1, "one")], 3)
    assert [row for batch in batches for row in batch] == [(2, "café"), (3, "three")]


@pytest.mark.parametrize(
    ("arguments", "piped", "message"),
    [
        ([], b"\n\n", "Give a text"),
        ([], b"fine\ncaf\xe9\n", "Line 2 is not utf-8"),
        ([], b"// exported\n" + JSON_LINES, "line 1 of stdin"),
        ([], b"%PDF-1.7", "not text"),
        (["--encoding", "nonesuch"], b"a", "no encoding"),
        (["--file", "nowhere\x1b.txt"], b"", r"nowhere\\x1b.txt can't be read"),
        (["a", "--file", "b"], b"", "not both"),
        (["--out", "a.svg"], b"a", "one text"),
    ],
)
def test_bad_input_ends_with_one_message(explain, arguments, piped, message):
    with pytest.raises(SystemExit, match=message):
        explain(*arguments, piped=piped)


def test_out_saves_the_figure(explain, tmp_path):
    explain(TEXTS[0], "--measure", "leave_one_out", "--out", tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_bytes())["title"] == "Leave-one-out"
