import errno
import os
import resource
import tempfile
import zipfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from tests.english import english
from viz_attn import InputError
from viz_attn.charts.export.figure import Figure
from viz_attn.files.isolated import read_files
from viz_attn.files.writing import write_whole
from viz_attn.loading import BUNDLED
from viz_attn.sharing.packing import pack_model, unpack_model


@contextmanager
def room_for(size):
    """The system refuses to make any file longer, here and in child processes."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "old.csv").write_bytes(b"old")
    return path


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space"), KeyboardInterrupt()])
def test_a_write_that_fails_halfway_leaves_the_old_file_and_nothing_else(old, failure):
    def halfway(draft):
        draft.write_bytes(b"ne")
        raise failure

    with pytest.raises(InputError if isinstance(failure, OSError) else KeyboardInterrupt):
        write_whole(old, halfway)
    assert old.read_bytes() == b"old" and list(old.parent.iterdir()) == [old]


def test_a_figure_that_does_not_fit_the_disk_leaves_the_old_file(old):
    figure = Figure("Title", "", dict, lambda: {"n": list(range(10**6))})
    with room_for(10**6), pytest.raises(InputError, match=r"old\.csv can't be written: File too"):
        figure.save(old)
    assert old.read_bytes() == b"old"


def test_a_link_stays_a_link_and_a_private_file_private(old):
    old.chmod(0o600)
    (link := old.with_name("link.csv")).symlink_to(old)
    write_whole(link, b"new")
    assert link.is_symlink() and old.read_bytes() == b"new" and old.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(pipe, b"new")
        assert reader.read() == b"new" and pipe.is_fifo()


@pytest.mark.parametrize("name", ["missing/new.csv", "."])
def test_a_path_that_is_no_place_for_a_file_is_refused(old, name):
    with pytest.raises(InputError, match="can't be written"):
        write_whole(old.parent / name, b"new")
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("doing", ["unzipping", "handing back", "sharing", "opening a link"])
def test_a_full_temporary_folder_is_named_as_the_cause_without_its_path(doing, tmp_path):
    model = BUNDLED / "english.keras"
    with zipfile.ZipFile(model) as archive:
        loose = Path(archive.extract("model.weights.h5", tmp_path))
    work = {
        "unzipping": lambda: partial(read_files, [model]),
        "handing back": lambda: partial(read_files, [loose]),
        "sharing": lambda: partial(pack_model, english()),
        "opening a link": lambda: partial(unpack_model, model.read_bytes()),
    }[doing]()
    with room_for(10**6), pytest.raises(InputError, match=r"temporary folder .* is full") as raised:
        work()
    assert tempfile.gettempdir() not in str(raised.value) and "damaged" not in str(raised.value)
