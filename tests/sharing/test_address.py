from itertools import product
from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as some

from viz_attn.sharing import address, packing
from viz_attn.sharing.address import Stored, decode, encode
from viz_attn.sharing.store import Item, id_of

NAMES = some.sampled_from(["text", "other_text", "edits", "layer", "struck", "classes"])
VALUES = some.builds(str.__mul__, some.text(max_size=4), some.integers(0, 3_000))


@given(some.text() | some.integers() | some.booleans() | some.lists(some.lists(some.integers())))
def test_a_value_comes_back_from_the_address(value):
    assert decode(encode(value), type(value)) == value


@pytest.mark.parametrize(
    ("written", "kind"), [("1.5", int), ("true", int), ("1", bool), ("{", list), ("[" * 5000, list)]
)
def test_a_value_of_another_kind_is_refused(written, kind):
    assert decode(written, kind) is None


@pytest.mark.parametrize(
    ("written", "kind"),
    [("NaN", float), ("9" * 400, float), ("[[1e999]]", list), (r'{"a": "\ud800"}', dict)],
)
def test_a_value_that_no_page_could_use_is_refused(written, kind):
    assert decode(written, kind) is None


PIECES = some.sampled_from([*'[]{}",:-.e019 %&=好', "NaN", "null", r"\ud800", "a" * 26, "text"])
NOISE = some.lists(PIECES, max_size=6).map("".join)


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(some.dictionaries(some.sampled_from(["v", "end", "shared", "long", "text"]) | NOISE, NOISE))
def test_any_address_gives_values_that_can_be_written_back(store, query):
    found = address.read(query)
    assert found.query.items() <= query.items()
    assert found.warnings or found.lost or "shared" not in query
    for written, kind in product(found.query.values(), (str, int, float, bool, list, dict)):
        if (value := decode(written, kind)) is not None:
            assert decode(encode(value), kind) == value


@given(some.dictionaries(NAMES, VALUES))
def test_an_address_fits_a_proxy_and_names_all_that_it_leaves_out(query):
    written = urlencode(address.write(query, None))
    assert len(written) < 7_500
    found = address.read(dict(parse_qsl(written, keep_blank_values=True)))
    assert found.query == {name: query[name] for name in query.keys() - found.lost.keys()}


def test_values_that_fit_alone_but_not_together_lose_only_the_longest():
    query = {"text": "a" * 4_000, "other_text": "b" * 5_000, "layer": "1"}
    assert address.write(query, None) == {"text": "a" * 4_000, "layer": "1", "long": "other_text"}


def test_a_stored_view_gives_only_what_the_address_left_out(store):
    shared = {"text": "long " * 2_000, "layer": "1", "table": "since removed"}
    stored = Stored(id_of(key := store.put(packing.pack("view", "", shared))), shared)
    assert address.read({"shared": stored.id}).query == shared

    moved = {"text": shared["text"], "layer": "2"}
    written = address.write(moved, stored)
    assert address.read(written).query == moved
    edited = address.read(address.write({"text": "other " * 2_000}, stored))
    assert (edited.query, list(edited.lost)) == ({}, ["text"])

    store.withdraw(key)
    assert "withdrawn" in address.read(written).lost["text"]
    assert "withdrawn" in address.read({"shared": stored.id}).warnings[0]


def test_an_id_of_something_else_is_not_a_view(store):
    id = id_of(store.put(Item("vectors", "x.npy", b'{"text": "planted"}')))
    found = address.read({"shared": id})
    assert not found.query and "something else" in found.warnings[0]


def test_a_link_that_is_cut_anywhere_says_so():
    query = {"text": "好 film", "head": "11"}
    whole = address.framed(query)
    for end in range(1, len(whole) + 1):
        found = address.read(dict(parse_qsl(whole[:end], keep_blank_values=True)))
        assert found.warnings == ([] if end == len(whole) else [address.CUT_SHORT])
    assert found.query == query
    assert address.read({"v": "2", "end": "1"}).warnings == [address.OTHER_RELEASE]
