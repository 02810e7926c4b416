import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from viz_attn import InputError
from viz_attn.sharing.store import Gone, Item, Store, id_of, owner_of

ITEM = Item("vectors", "名字\n.npy", b"two\nlines\xff")
BIG = Item("vectors", "big", bytes(300_000))


def files(store):
    return [path for path in Path(store.root).glob("*/*") if path.is_file()]


def test_the_id_opens_an_item_and_only_the_key_withdraws_it(store):
    key = store.put(ITEM)
    id = id_of(key)
    assert id != id_of(store.put(ITEM))  # so knowing the content doesn't give the link
    assert Store().get(id) == ITEM
    assert not any(key.encode() in bytes(file) + file.read_bytes() for file in files(store))
    assert not list(Path(store.root).rglob(f"*{key}*"))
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


def test_servers_that_write_at_once_fill_the_quota_and_no_more(store, monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_MAX_STORE_MB", "1")
    store.put(BIG)
    sizes = Store.sizes

    def slowly(self):  # so that all have counted before any has written
        total = sizes(self)
        time.sleep(0.1)
        return total

    def put(_):
        with suppress(InputError):
            return Store().put(BIG)

    monkeypatch.setattr(Store, "sizes", slowly)
    with ThreadPoolExecutor(8) as pool:
        keys = list(filter(None, pool.map(put, range(8))))
    assert len(keys) == 2 and len(files(store)) == 3  # there was room for two
    assert all(store.get(id_of(key)) == BIG for key in keys)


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


@pytest.mark.slow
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


def test_one_visitor_gets_a_share_of_the_store_on_every_server(store, monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_MAX_STORE_MB", "7")
    monkeypatch.setenv("VIZ_ATTN_MAX_STORE_PERCENT", "10")
    keys = [Store().put(BIG, "192.0.2.1") for _ in range(2)]
    with pytest.raises(InputError, match="your share"):
        Store().put(BIG, "192.0.2.1")
    store.put(BIG, "192.0.2.2")
    store.withdraw(keys[0])
    store.put(BIG, "192.0.2.1")
    assert len(files(store)) == len(list(Path(store.root).glob("owners/*/*"))) == 3


def test_a_visitor_is_an_address_or_an_ipv6_network():
    assert owner_of("2001:db8::1") == owner_of("2001:db8::2") != owner_of("2001:db8:1::1")
    assert owner_of("::ffff:192.0.2.1") == owner_of("192.0.2.1") != owner_of("::ffff:192.0.2.2")


def test_no_other_account_can_read_an_item_old_or_new(store):
    store.put(ITEM)
    [file] = files(store)
    assert file.stat().st_mode & 0o077 == file.parent.stat().st_mode & 0o077 == 0
    file.parent.chmod(0o755)  # as earlier releases left it
    Store()
    assert file.parent.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_a_store_that_is_missing_for_a_moment_has_withdrawn_nothing(store, mount_point_stays):
    id = id_of(key := store.put(ITEM))
    away = (root := Path(store.root)).rename(root.with_name("away"))
    if mount_point_stays:
        root.mkdir()
    for ask in (Store().has, Store().describe, Store().get, lambda _: Store().withdraw(key)):
        with pytest.raises(InputError, match="out of reach") as raised:
            ask(id)
        assert not isinstance(raised.value, Gone)
    away.replace(root)
    assert store.get(id) == ITEM
    store.withdraw(key)
    assert not store.has(id)
