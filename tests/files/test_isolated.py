import tempfile

import pytest

from tests.uploads import files
from viz_attn import InputError
from viz_attn.files import isolated


@pytest.fixture(autouse=True)
def nothing_is_left_behind(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert not list(folder.iterdir())


def test_a_refusal_reaches_the_caller():
    with pytest.raises(InputError, match="2 sets of weights"):
        isolated.read_files([*files("k2_savedmodel"), *files("k3_keras")])


def test_a_reader_that_crashes_takes_nothing_with_it(monkeypatch):
    monkeypatch.setattr(isolated, "READER", "os:_exit")
    with pytest.raises(InputError, match=r"crashed on model\.keras"):
        isolated.read_files(files("k3_keras"))


def test_a_reader_that_hangs_is_stopped(tmp_path, monkeypatch):
    (tmp_path / "hanging.py").write_text("import time; time.sleep(99)")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(isolated, "READER", "hanging:read")
    monkeypatch.setenv("VIZ_ATTN_MAX_READING_SECONDS", "1")
    with pytest.raises(InputError, match="took over 1 seconds"):
        isolated.read_files(files("k3_keras"))


def test_the_reader_runs_no_script_from_the_users_folder(tmp_path, monkeypatch):
    (tmp_path / "h5py.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    assert isolated.read_files(files("k3_keras")).keras_version == "3.16.0"
