from pathlib import Path

import pytest

from viz_attn import InputError
from viz_attn.hub import offered
from viz_attn.hub.names import SST2, full_name, is_id

CHECKPOINTS = Path(__file__).parent / "checkpoints"


def test_by_default_any_id_is_allowed_and_the_suggested_are_listed(monkeypatch):
    monkeypatch.delenv("VIZ_ATTN_TRANSFORMERS", raising=False)
    assert offered.allowed("us/ours")
    assert offered.offered()[:3] == ["tiny", "distilbert/distilgpt2", "openai-community/gpt2"]
    monkeypatch.setenv("VIZ_ATTN_TRANSFORMERS", "distilbert/*")
    with pytest.raises(InputError, match="doesn't offer us/ours"):
        offered.folder_of("us/ours")


def test_classifiers_are_known_without_a_download(monkeypatch):
    folders = [f"{name}={CHECKPOINTS / name}" for name in ("gpt2", "gpt2-classifier", "absent")]
    monkeypatch.setenv("VIZ_ATTN_TRANSFORMERS", ",".join([*folders, "distilbert/*"]))
    assert offered.classifiers() == ["gpt2-classifier", SST2]


def test_a_suggested_model_is_found_without_its_owner_and_a_path_is_no_id():
    assert full_name("DistilGPT2") == "distilbert/distilgpt2"
    assert full_name("us/distilgpt2") == "us/distilgpt2"
    assert is_id("us/ours-1.5")
    assert not any(map(is_id, ["runs/model.h5", "tests/absent", "ours", "./ours", "a/b/c"]))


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
