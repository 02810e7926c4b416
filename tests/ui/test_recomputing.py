"""Changing page, or a control that needs no new model run, runs no model."""

import pytest
from streamlit.testing.v1 import AppTest
from tensorflow.types.experimental import ConcreteFunction

from benchmarks.harness import ROOT
from viz_attn.nn import runner

UNFOLDED = {  # page → session keys that unfold its costly parts, and then cheap changes
    "classifier": ({}, {}),
    "heads": ({"heads/steps": True, "heads/guesses": True}, {"heads/aside": True}),
    "masks": ({"masks/jobs": True, "masks/bug": True}, {"masks/how": True}),
    "positions": ({}, {"positions/views": ["similarity"]}),
    "dataset": ({}, {"dataset/colour": "attention"}),
    "model": ({}, {}),
}


@pytest.fixture
def runs(monkeypatch):
    """Grows by one for each call into TensorFlow."""
    traced = runner.tf.function(lambda: 0).get_concrete_function()
    assert isinstance(traced, ConcreteFunction)
    calls, call = [], type(traced).__call__
    monkeypatch.setattr(type(traced), "__call__", lambda *given: calls.append(1) or call(*given))
    return calls


def test_no_page_runs_a_model_twice(runs, tmp_path):
    (tmp_path / "main.py").write_text("import app\napp.main()")
    app = AppTest.from_file(tmp_path / "main.py", default_timeout=120).run()

    def visit(page, changes):
        app.switch_page(str(ROOT / "pages" / f"{page}.py")).run()
        for key, value in changes.items():
            assert key in app.session_state
            app.session_state[key] = value
        assert not app.run().exception

    for page, (unfolded, _) in UNFOLDED.items():
        visit(page, unfolded)
    assert len(runs) > 20
    for page, (_, changes) in UNFOLDED.items():
        runs.clear()
        visit(page, changes)
        assert not runs, page
