from viz_attn.commands.app import room


def test_a_room_preloads_the_bundled_models_and_those_named(monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_PRELOAD", "tiny, distilbert/distilgpt2")
    settings = room("10.0.0.5", "80")
    assert settings["VIZ_ATTN_PRELOAD"].endswith("chinese,tiny,distilbert/distilgpt2")
    assert settings["VIZ_ATTN_URL"] == "http://10.0.0.5:80"


def test_the_operators_own_settings_stand_in_a_room(monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_URL", "http://class.example")
    assert room("10.0.0.5", "80")["VIZ_ATTN_URL"] == "http://class.example"
