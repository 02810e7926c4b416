"""Items that visitors have agreed to share, in a folder or at any fsspec URL.

An item's id is a hash of a random key. So the id opens it, only the key withdraws it, and the
store holds no secret. Items never change, and servers that share a store need no lock.
"""

import base64
import hashlib
import json
import logging
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from viz_attn.errors import InputError
from viz_attn.settings import limit, setting

FORMAT = 1
ID = re.compile(r"[a-z2-7]{26}")  # 130 bits
CLAIM = re.compile(rf"({ID.pattern})\.(\d+)\.(\d+)")  # an item on its way: id, size and time
SMALLEST = 100_000  # bytes that any item counts as, which keeps the listing short
ABANDONED = 3_600  # seconds, after which an unfinished write is taken for a crashed server's
LONGEST_TITLE, LONGEST_HEAD = 200, 4_096

GONE = "It was withdrawn by whoever shared it, or was never stored on this server."
DAMAGED = "The stored copy is damaged. Ask for a new link."


class Gone(InputError):
    pass


@dataclass(frozen=True)
class Item:
    kind: str
    title: str
    data: bytes = b""


def id_of(key: str) -> str:
    return base64.b32encode(hashlib.sha256(key.encode()).digest()).decode().lower()[:26]


def enabled() -> bool:
    return setting("store") is not None


class Store:
    """The store that the operator has set."""

    def __init__(self) -> None:
        import fsspec
        from platformdirs import user_data_path

        if not enabled():
            raise InputError("This server has sharing through its store switched off.")
        url = setting("store") or str(user_data_path("viz-attn") / "shared")
        with reaching():  # other servers write to it too, so a listing must never be remembered
            self.files, self.root = fsspec.url_to_fs(url, use_listings_cache=False)

    def put(self, item: Item) -> str:
        """Store an item, whole or not at all, and return its key."""
        if len(item.data) > (most := limit("upload_mb")) * 10**6:
            raise InputError(f"{item.title} takes over {most:,} MB, which is too much to share.")
        key, content = secrets.token_hex(16), sealed(item)
        # Each writer claims its room before it counts, so of two at once the later sees the other.
        claim = f"{self.root}/claims/{id_of(key)}.{len(content)}.{int(time.time())}"
        with reaching():
            for folder in ("claims", "items"):
                self.files.makedirs(f"{self.root}/{folder}", exist_ok=True)
            try:
                self.files.pipe_file(claim, b"")
                if self.used() > limit("store_mb") * 10**6:
                    raise InputError(
                        "This server's store is full, so nothing was stored. Earlier links still "
                        "work. Withdraw something, or ask whoever runs the server for more room."
                    )
                self.files.pipe_file(claim, content)
                self.files.mv(claim, self.path(id_of(key)))
            except BaseException:
                self.remove(claim)
                raise
        return key

    def get(self, id: str) -> Item:
        seal, _, body = self.read(id).partition(b"\n")
        kind, title = described(seal, body)
        if seal != seal_of(body):
            raise InputError(DAMAGED)
        return Item(kind, title, body.partition(b"\n")[2])

    def describe(self, id: str) -> Item:
        """The item without its data."""
        seal, _, body = self.read(id, start=0, end=LONGEST_HEAD).partition(b"\n")
        return Item(*described(seal, body))

    def has(self, id: str) -> bool:
        with reaching():
            return self.files.isfile(self.path(id))

    def withdraw(self, key: str) -> None:
        with reaching():
            self.remove(self.path(id_of(key)))

    def used(self) -> int:
        """In bytes. Claims are listed first: one that is gone by then is among the items."""
        sizes = {}
        for path in self.files.find(f"{self.root}/claims"):
            if claim := CLAIM.fullmatch(PurePosixPath(path).name):
                if time.time() - int(claim[3]) > ABANDONED:
                    self.remove(path)
                else:
                    sizes[claim[1]] = int(claim[2])
        for path, found in self.files.find(f"{self.root}/items", detail=True).items():
            if ID.fullmatch(name := PurePosixPath(path).name):  # S3 may list an empty folder
                sizes[name] = found["size"]
        return sum(max(size, SMALLEST) for size in sizes.values())

    def path(self, id: str) -> str:
        if not ID.fullmatch(id):
            raise InputError("Its id is damaged. Copy the whole link again.")
        return f"{self.root}/items/{id}"

    def read(self, id: str, **span: Any) -> bytes:
        with reaching():
            try:
                return self.files.cat_file(self.path(id), **span)
            except FileNotFoundError:
                raise Gone(GONE) from None

    def remove(self, path: str) -> None:
        with suppress(FileNotFoundError):
            self.files.rm_file(path)


def sealed(item: Item) -> bytes:
    """A line with the format and a checksum of the rest, a line of JSON, and the data."""
    body = json.dumps([item.kind, item.title[:LONGEST_TITLE]]).encode() + b"\n" + item.data
    return seal_of(body) + b"\n" + body


def seal_of(body: bytes) -> bytes:
    return f"viz-attn {FORMAT} {hashlib.sha256(body).hexdigest()}".encode()


def described(seal: bytes, body: bytes) -> tuple[str, str]:
    try:
        _, version, *_ = seal.split()
        if int(version) == FORMAT:
            kind, title = json.loads(body[:LONGEST_HEAD].partition(b"\n")[0])
            return str(kind), str(title)
    except (ValueError, TypeError) as error:
        raise InputError(DAMAGED) from error
    raise InputError("It was stored by another release of viz-attn. Upgrade this server.")


@contextmanager
def reaching() -> Iterator[None]:
    """Each file system has its own errors, and they may hold paths that are not for visitors."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        logging.getLogger(__name__).exception("The store in VIZ_ATTN_STORE failed.")
        raise InputError(
            "The server's store can't be used just now. Try again later; its log says why."
        ) from error
