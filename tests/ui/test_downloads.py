"""Downloading a transformer from a page."""

import pytest

from tests.hub.test_download import empty_cache, hub  # noqa: F401
from viz_attn.ui import transformers

NAME, ABSENT = "page/gpt2", "isn't on this computer"


@pytest.fixture
def downloading(open_link, hub, monkeypatch):  # noqa: F811
    monkeypatch.setenv("VIZ_ATTN_TRANSFORMERS", "page/*")
    monkeypatch.setattr(transformers, "SIZES_MB", {})
    transformers.loaded.clear()
    tab = open_link("masks", model=NAME)
    assert ABSENT in tab.words and not hub.requests
    hub.flowing.clear()
    return tab.click("Look it up on Hugging Face").click("Download 1 MB"), hub


def finish(server):
    job = transformers.DOWNLOADS[NAME]
    server.flowing.set()
    job.join()


def test_a_reload_finds_the_download_and_then_the_model(open_link, downloading):
    _, server = downloading
    reloaded = open_link("masks", model=NAME)
    assert "Downloading" in reloaded.app.get("progress")[0].proto.text
    assert ABSENT not in reloaded.words
    finish(server)
    assert f"weights.{NAME}" in reloaded.run().address
    assert sum(path.endswith("safetensors") and way == "GET" for way, path in server.requests) == 1


def test_a_stopped_download_is_offered_again(downloading):
    tab, server = downloading
    tab.click("Stop")
    finish(server)
    assert ABSENT in tab.run().words
    assert "Download 1 MB" in [button.label for button in tab.app.button]
