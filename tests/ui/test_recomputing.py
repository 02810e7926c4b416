"""Changing page, or a control that needs no new model run, runs no model."""

import pytest
from tensorflow.types.experimental import ConcreteFunction

from viz_attn.nn import runner

UNFOLDED = {  # page → a link that unfolds its costly parts, and then a cheap change
    "classifier": ({"more": '["bars","words","trust","compare"]'}, ("Colour by", "contribution")),
    "heads": ({"steps": "true", "guesses": "true"}, ("Set first token aside", True)),
    "masks": ({"jobs": "true", "bug": "true", "padding": "left"}, None),
    "positions": ({}, ("Show", ("similarity",))),
    "dataset": ({}, ("Colour by", "contribution")),
    "model": ({}, None),
}


@pytest.fixture
def runs(monkeypatch):
    """Grows by one for each call into TensorFlow."""
    traced = runner.tf.function(lambda: 0).get_concrete_function()
    assert isinstance(traced, ConcreteFunction)
    calls, call = [], type(traced).__call__
    monkeypatch.setattr(type(traced), "__call__", lambda *given: calls.append(1) or call(*given))
    return calls


def test_no_page_runs_a_model_twice(runs, open_link):
    tab = open_link("classifier", **UNFOLDED["classifier"][0])
    for page, (unfolded, _) in UNFOLDED.items():
        tab.go(page, **unfolded)
    assert len(runs) > 20
    for page, (_, change) in UNFOLDED.items():
        runs.clear()
        tab.go(page)
        if change:
            tab.choose(*change)
        assert not runs, page
