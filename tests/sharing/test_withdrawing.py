from pathlib import Path

import pytest

from viz_attn import InputError
from viz_attn.sharing.packing import pack
from viz_attn.sharing.store import Item, id_of
from viz_attn.sharing.withdrawing import parts_of


@pytest.fixture
def table(store):
    return store.put(Item("table", "mine.csv"))


def view(store, table, title="A"):
    return store.put(pack("view", title, {"table": id_of(table), "text": "a" * 26}))


def found(*keys):
    return [(part.name, part.key, part.needed) for part in parts_of(*keys)]


def test_a_view_brings_what_it_uses_and_nothing_else_of_the_browsers(store, table):
    key, unrelated = view(store, table), store.put(Item("table", "other.csv"))
    assert found([key], [unrelated, table]) == [
        ("The view “A”", key, False),
        ("The table “mine.csv”", table, False),
    ]


def test_what_another_view_uses_is_needed_until_that_goes_too(store, table):
    first, second = view(store, table), view(store, table, "B")
    assert found([first, table])[1] == ("The table “mine.csv”", table, True)
    assert found([first, second], [table])[2] == ("The table “mine.csv”", table, False)
    store.withdraw(first)
    assert found([second], [table])[1] == ("The table “mine.csv”", table, False)


def test_a_view_of_somebody_elses_table_gives_no_power_over_it(store, table):
    assert found([view(store, table)], [id_of(table)])[1] == ("The table “mine.csv”", None, False)


def test_a_damaged_view_can_be_withdrawn_and_hinders_no_other(store, table):
    whole, damaged = view(store, table), view(store, table)
    file = Path(store.path(id_of(damaged)))
    file.write_bytes(file.read_bytes()[:-1])
    assert found([whole], [table])[1] == ("The table “mine.csv”", table, False)
    file.write_bytes(b"")
    assert found([damaged]) == [("An item that this server can't read", damaged, False)]


def test_a_missing_store_is_not_an_empty_answer(store, table):
    Path(store.root).rename(Path(store.root).with_name("away"))
    with pytest.raises(InputError, match="out of reach"):
        parts_of([table])
