"""The examples in the README and the manual run as they are written, and their links lead on."""

import re
import shlex
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import viz_attn
from benchmarks.harness import ROOT
from viz_attn.commands.main import main
from viz_attn.loading import BUNDLED, CLEAR_FROM

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^viz-attn ((?:explain|evaluate|train) .*)", re.MULTILINE)


def examples(page):
    """Python as it stands, and each of our commands as a call."""
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            yield code
        else:
            yield from (f"main({shlex.split(line, True)})" for line in COMMAND.findall(code))


def cases():
    for page in PAGES:
        if page.name != "pytorch.md" and (code := list(examples(page))):  # see tests/pytorch
            marks = [pytest.mark.network] * any('("distilbert/' in part for part in code)
            yield pytest.param(code, id=page.name, marks=marks)


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """The files that the examples suppose the reader to have."""
    monkeypatch.chdir(tmp_path)
    zipfile.ZipFile(BUNDLED / "sample.zip").extractall()
    shutil.copy(BUNDLED / "english-reviews.csv", "reviews.csv")
    shutil.copy(ROOT / "tests/weights/k2_multi_head/weights.h5", "mha.h5")
    Path("reviews.txt").write_text("A fine film.\nNever again.\n")


@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize("code", list(cases()))
def test_the_examples_of_a_page_run_in_order(code):
    names = {"viz_attn": viz_attn, "np": np, "main": main}
    for part in code:
        exec(part, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_manual_states_the_confidence_below_which_there_is_no_clear_sentiment():
    page = (ROOT / "docs/classifier.md").read_text("utf-8")
    assert f"Below {CLEAR_FROM['english']:.0%} confidence, `english`" in page
    for other in ("english-raffel", "chinese"):
        assert f"the other bundled models do below {CLEAR_FROM[other]:.0%}" in page
