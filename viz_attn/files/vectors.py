"""Vectors that were saved with `numpy.save`. Nothing in the file is unpickled."""

import io
import math
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from viz_attn.errors import InputError
from viz_attn.files.contents import blame

Header = tuple[tuple[int, ...], bool, np.dtype[Any]]


def read_vectors(name: str, data: bytes) -> NDArray[Any]:
    """A view of the bytes, so a small file that declares a huge array allocates nothing."""
    if not data.startswith(npy.MAGIC_PREFIX):
        raise InputError(f"{name} is not an .npy file. Write one with numpy.save(path, vectors).")
    with blame(name):
        shape, fortran, dtype = read_header(name, stream := io.BytesIO(data))
        flat = np.frombuffer(data, dtype, math.prod(shape), stream.tell())
        return flat.reshape(shape, order="F" if fortran else "C")


def header_of(stream: IO[bytes]) -> Header:
    """An array's shape, whether it is in Fortran's order, and its type."""
    old = npy.read_magic(stream) == (1, 0)
    return npy.read_array_header_1_0(stream) if old else npy.read_array_header_2_0(stream)


def read_header(name: str, stream: IO[bytes]) -> Header:
    """Of an array that may be read."""
    shape, fortran, dtype = header_of(stream)
    if dtype.hasobject:
        raise InputError(
            f"{name} holds pickled Python objects, which could run code. "
            "Save plain numbers or strings, without dtype=object."
        )
    return shape, fortran, dtype
