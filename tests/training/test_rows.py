import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import viz_attn
from tests.training.made_up import table
from viz_attn.training.rows import held_out, usable_rows

TEXTS, LABELS = table(60)


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (TEXTS, ["food"] * 60, "Every row has the label “food”"),
        (TEXTS, [*LABELS[1:], "fod"], "class “fod” has only one row"),
        ([*TEXTS, "Same", "same "], [*LABELS, "x", "x"], "class “x” has only one row"),
        (TEXTS[:19], LABELS[:19], "too few rows to train on: 19"),
        ([], [], "too few rows"),
        (LABELS, TEXTS, "look like free text"),
        (TEXTS, None, "no labels"),
        (TEXTS, LABELS[1:], "60 texts but 59 labels"),
        ("one text", "a label!", "list of texts"),
        ([*TEXTS[1:], 7], LABELS, "Row 60: A text must be a string"),
        ([*TEXTS[1:], "\ud800"], LABELS, "Row 60: .* not valid Unicode"),
        (TEXTS, np.eye(3)[[0, 1, 2] * 20], "one-hot"),
        (TEXTS, [[0, 1], [1, 0]] * 30, "one-hot"),
    ],
)
def test_a_table_that_cannot_teach_is_refused_with_its_cause(texts, labels, message):
    with pytest.raises(viz_attn.InputError, match=message):
        viz_attn.train(texts, labels)


@pytest.mark.parametrize("name", ["TABLE_ROWS", "CLASSES"])
def test_limits_hold(name, monkeypatch):
    monkeypatch.setenv(f"VIZ_ATTN_MAX_{name}", "2")
    with pytest.raises(viz_attn.InputError, match="the limit is 2"):
        viz_attn.train(TEXTS, LABELS)


def test_every_row_that_is_left_out_is_counted():
    texts, labels = [*TEXTS, " ", None, "a", "b"], [*LABELS, "food", "food", float("nan"), "fod"]
    rows = usable_rows(texts, labels, drop_rare=True)
    assert rows.texts == TEXTS
    assert rows.notes == [
        "Skipped 3 rows with no text or no label.",
        "Skipped 1 row of a class with only one text: “fod”.",
    ]


def test_numbers_name_their_classes_in_order():
    rows = usable_rows(TEXTS, np.array([10.0, 2.0, 1.0] * 20), drop_rare=False)
    assert rows.class_names == ("1", "2", "10")
    assert rows.targets.argmax(1)[:3].tolist() == [2, 1, 0]


@given(st.lists(st.integers(2, 60), min_size=1, max_size=6), st.sampled_from([None, 0.01, 0.99]))
def test_each_class_is_on_both_sides_and_no_text_is(sizes, share):
    once = [(f"text {c} {i}", f"c{c}") for c, size in enumerate([20, *sizes]) for i in range(size)]
    texts, labels = np.array(once + [(f" {text.upper()}", c) for text, c in once[::3]]).T
    rows = usable_rows(texts, labels, drop_rare=False)
    held = held_out(rows, share, np.random.default_rng(0))
    assert set(labels[held]) == set(labels[~held]) == set(labels)
    first, second = ({text.strip().lower() for text in texts[side]} for side in (held, ~held))
    assert not first & second
