"""A view's values in an address, of a length that proxies accept.

Beside the values, an address may hold `shared=`, the id of a stored view, and `long=`, the names
that didn't fit. Those come from the stored view if there is one, and are otherwise lost.
"""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import quote_plus, urlencode

from viz_attn.errors import InputError
from viz_attn.sharing import packing
from viz_attn.sharing.store import Store

Query = dict[str, str]

# In characters, once encoded. Proxies refuse addresses past about 8,000.
LONGEST_VALUE, LONGEST_QUERY = 6_000, 7_000
VERSION = "1"

TOO_LONG = "It was too long for the address bar. A link made with Share can hold it."
CUT_SHORT = "This link was cut short, so its end can't be restored. Copy the whole link again."
OTHER_RELEASE = "This link was made by a later release of viz-attn, so its view may differ."


class Stored(NamedTuple):
    id: str
    query: Query


@dataclass
class Arrival:
    """What an address turned out to hold."""

    query: Query
    stored: Stored | None = None
    lost: dict[str, str] = field(default_factory=dict)  # a name → why
    warnings: list[str] = field(default_factory=list)


def read(address: Query) -> Arrival:
    found = Arrival(query := dict(address))
    version, end, id, long = (query.pop(name, None) for name in ("v", "end", "shared", "long"))
    if version is not None and not end:
        found.warnings.append(CUT_SHORT)
    elif version not in (None, VERSION):
        found.warnings.append(OTHER_RELEASE)
    values, why = {}, TOO_LONG
    if id is not None:
        try:
            values = stored_view(id)
            found.stored = Stored(id, values)
        except InputError as error:
            why = str(error)
    if long:
        names = long.split(",")
        found.lost = {name[:60]: why for name in names if name not in values}
        values = {name: values[name] for name in names if name in values}
    elif id is not None and not found.stored:
        found.warnings.append(f"This link can't be restored, so it shows the default. {why}")
    found.query = values | query
    return found


def stored_view(id: str) -> Query:
    store = Store()
    if store.describe(id).kind != "view":
        raise InputError("Its id belongs to something else.")
    return packing.unpack(store.get(id))


def write(query: Query, stored: Stored | None) -> Query:
    """For the address bar."""
    if not (long := too_long(query)):
        return query
    address = {name: value for name, value in query.items() if name not in long}
    if stored and all(stored.query.get(name) == query[name] for name in long):
        address["shared"] = stored.id
    return address | {"long": ",".join(long)[:200]}


def framed(query: Query) -> str:
    """For a link that is passed on: it has a first and a last mark, so a cut is noticed."""
    return urlencode({"v": VERSION} | query | {"end": "1"})


def encode(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def decode(written: str, kind: type) -> Any:
    """The value, or None if it is not of this kind."""
    try:
        value = written if kind is str else json.loads(written)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()  # no NaN or half character
    except (ValueError, RecursionError):
        return None
    if kind is float and type(value) is int:
        return decode(f"{value}.0", float)
    return value if type(value) is kind else None


def length(value: str) -> int:
    """Once encoded. A value that is too long anyway is not worth encoding."""
    return len(value) if len(value) > LONGEST_VALUE else len(quote_plus(value))


def too_long(query: Query) -> list[str]:
    """The names that have to be left out, the longest first."""
    lengths = {name: length(name) + length(value) + 2 for name, value in query.items()}
    total, names = sum(lengths.values()), []
    for name in sorted(lengths, key=lengths.__getitem__, reverse=True):
        if total <= LONGEST_QUERY and lengths[name] <= LONGEST_VALUE:
            break
        total -= lengths[name]
        names.append(name)
    return names
