import sys

import pytest

from viz_attn import InputError
from viz_attn.files.child import call

ROOM = {"seconds": 60, "megabytes": 200, "failed": "It failed.", "slow": "It hung."}


def test_arguments_go_in_and_bytes_come_back():
    assert call("posixpath:join", "好", "b", **ROOM) == "好/b".encode()


def test_a_refusal_is_raised_in_the_caller():
    with pytest.raises(InputError, match=r"^好/a can't be written"):
        call("viz_attn.files.writing:write_whole", "好/a", b"", **ROOM)


def test_a_crash_takes_nothing_with_it():
    with pytest.raises(InputError, match="It failed"):
        call("os:_exit", 139, **ROOM)


def test_a_child_that_hangs_is_stopped():
    with pytest.raises(InputError, match="It hung"):
        call("time:sleep", 99, **ROOM | {"seconds": 1})


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_child_gets_no_more_memory_than_it_was_given():
    assert len(call("builtins:bytes", 20_000_000, **ROOM)) == 20_000_000
    with pytest.raises(InputError, match="It failed") as raised:
        call("builtins:bytes", 210_000_000, **ROOM)
    assert "MemoryError" in str(raised.value.__cause__)
