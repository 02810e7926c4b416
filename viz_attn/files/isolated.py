"""Users' files are parsed in a process of their own, so a crash or a hang costs only that process.

It hands back JSON and bare arrays, never a pickle, through a folder that is deleted afterwards.
"""

import json
import math
from collections.abc import Sequence
from io import BufferedReader
from pathlib import Path

import numpy as np

from viz_attn.arrays import FloatArray
from viz_attn.files import child
from viz_attn.files.contents import Contents, Json, Layer, Vocabulary, blame
from viz_attn.files.writing import scratch
from viz_attn.settings import limit

ALIGNMENT = 64
READER = "viz_attn.files.isolated:send"


def read_files(paths: Sequence[Path]) -> Contents:
    names = ", ".join(path.name for path in paths[:5])
    seconds = limit("reading_seconds")
    room = 1_000 + 2 * limit("unpacked_mb") + 20 * limit("vocabulary_mb")  # parsed JSON is bulky
    failed = f"The reader crashed on {names}, so a file is damaged. Copy or save it again."
    slow = (
        f"Reading {names} took over {seconds} seconds, so a file is probably damaged. "
        "Save it again, or raise VIZ_ATTN_MAX_READING_SECONDS."
    )
    with scratch() as folder:
        sent = child.call(
            READER, paths, folder, seconds=seconds, megabytes=room, failed=failed, slow=slow
        )
        with blame(names):
            return receive(json.loads(sent), folder)


def send(paths: Sequence[Path], folder: Path) -> str:
    from viz_attn.files.model_files import read_here

    contents = read_here(paths, folder)
    with blame(contents.source), (folder / "tensors").open("wb") as stream:

        def encode(value: object) -> object:
            if isinstance(value, np.ndarray | np.generic):
                stream.write(np.ascontiguousarray(value, f"f{value.itemsize}").data)
                return value.itemsize, value.shape
            return vars(value)

        return json.dumps(contents, default=encode)


def receive(sent: Json, folder: Path) -> Contents:
    with (folder / "tensors").open("rb") as stream:
        for layer in sent["layers"]:
            layer["tensors"] = {name: tensor(stream, *t) for name, t in layer["tensors"].items()}
    sent["layers"] = [Layer(**layer) for layer in sent["layers"]]
    sent["vocabulary"] = sent["vocabulary"] and Vocabulary(**sent["vocabulary"])
    return Contents(**sent)


def tensor(stream: BufferedReader, itemsize: int, shape: list[int]) -> FloatArray:
    """At an address where TensorFlow can use it without a copy."""
    size = itemsize * math.prod(shape)
    room = np.empty(size + ALIGNMENT, np.uint8)
    aligned = room[-room.ctypes.data % ALIGNMENT :][:size]
    stream.readinto(aligned.data)
    return aligned.view(f"f{itemsize}").reshape(shape)
