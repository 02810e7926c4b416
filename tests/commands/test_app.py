import pytest

from viz_attn import InputError
from viz_attn.commands.app import room
from viz_attn.settings import switched_on


def test_a_room_offers_the_preloaded_transformers_and_no_others(monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_PRELOAD", "tiny, distilbert/distilgpt2")
    settings = room("10.0.0.5", "80")
    assert settings["VIZ_ATTN_TRANSFORMERS"] == "distilbert/distilgpt2"
    assert settings["VIZ_ATTN_PRELOAD"].endswith("chinese,tiny,distilbert/distilgpt2")
    assert settings["VIZ_ATTN_URL"] == "http://10.0.0.5:80"


def test_the_operators_own_settings_stand_in_a_room(monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_TRAINING", "on")
    assert room("10.0.0.5", "80")["VIZ_ATTN_TRAINING"] == "on"


def test_a_mistyped_switch_is_not_taken_for_on(monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_UPLOADS", "OFF")
    assert not switched_on("uploads")
    monkeypatch.setenv("VIZ_ATTN_UPLOADS", "false")
    with pytest.raises(InputError, match="on or off"):
        switched_on("uploads")
