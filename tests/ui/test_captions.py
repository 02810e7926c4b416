"""An exported heatmap has the numbers and the sentences of the one on screen."""

import numpy as np
import pytest

from tests.ui.sheets import shown
from viz_attn.ui import export

LONG = {"text": "the cat sat on a mat " * 5, "steps": "true", "step": "softmax", "pin": "[25,20]"}
LEAKING = {"mask": "none", "padding": "left", "padding_as": '["q_mask"]'}
CASES = [  # a link, a figure, its last heatmap on screen, and a part of its caption
    ("masks", LEAKING, "A mask, before and after", "after", "q_mask zeroes the padding's output"),
    (
        "masks",
        {"jobs": "true", "padding": "left"},
        "Three masks, three jobs",
        "q_mask",
        "No key is hidden.",
    ),
    (
        "masks",
        {"bug": "true", "padding": "left"},
        "The classic bug",
        "right",
        "2 queries see nothing",
    ),
    ("heads", LONG | {"mean": "true"}, "Step by step: Softmax", "step_cells", "mean of 4 heads"),
]


@pytest.mark.parametrize(("page", "query", "name", "key", "part"), CASES)
def test_a_figure_repeats_the_screen(open_link, monkeypatch, page, query, name, key, part):
    offered = {}
    monkeypatch.setattr(export, "offer", lambda name, make, ask=None: offered.update({name: make}))
    tab = open_link(page, **query)
    figure, values = offered[name](), shown(tab, key).ravel()
    assert part in figure.caption
    for sentence in figure.caption.split(" · ")[-1].split(". "):
        assert sentence in tab.words.replace("\u2060", "")
    exported = [value or 0 for value in figure.numbers()["value"][-len(values) :]]
    np.testing.assert_allclose(exported, values, atol=1e-6)
