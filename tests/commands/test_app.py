import pytest

from viz_attn.commands.app import room
from viz_attn.commands.main import main


def test_a_room_preloads_the_bundled_models_and_those_named(monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_PRELOAD", "tiny, distilbert/distilgpt2")
    settings = room("10.0.0.5", "80")
    assert settings["VIZ_ATTN_PRELOAD"].endswith("chinese,tiny,distilbert/distilgpt2")
    assert settings["VIZ_ATTN_URL"] == "http://10.0.0.5:80"


def test_the_operators_own_settings_stand_in_a_room(monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_URL", "http://class.example")
    assert room("10.0.0.5", "80")["VIZ_ATTN_URL"] == "http://class.example"


@pytest.mark.parametrize("name", ["VIZ_ATTN_MAX_WORK_MB", "VIZ_ATTN_UPLOADS"])
def test_a_mistyped_setting_stops_the_start_with_one_sentence(name, monkeypatch):
    monkeypatch.setenv(name, "lots")
    monkeypatch.setattr("runpy.run_module", None)
    with pytest.raises(SystemExit, match=f"{name} must be .* not 'lots'"):
        main([])
