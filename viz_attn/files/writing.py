"""Writing a file whole or not at all, and a folder for files that are needed for a moment."""

import errno
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from viz_attn.errors import InputError

OUT_OF_ROOM = [*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), "No usable temporary"]


def write_whole(path: str | PathLike[str], content: bytes | Callable[[Path], object]) -> None:
    """Write bytes, or let a function write. What was there stays until the new file is complete."""
    write = content if callable(content) else lambda file: file.write_bytes(content)
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():  # /dev/stdout holds nothing to lose
            write(Path(path))
            return
        target = Path(os.path.realpath(path))  # so that a link stays a link
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        with tempfile.TemporaryDirectory(prefix=".viz-attn-", dir=target.parent) as folder:
            write(draft := Path(folder, Path(path).name))
            with draft.open("rb+") as written:
                os.fsync(written)
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror or error}.") from error


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder. If it fills up, no file is blamed, and its path is not shown."""
    try:
        with tempfile.TemporaryDirectory(prefix="viz-attn-") as folder:
            yield Path(folder)
    except Exception as error:  # HDF5 and our own readers pass the reason on only in words
        if any(reason in f"{error} {error.__cause__}" for reason in OUT_OF_ROOM):
            raise InputError(
                "The temporary folder of the computer that runs viz-attn is full. Nothing is wrong "
                "with your files. Make room there, or set TMPDIR to another folder."
            ) from error
        raise
