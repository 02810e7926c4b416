import weakref
from pathlib import Path

import pytest
from cachetools import LRUCache

from viz_attn import InputError, shelf

CHECKPOINTS = Path(__file__).parent / "hub" / "checkpoints"


def test_by_default_only_the_suggested_models_are_allowed(monkeypatch):
    monkeypatch.delenv(shelf.SETTING, raising=False)
    assert shelf.offered()[:2] == ["tiny", "distilbert/distilgpt2"]
    assert len(shelf.offered()) == 7
    with pytest.raises(InputError, match="doesn't offer openai-community/gpt2"):
        shelf.folder_of("openai-community/gpt2")


def test_the_operator_lists_ids_patterns_and_folders(monkeypatch):
    monkeypatch.setenv(shelf.SETTING, f"facebookai/*, us/ours ,mine={CHECKPOINTS / 'bert'}")
    assert shelf.offered() == ["tiny", "mine", "us/ours", "FacebookAI/roberta-base"]
    assert shelf.allowed("FacebookAI/xlm-roberta-base")
    assert not shelf.allowed("distilbert/distilgpt2")
    assert shelf.folder_of("mine") == CHECKPOINTS / "bert"
    monkeypatch.setenv(shelf.SETTING, "")
    assert shelf.offered() == ["tiny"]


def test_a_visitors_name_is_never_a_path(monkeypatch):
    monkeypatch.setenv(shelf.SETTING, "*")
    monkeypatch.chdir(CHECKPOINTS.parent)
    assert not shelf.allowed(str(CHECKPOINTS / "bert"))
    assert not shelf.allowed("../hub")
    assert shelf.folder_of("checkpoints/bert") is None


def test_the_model_unused_for_longest_is_freed():
    held = shelf.Shelf()
    first = held.load("a", CHECKPOINTS / "bert")
    held.models = LRUCache(2.5 * first.blueprint.megabytes, held.models.getsizeof)
    held.models["a"] = first
    second = weakref.ref(held.load("b", CHECKPOINTS / "bert").forward.network)
    assert held.load("a", CHECKPOINTS / "bert") is first
    held.load("c", CHECKPOINTS / "bert")
    assert set(held.models) == {"a", "c"}
    assert second() is None
