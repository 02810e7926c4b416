"""Every snippet that the app shows runs as it stands, with nothing defined before it.

The one in a refusal needs its reader's `model` and `tokenizer`.
"""

import numpy as np
import pytest

import viz_attn
from benchmarks.harness import ROOT
from tests.ui.test_model_page import NAME, answer, drop
from tests.uploads import CASES, files


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run_(tab, folder=tmp_path):
        """The names that each snippet on the page leaves behind."""
        with monkeypatch.context() as patch:
            patch.chdir(folder)
            scopes = [{} for _ in tab.app.code]
            for snippet, scope in zip(tab.app.code, scopes, strict=True):
                exec(snippet.value, scope)
        return scopes

    return run_


def test_these_are_all_the_snippets_that_there_are():
    sources = [*(ROOT / "viz_attn").rglob("*.py"), *(ROOT / "pages").glob("*.py")]
    found = {path.name: n for path in sources if (n := path.read_text("utf-8").count("st.code("))}
    assert found == {"lessons.py": 2, "upload.py": 1, "found.py": 2, "uploads.py": 1}


def test_masks(open_link, run):
    tab = open_link(
        "masks", text="a dog", padding="left", pad=1, bug="true", code="true", edits="[[0,2,1]]"
    )
    bug, layer = run(tab)
    np.testing.assert_allclose(bug["wrong"], [[1 / 3] * 3])
    assert not np.any(bug["right"])
    seen = [[0, 0, 0, 0], [0, 1, 0, 1], [0, 1, 1, 0], [0, 1, 1, 1]]
    np.testing.assert_array_equal(layer["weights"][0, 0] > 0, seen)


def test_the_npz_recipe_writes_a_file_that_opens(open_link, run, tmp_path):
    run(open_link("heads"))
    assert viz_attn.load_maps(tmp_path / "attention.npz").key_tokens == ("die", "Katze")


def test_your_model(open_link, run):
    tab = answer(drop(open_link("model"), *files(NAME)), **CASES[NAME]["settings"])
    recorded, loaded = run(tab, files(NAME)[0].parent)
    assert "maxlen" in recorded
    assert isinstance(loaded["model"], viz_attn.Classifier)
