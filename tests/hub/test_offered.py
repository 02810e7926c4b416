from pathlib import Path

import pytest

from viz_attn import InputError
from viz_attn.hub import offered

CHECKPOINTS = Path(__file__).parent / "checkpoints"


def test_by_default_only_the_suggested_models_are_allowed(monkeypatch):
    monkeypatch.delenv("VIZ_ATTN_TRANSFORMERS", raising=False)
    assert offered.offered()[:2] == ["tiny", "distilbert/distilgpt2"]
    assert len(offered.offered()) == 7
    with pytest.raises(InputError, match="doesn't offer openai-community/gpt2"):
        offered.folder_of("openai-community/gpt2")


def test_the_operator_lists_ids_patterns_and_folders(monkeypatch):
    monkeypatch.setenv(
        "VIZ_ATTN_TRANSFORMERS", f"facebookai/*, us/ours ,mine={CHECKPOINTS / 'bert'}"
    )
    assert offered.offered() == ["tiny", "mine", "us/ours", "FacebookAI/roberta-base"]
    assert offered.allowed("FacebookAI/xlm-roberta-base")
    assert not offered.allowed("distilbert/distilgpt2")
    assert offered.folder_of("mine") == CHECKPOINTS / "bert"
    monkeypatch.setenv("VIZ_ATTN_TRANSFORMERS", "")
    assert offered.offered() == ["tiny"]


def test_a_visitors_name_is_never_a_path(monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_TRANSFORMERS", "*")
    monkeypatch.chdir(CHECKPOINTS.parent)
    assert not offered.allowed(str(CHECKPOINTS / "bert"))
    assert not offered.allowed("../hub")
    assert offered.folder_of("checkpoints/bert") is None
