import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from huggingface_hub import constants, hf_api, hf_hub_download

from tests.hub.stand_in import CHECKPOINTS, stand_in
from viz_attn import InputError, load_transformer
from viz_attn.hub.download import on_disk, plan
from viz_attn.hub.names import SUGGESTED_MB


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def hub(empty_cache, monkeypatch):
    with stand_in() as server:
        template = server.address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.address)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(hf_api.api, "endpoint", server.address)
        yield server


def fetched(hub):
    return {path.rpartition("/")[2] for method, path in hub.requests if method == "GET"}


def test_the_size_comes_before_the_weights_and_progress_reaches_it(hub):
    download, seen = plan("test/llama"), []
    needed = [*CHECKPOINTS.glob("llama/*.safetensors"), *CHECKPOINTS.glob("llama/tokenizer*")]
    assert download.size == sum(path.stat().st_size for path in needed)
    assert not any(name.endswith(".safetensors") for name in fetched(hub))
    assert on_disk("test/llama") is None

    assert download.run(seen.append) == on_disk("test/llama")
    assert seen == sorted(seen)
    assert seen[-1] == download.size
    assert "expected.npz" not in fetched(hub)


def test_a_stopped_download_is_not_taken_for_a_model_and_can_go_on(hub):
    download = plan("test/llama")

    def stop(done):
        if done == download.size:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        download.run(stop)
    assert on_disk("test/llama") is None
    assert download.run() == on_disk("test/llama")


def test_a_killed_download_leaves_nothing_behind(hub, tmp_path):
    hub.flowing.clear()
    script = "from viz_attn.hub.download import plan; plan('test/gpt2').run()"
    settings = {"HF_ENDPOINT": hub.address, "HF_HUB_CACHE": constants.HF_HUB_CACHE}
    with subprocess.Popen([sys.executable, "-c", script], env=os.environ | settings) as child:
        while "model.safetensors" not in fetched(hub) and child.poll() is None:
            time.sleep(0.02)
        child.kill()
    assert "model.safetensors" in fetched(hub)
    whole = {path.read_bytes() for path in CHECKPOINTS.glob("gpt2/*")}
    folder = tmp_path / "cache" / "models--test--gpt2"
    kept = [path for path in folder.glob("[bs]*/**/*") if path.is_file()]  # blobs and snapshots
    assert kept
    assert all(path.read_bytes() in whole for path in kept)
    hub.flowing.set()
    assert on_disk("test/gpt2") is None
    assert plan("test/gpt2").run() == on_disk("test/gpt2")


def test_downloading_changes_none_of_the_librarys_settings(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", False)
    before = dict(vars(constants)), dict(os.environ)
    plan("test/gpt2").run(lambda done: None)
    assert (vars(constants), os.environ) == before


def test_the_library_finds_what_we_downloaded(hub):
    folder = plan("test/gpt2").run()
    found = hf_hub_download("test/gpt2", "model.safetensors", local_files_only=True)
    assert found == str(folder / "model.safetensors")


@pytest.mark.parametrize(
    ("name", "lacking"),
    [
        ("gpt2", "tokenizer_config.json"),
        ("bert", "tokenizer_config.json"),
        ("bert", "added_tokens.json"),
    ],
)
def test_a_cache_that_another_program_half_filled_is_completed(hub, name, lacking):
    for path in (CHECKPOINTS / name).iterdir():
        if path.name != lacking:
            hf_hub_download(f"test/{name}", path.name)
    assert on_disk(f"test/{name}") is None
    plan(f"test/{name}").run()
    assert (on_disk(f"test/{name}") / lacking).exists()


def test_a_model_that_has_no_tokenizer_config_is_complete_without(hub, tmp_path):
    hub.folder = shutil.copytree(CHECKPOINTS / "bert", tmp_path / "hub" / "bert").parent
    (hub.folder / "bert" / "tokenizer_config.json").unlink()
    assert plan("test/bert").run() == on_disk("test/bert")


PAGE = b"<html><h1>Sign in to go on</h1></html>"


@pytest.mark.parametrize(
    "answer",
    [
        (lambda request: True, 200, PAGE),
        (lambda request: True, 200, b'{"captive": true}'),
        (lambda request: True, 200, b"[]"),
        (lambda request: True, 511, PAGE),
        (lambda request: True, 302, PAGE),
        (lambda request: "/resolve/" in request.path, 200, PAGE),
        (lambda request: request.command == "GET" and "config" in request.path, 200, PAGE),
        (lambda request: request.command == "GET" and "safetensors" in request.path, 200, PAGE),
    ],
)
def test_a_sign_in_page_is_named_and_never_kept(hub, answer):
    hub.sign_in = answer
    with pytest.raises(InputError, match="sign-in page"):
        load_transformer("test/gpt2")
    hub.sign_in = None
    weights = plan("test/gpt2").run() / "model.safetensors"
    assert weights.read_bytes() == (CHECKPOINTS / "gpt2" / weights.name).read_bytes()


def test_a_model_on_disk_needs_no_request(hub):
    first = load_transformer("test/roberta").attend("The cat").weights
    hub.requests.clear()
    np.testing.assert_array_equal(load_transformer("test/roberta").attend("The cat").weights, first)
    assert not hub.requests


def test_an_unsupported_model_is_refused_before_its_weights_are_fetched(hub, tmp_path):
    hub.folder = tmp_path
    (tmp_path / "t5").mkdir()
    (tmp_path / "t5" / "config.json").write_text('{"model_type": "t5", "auto_map": 1}')
    (tmp_path / "t5" / "model.safetensors").write_text("large")
    with pytest.raises(InputError, match="sets auto_map"):
        load_transformer("test/t5")
    assert "model.safetensors" not in fetched(hub)


def test_a_misspelt_id_is_told_apart_from_being_offline(hub):
    with pytest.raises(InputError, match="no open transformer called test/gtp2"):
        load_transformer("test/gtp2")
    hub.offline = True
    with pytest.raises(InputError, match=r"offline.*tiny"):
        load_transformer("test/gpt2")


@pytest.mark.network
def test_a_real_download_matches_transformers(empty_cache):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    assert plan(name).size / 1e6 == pytest.approx(SUGGESTED_MB[name], abs=1)
    model = load_transformer(name)
    recorded = [0.0180596, 0.0012876, 0.9630989, 0.0159171, 0.0006429, 0.0009938]
    found = model.attend("The cat sat down").weights[5, 11, 2]
    np.testing.assert_allclose(found, recorded, rtol=0, atol=1e-5)
    recorded = [0.1481254, 0.0200524, 0.0286327, 0.1456605, 0.3488885, 0.0604740, 0.2481664]
    found = model.attend(("A cat", "It sat")).weights[0, 0, 4]
    np.testing.assert_allclose(found, recorded, rtol=0, atol=1e-5)
