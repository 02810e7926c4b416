"""Protocol buffers read by field number, as TensorFlow's own classes are slow to import.

bundle.py has the figures.
"""

from collections import defaultdict
from typing import Any

from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet


class Message:
    def __init__(self, data: bytes = b"") -> None:
        self.fields: dict[int, list[Any]] = defaultdict(list)
        for field in UnknownFieldSet(Empty.FromString(data)):
            self.fields[field.field_number].append(field.data)

    def number(self, field: int) -> int:
        return int((self.fields[field] or [0])[-1])

    def raw(self, field: int) -> bytes:
        return b"".join(self.fields[field])

    def text(self, field: int) -> str:
        return self.raw(field).decode()

    def one(self, field: int) -> "Message":
        return Message(self.raw(field))

    def each(self, field: int) -> list["Message"]:
        return [Message(data) for data in self.fields[field]]
