import numpy as np
import pytest

from viz_attn import AttentionMaps, Table, load_classifier
from viz_attn.charts.explorer import Explorer
from viz_attn.ui.footprint import footprint
from viz_attn.ui.memory import EVERYONE, Kept, remembered, using

MB = 10**6


@pytest.fixture(autouse=True)
def budget(monkeypatch):
    EVERYONE.clear()
    monkeypatch.setenv("VIZ_ATTN_MAX_RESULTS_MB", "10")


def computes(visitor, megabytes, slot="maps", inputs="text", most=1):
    """Whether this visitor's request had to be computed."""
    calls = []
    with using(visitor):
        remembered(slot, inputs, lambda: calls.append(1) or np.empty(megabytes * MB, "u1"), most)
    return bool(calls)


def test_a_slot_keeps_its_latest_results_for_their_owner_alone():
    one, other = Kept(), Kept()
    asked = [computes(one, 1, inputs=text, most=2) for text in "abacab"]
    assert asked == [True, True, False, True, False, True]
    assert computes(other, 1, inputs="b", most=2)


def test_past_the_budget_whoever_was_idle_longest_gives_way():
    a, b, c, d = visitors = [Kept() for _ in range(4)]
    for visitor in (a, b, c, a, d):
        computes(visitor, 3)
    assert [bool(visitor.slots) for visitor in visitors] == [True, False, True, True]
    assert computes(b, 3) and not c.slots


def test_a_result_larger_than_the_budget_stays_until_somebody_else_asks():
    small, large = Kept(), Kept()
    assert computes(small, 1) and computes(large, 30) and not computes(large, 30)
    assert computes(small, 1) and not large.slots


def test_an_array_counts_once_and_for_as_long_as_anything_refers_to_it():
    with using(visitor := Kept()):
        whole = remembered("maps", 1, lambda: np.empty(4 * MB, "u1"))
        remembered("head", 1, lambda: whole[:10])
        assert visitor.size == pytest.approx(4 * MB, rel=0.01)
        remembered("maps", 2, lambda: np.empty(2 * MB, "u1"))
        assert visitor.size == pytest.approx(6 * MB, rel=0.01)
        remembered("head", 2, lambda: None)
        assert visitor.size == pytest.approx(2 * MB, rel=0.01)


def test_the_footprints_of_real_things_are_about_right():
    maps = AttentionMaps.from_arrays(np.full((4, 4, 500, 500), 1 / 500, "f4"))
    assert footprint(Explorer(maps, "")).total() == pytest.approx(16 * MB, rel=0.1)
    texts = [f"{number:0951}" for number in range(5_000)]  # with its header, 1,000 bytes each
    table = object.__new__(Table)
    vars(table).update(texts=texts)
    assert footprint(table).total() == pytest.approx(5 * MB, rel=0.1)


def test_a_model_weighs_at_least_its_parameters():
    classifier = load_classifier("english-raffel")
    parameters = sum(array.nbytes for array in classifier.model.network.get_weights())
    assert parameters < footprint({"own": classifier}).total() < 3 * parameters
