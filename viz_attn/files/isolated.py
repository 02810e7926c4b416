"""Users' files are parsed in a process of their own, so a crash or a hang costs only that process.

It hands back JSON and bare arrays, never a pickle, through a folder that is deleted afterwards.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from io import BufferedReader
from pathlib import Path

import numpy as np

from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError
from viz_attn.files.contents import Contents, Layer, Vocabulary, blame
from viz_attn.settings import limit

ALIGNMENT = 64
READER = [sys.executable, "-P", str(Path(__file__).with_name("reader.py"))]


def read_files(paths: Sequence[Path]) -> Contents:
    names = ", ".join(path.name for path in paths[:5])
    seconds = limit("reading_seconds")
    with tempfile.TemporaryDirectory(prefix="viz-attn-") as folder:
        search_path = os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, sys.path)])
        try:
            subprocess.run(
                [*READER, folder, *paths],
                env=os.environ | {"PYTHONPATH": search_path, "HDF5_PLUGIN_PRELOAD": "::"},
                stdin=subprocess.DEVNULL,
                timeout=seconds,
                check=True,
            )
        except subprocess.TimeoutExpired as error:
            raise InputError(
                f"Reading {names} took over {seconds} seconds, so a file is probably damaged. "
                "Save it again, or raise VIZ_ATTN_MAX_READING_SECONDS."
            ) from error
        except subprocess.CalledProcessError as error:
            raise InputError(
                f"The reader crashed on {names}, so a file is damaged. Copy or save it again."
            ) from error
        with blame(names):
            return receive(Path(folder))


def send(result: Contents | InputError, folder: Path) -> None:
    with (folder / "tensors").open("wb") as stream:

        def encode(value: object) -> object:
            if isinstance(value, np.ndarray | np.generic):
                np.asarray(value, f"f{value.itemsize}").tofile(stream)
                return value.itemsize, value.shape
            return str(value) if isinstance(value, InputError) else vars(value)

        (folder / "contents").write_text(json.dumps(result, default=encode))


def receive(folder: Path) -> Contents:
    sent = json.loads((folder / "contents").read_text())
    if isinstance(sent, str):
        raise InputError(sent)
    with (folder / "tensors").open("rb") as stream:
        for layer in sent["layers"]:
            layer["tensors"] = {name: tensor(stream, *t) for name, t in layer["tensors"].items()}
    layers = [Layer(**layer) for layer in sent["layers"]]
    words = sent["vocabulary"] and Vocabulary(**sent["vocabulary"])
    return Contents(**sent | {"layers": layers, "vocabulary": words})


def tensor(stream: BufferedReader, itemsize: int, shape: list[int]) -> FloatArray:
    """At an address where TensorFlow can use it without a copy."""
    size = itemsize * math.prod(shape)
    room = np.empty(size + ALIGNMENT, np.uint8)
    aligned = room[-room.ctypes.data % ALIGNMENT :][:size]
    stream.readinto(aligned.data)
    return aligned.view(f"f{itemsize}").reshape(shape)
