"""TensorFlow's `.index` and `.data` files as a mapping from key to tensor.

The index is an uncompressed LevelDB table. Its values say where in the data each tensor lies.

`tf.train.load_checkpoint` reads the same, but the reader's process would have to import TensorFlow
for each upload: 5.5 CPU-seconds and 770 MB for a small checkpoint, against 0.24 and 50 MB.
"""

import io
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import google_crc32c
import numpy as np

from viz_attn.errors import InputError
from viz_attn.files.contents import Budget, blame, missing_tensor, not_floats
from viz_attn.files.gather import File
from viz_attn.files.protobuf import Message

MAGIC = bytes.fromhex("57fb808b247547db")
FLOATS = {1: "<f4", 2: "<f8", 19: "<f2"}  # by TensorFlow's DataType
INTEGERS = {3: "<i4", 9: "<i8", 22: "<u4", 23: "<u8"}
DTYPE, SHAPE, SHARD, OFFSET, SIZE, CHECKSUM, SLICES = range(1, 8)  # BundleEntryProto


class Bundle:
    def __init__(self, index: File, files: Sequence[File]) -> None:
        self.name, self.budget = index.name, Budget()
        self.entries = {key: Message(value) for key, value in table(index.path.read_bytes())}
        count = self.entries.pop("").number(1)
        by_name = {file.name.lower(): file for file in files if file.kind == "data"}
        self.shards = []
        for i in range(count):
            name = f"{index.name[: -len('.index')]}.data-{i:05}-of-{count:05}"
            if name.lower() not in by_name:
                raise InputError(f"{index.name} is half of a checkpoint. Add {name} beside it.")
            self.shards.append(by_name[name.lower()])
        for entry in self.entries.values():
            shard = self.shards[entry.number(SHARD)]
            if entry.number(OFFSET) + entry.number(SIZE) > shard.path.stat().st_size:
                raise InputError(
                    f"{shard.name} is cut off, or belongs to another checkpoint: it is shorter "
                    f"than {index.name} says. Copy both again."
                )

    def shape(self, key: str) -> tuple[int, ...]:
        return tuple(axis.number(1) for axis in self.entries[key].one(SHAPE).each(2))

    def is_counter(self, key: str) -> bool:
        return self.entries[key].number(DTYPE) in INTEGERS and not self.shape(key)

    def numbers(self, key: str, dtypes: dict[int, str] = FLOATS) -> Any:
        data, entry = self.stored(key), self.entries[key]
        if entry.number(DTYPE) not in dtypes or entry.fields[SLICES]:
            raise not_floats(self.name, short(key))
        if masked_crc(data) != entry.number(CHECKSUM):
            raise InputError(
                f"{self.shards[entry.number(SHARD)].name} is damaged, or belongs to another "
                f"checkpoint: {short(key)} fails its checksum. Copy both halves again."
            )
        return np.frombuffer(data, dtypes[entry.number(DTYPE)]).reshape(self.shape(key))

    def strings(self, key: str) -> list[bytes]:
        """They are stored as all their lengths, a checksum, and then all their bytes."""
        stream = io.BytesIO(self.stored(key))
        lengths = [varint(stream) for _ in range(math.prod(self.shape(key)))]
        stream.read(4)
        return [stream.read(length) for length in lengths]

    def stored(self, key: str) -> bytes:
        if key not in self.entries:
            raise missing_tensor(self.name, short(key))
        entry = self.entries[key]
        self.budget.spend(entry.number(SIZE), f"The tensor {short(key)} in {self.name}")
        shard = self.shards[entry.number(SHARD)]
        with blame(shard.name), shard.path.open("rb") as stream:
            stream.seek(entry.number(OFFSET))
            return stream.read(entry.number(SIZE))


def short(key: str) -> str:
    return re.sub(r"/\.ATTRIBUTES/VARIABLE_VALUE$", "", key)


def table(data: bytes) -> Iterator[tuple[str, bytes]]:
    """The footer points at an index block, whose values point at the blocks of entries."""
    if not data.endswith(MAGIC):
        raise ValueError("it doesn't end as a checkpoint's index does")
    footer = io.BytesIO(data[-48:])
    varint(footer), varint(footer)  # a block of filters, which TensorFlow leaves empty
    for _, handle in block(data, footer):
        for key, value in block(data, io.BytesIO(handle)):
            yield key.decode(errors="replace"), value


def block(data: bytes, handle: io.BytesIO) -> Iterator[tuple[bytes, bytes]]:
    """Each key is stored as the length that it shares with the one before, and the rest."""
    start, size = varint(handle), varint(handle)
    end = start + size
    if masked_crc(data[start : end + 1]) != int.from_bytes(data[end + 1 : end + 5], "little"):
        raise ValueError("a block fails its checksum")
    restarts = int.from_bytes(data[end - 4 : end], "little")
    entries = data[start : end - 4 * (restarts + 1)]
    stream, key = io.BytesIO(entries), b""
    while stream.tell() < len(entries):
        shared, rest, length = varint(stream), varint(stream), varint(stream)
        key = key[:shared] + stream.read(rest)
        yield key, stream.read(length)


def varint(stream: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        [byte] = stream.read(1)
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value
    raise ValueError("a number runs on for more than ten bytes")


def masked_crc(data: bytes) -> int:
    crc = google_crc32c.value(data)
    return int(((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)
