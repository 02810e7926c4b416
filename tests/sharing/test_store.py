import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from viz_attn import InputError
from viz_attn.sharing.store import Gone, Item, Store, id_of

ITEM = Item("vectors", "名字\n.npy", b"two\nlines\xff")
BIG = Item("vectors", "big", bytes(300_000))


def files(store):
    return [path for path in Path(store.root).rglob("*") if path.is_file()]


def test_the_id_opens_an_item_and_only_the_key_withdraws_it(store):
    key = store.put(ITEM)
    id = id_of(key)
    assert id != id_of(store.put(ITEM))  # so knowing the content doesn't give the link
    assert Store().get(id) == ITEM
    assert not any(key.encode() in bytes(file) + file.read_bytes() for file in files(store))
    store.withdraw(id)
    assert store.describe(id) == Item(ITEM.kind, ITEM.title)
    store.withdraw(key)
    with pytest.raises(Gone):
        store.get(id)
    assert len(files(store)) == 1


def test_any_damage_is_noticed(store):
    id = id_of(store.put(ITEM))
    [file] = files(store)
    whole = file.read_bytes()
    for at in range(len(whole)):
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]:
            file.write_bytes(damaged)
            with pytest.raises(InputError, match=r"damaged|another release"):
                store.get(id)
    file.write_bytes(whole.replace(b"viz-attn 1", b"viz-attn 2"))
    with pytest.raises(InputError, match="another release"):
        store.get(id)


@pytest.mark.parametrize("id", ["", "../beside", "*", "a" * 25, "a" * 26 + "\n", "A" * 26])
def test_an_id_never_names_another_file(store, id):
    store.put(ITEM)
    Path(store.root, "beside").write_bytes(files(store)[0].read_bytes())
    with pytest.raises(InputError, match="id is damaged"):
        store.get(id)


def test_a_full_store_refuses_new_items_and_keeps_the_old(store, monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_MAX_STORE_MB", "1")
    keys = [store.put(BIG) for _ in range(3)]
    with pytest.raises(InputError, match="full"):
        store.put(BIG)
    assert len(files(store)) == 3
    assert all(store.get(id_of(key)) == BIG for key in keys)
    store.withdraw(keys[0])
    assert store.get(id_of(store.put(BIG))) == BIG


def test_servers_that_write_at_once_stay_within_the_quota(store, monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_MAX_STORE_MB", "1")
    store.put(BIG)
    used = Store.used

    def slowly(self):  # so that all have counted before any has written
        total = used(self)
        time.sleep(0.1)
        return total

    def put(_):
        with suppress(InputError):
            return Store().put(BIG)

    monkeypatch.setattr(Store, "used", slowly)
    with ThreadPoolExecutor(8) as pool:
        keys = list(filter(None, pool.map(put, range(8))))
    assert len(files(store)) == 1 + len(keys) <= 3


def test_a_failed_write_leaves_nothing_and_hides_the_servers_paths(store, monkeypatch):
    def disk_fills(path, content):
        Path(path).write_bytes(content[:10])
        assert not list(Path(store.root, "items").iterdir())
        if content:
            raise OSError(f"No space left for {path}")

    monkeypatch.setattr(store.files, "pipe_file", disk_fills)
    with pytest.raises(InputError, match="can't be used") as raised:
        store.put(ITEM)
    assert isinstance(raised.value.__cause__, OSError) and store.root not in str(raised.value)
    assert not files(store)


def test_the_room_that_a_crashed_server_claimed_comes_back(store, monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_MAX_STORE_MB", "1")
    store.put(ITEM)
    claim = Path(store.root, "claims", f"{'a' * 26}.900000.{int(time.time())}")
    claim.touch()
    with pytest.raises(InputError, match="full"):
        store.put(ITEM)
    claim.rename(claim.with_suffix(f".{int(time.time()) - 4_000}"))
    store.put(ITEM)
    assert len(files(store)) == 2


@pytest.mark.parametrize(("setting", "words"), [("OFF", "switched off"), ("nope://a", "its log")])
def test_a_store_that_is_off_or_wrongly_set_says_so(setting, words, monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_STORE", setting)
    with pytest.raises(InputError, match=words):
        Store()
