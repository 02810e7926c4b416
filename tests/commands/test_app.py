from viz_attn.commands.app import room


def test_a_room_offers_the_preloaded_transformers_and_no_others(monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_PRELOAD", "tiny, distilbert/distilgpt2")
    settings = room("10.0.0.5", "80")
    assert settings["VIZ_ATTN_TRANSFORMERS"] == "distilbert/distilgpt2"
    assert settings["VIZ_ATTN_PRELOAD"].endswith("chinese,tiny,distilbert/distilgpt2")
    assert settings["VIZ_ATTN_URL"] == "http://10.0.0.5:80"


def test_the_operators_own_settings_stand_in_a_room(monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_TRAINING", "on")
    assert room("10.0.0.5", "80")["VIZ_ATTN_TRAINING"] == "on"
