import pytest

from viz_attn.sharing.store import Store


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_STORE", str(tmp_path / "store"))
    return Store()
