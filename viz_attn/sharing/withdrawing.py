"""What goes when a view is withdrawn: what was stored with it, unless another view uses it."""

from collections.abc import Iterable
from dataclasses import dataclass

from viz_attn.sharing import packing
from viz_attn.sharing.store import ID, Damaged, Gone, Store, id_of


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    key: str | None  # without it, it can't be withdrawn from here
    needed: bool = False  # by another stored view


def parts_of(keys: Iterable[str], spare_keys: Iterable[str] = ()) -> list[Part]:
    """What is stored under these keys, and then whatever the views among that use."""
    store, asked = Store(), {id_of(key): key for key in keys}
    held = {id_of(key): key for key in spare_keys} | asked
    used = [id for view in asked for id in ids_in(store, view)]
    others = [query for id, query in store.views().items() if id not in asked] if used else []
    needed = {id for query in others for id in query.values() if id in used}
    names = {id: name_of(store, id) for id in dict.fromkeys([*asked, *used])}
    return [Part(name, held.get(id), id in needed) for id, name in names.items() if name]


def ids_in(store: Store, view: str) -> list[str]:
    try:
        query = packing.unpack(store.get(view)) if store.describe(view).kind == "view" else {}
    except (Gone, Damaged):
        return []
    return [value for value in query.values() if ID.fullmatch(value)]


def name_of(store: Store, id: str) -> str | None:
    try:
        item = store.describe(id)
    except Gone:
        return None
    except Damaged:
        return "An item that this server can't read"
    return packing.named(item.kind, item.title)
