import pytest
from hypothesis import given
from hypothesis import strategies as some

from viz_attn.ui.link import decode, encode


@given(some.text() | some.integers() | some.booleans() | some.lists(some.lists(some.integers())))
def test_a_value_comes_back_from_the_address(value):
    assert decode(encode(value), type(value)) == value


@pytest.mark.parametrize(
    ("written", "kind"), [("1.5", int), ("true", int), ("1", bool), ("{", list), ("[" * 5000, list)]
)
def test_a_value_of_another_kind_is_refused(written, kind):
    assert decode(written, kind) is None
