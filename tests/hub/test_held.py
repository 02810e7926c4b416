import weakref
from pathlib import Path

from cachetools import LRUCache

from viz_attn.hub.held import HeldModels

CHECKPOINTS = Path(__file__).parent / "checkpoints"


def test_the_model_unused_for_longest_is_freed():
    held = HeldModels()
    first = held.load("a", CHECKPOINTS / "bert")
    held.models = LRUCache(2.5 * first.blueprint.megabytes, held.models.getsizeof)
    held.models["a"] = first
    second = weakref.ref(held.load("b", CHECKPOINTS / "bert").forward.network)
    assert held.load("a", CHECKPOINTS / "bert") is first
    held.load("c", CHECKPOINTS / "bert")
    assert set(held.models) == {"a", "c"}
    assert second() is None
