"""The Withdraw dialog, as a private link opens it."""

import pytest

from viz_attn.sharing.packing import pack
from viz_attn.sharing.store import Item, Store, id_of


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_STORE", str(tmp_path / "store"))
    return Store()


@pytest.fixture
def keys(store):
    """Of a view, and of its table."""
    table = store.put(Item("table", "mine.csv"))
    return store.put(pack("view", "Dataset", {"table": id_of(table)})), table


def test_a_view_goes_with_its_table(store, keys, open_link):
    tab = open_link("positions", withdraw=",".join(keys)).click("Withdraw")
    assert not any(store.has(id_of(key)) for key in keys) and "This stays" not in tab.words
    assert set(tab.data("stored_list")["drop"]) == set(keys) and "withdraw" not in tab.address


def test_a_table_that_another_view_uses_stays_and_the_dialog_says_so(store, keys, open_link):
    store.put(pack("view", "Another", {"table": id_of(keys[1])}))
    tab = open_link("positions", withdraw=",".join(keys))
    assert [box.value for box in tab.app.checkbox] == [True, False]
    assert "can still open it:\n- The table “mine.csv”" in tab.click("Withdraw").words
    assert [store.has(id_of(key)) for key in keys] == [False, True]


@pytest.mark.parametrize("begun_again", [False, True])
def test_no_key_is_dropped_while_the_folder_is_away(begun_again, store, keys, tmp_path, open_link):
    (tmp_path / "store").rename(tmp_path / "away")
    if begun_again:  # somebody has stored a thing on the bare mount point
        store.put(Item("table", "theirs.csv"))
    tab = open_link("positions", withdraw=keys[0])
    assert ("Nothing is stored" if begun_again else "out of reach") in tab.words
    assert not tab.data("stored_list")["drop"]
