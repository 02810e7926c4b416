"""Items that visitors have agreed to share, in a folder or at any fsspec URL.

An item's id is a hash of a random key. So the id opens it, only the key withdraws it, and the
store holds no secret. Items never change, and servers that share a store need no lock.
"""

import base64
import hashlib
import ipaddress
import json
import logging
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from viz_attn.errors import InputError
from viz_attn.settings import limit, setting

FORMAT = 1
ID = re.compile(r"[a-z2-7]{26}")  # 130 bits
CLAIM = re.compile(rf"({ID.pattern})\.(\d+)\.(\d+)")  # an item on its way: id, size and time
SMALLEST = 100_000  # bytes that any item counts as, which keeps the listing short
ABANDONED = 3_600  # seconds, after which an unfinished write is taken for a crashed server's
WAITS, WAIT = 100, 0.05  # how often, and how many seconds, a writer waits for others to settle
LONGEST_TITLE, LONGEST_HEAD = 200, 4_096

GONE = "It was withdrawn by whoever shared it, or was never stored on this server."
DAMAGED = "The stored copy is damaged. Ask for a new link."
MISSING = "The server's store is empty, or out of reach just now. Try again later."
FULL = (
    "This server's store is full, so nothing was stored. Earlier links still work. Withdraw "
    "something, or ask whoever runs the server for more room."
)
SHARE_USED = (
    "Nothing was stored, as you and those on your network have used your share of this server's "
    "store. Withdraw something, or ask whoever runs the server for more room."
)


class Gone(InputError):
    pass


class Damaged(InputError):
    pass


@dataclass(frozen=True)
class Item:
    kind: str
    title: str
    data: bytes = b""


def id_of(key: str) -> str:
    return base64.b32encode(hashlib.sha256(key.encode()).digest()).decode().lower()[:26]


def owner_of(address: str | None) -> str:
    """Who is charged for an item. Twelve bits tell visitors apart, and are too few to name one."""
    with suppress(ValueError):  # one IPv6 computer has a whole network's addresses to choose from
        found = ipaddress.IPv6Address(address)
        address = str(found.ipv4_mapped or int(found) >> 64)
    return hashlib.sha256(str(address).encode()).hexdigest()[:3]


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
        self.make_private(f"{self.root}/items")

    def put(self, item: Item, visitor: str | None = None) -> str:
        """Store an item, whole or not at all, and return its key. `visitor` is an IP address."""
        if len(item.data) > (most := limit("upload_mb")) * 10**6:
            raise InputError(f"{item.title} takes over {most:,} MB, which is too much to share.")
        key, content = secrets.token_hex(16), sealed(item)
        # Each writer claims its room before it counts, so of two at once the later sees the other.
        claim = f"{self.root}/claims/{(id := id_of(key))}.{len(content)}.{int(time.time())}"
        owned = f"{self.root}/owners/{owner_of(visitor)}"
        with reaching():
            for folder in (f"{self.root}/claims", f"{self.root}/items", owned):
                self.files.makedirs(folder, exist_ok=True)
                self.make_private(folder)
            try:
                self.files.pipe_file(claim, b"")
                self.make_private(claim)
                self.files.pipe_file(f"{owned}/{id}", b"")
                self.wait_for_room(id, owned)
                self.files.pipe_file(claim, content)
                self.files.mv(claim, self.path(id))
            except BaseException:
                self.remove(claim)
                self.remove(f"{owned}/{id}")
                raise
        return key

    def wait_for_room(self, id: str, owned: str) -> None:
        """Of writers that race for the last room, the later give way while the others wait."""
        for _ in range(WAITS):
            own = {PurePosixPath(path).name for path in self.files.find(owned)}
            sizes = self.sizes()
            for withdrawn in own - sizes.keys():
                self.remove(f"{owned}/{withdrawn}")
            if not (why := refusal(sizes, own)):
                return
            ahead = dict(list(sizes.items())[: list(sizes).index(id) + 1])
            if refusal(ahead, own):
                break
            time.sleep(WAIT)
        raise InputError(str(why))

    def get(self, id: str) -> Item:
        seal, _, body = self.read(id).partition(b"\n")
        kind, title = described(seal, body)
        if seal != seal_of(body):
            raise Damaged(DAMAGED)
        return Item(kind, title, body.partition(b"\n")[2])

    def describe(self, id: str) -> Item:
        """The item without its data."""
        seal, _, body = self.read(id, start=0, end=LONGEST_HEAD).partition(b"\n")
        return Item(*described(seal, body))

    def views(self) -> dict[str, dict[str, str]]:
        """Every stored view that can be read, by id."""
        with reaching():
            paths = self.files.find(f"{self.root}/items")
            heads = self.files.cat_ranges(paths, 0, 100) if paths else []  # or an error for each
        views = {}
        for path, head in zip(paths, heads, strict=True):
            if isinstance(head, bytes) and head.partition(b"\n")[2].startswith(b'["view"'):
                with suppress(Gone, Damaged):
                    id = PurePosixPath(path).name
                    views[id] = json.loads(self.get(id).data)
        return views

    def has(self, id: str) -> bool:
        """Raises if the store itself is missing, as when a disk is not mounted."""
        with reaching():
            if self.files.isfile(self.path(id)):
                return True
            with suppress(FileNotFoundError):
                if self.files.ls(self.root):
                    return False
        raise InputError(MISSING)

    def withdraw(self, key: str) -> None:
        with reaching():
            if self.has(id_of(key)):
                self.remove(self.path(id_of(key)))

    def sizes(self) -> dict[str, int]:
        """Bytes by id: of the items, and then of the claims, in an order that all writers agree on.

        Claims are listed first: one that is gone by then is among the items.
        """
        claims = []
        for path in self.files.find(f"{self.root}/claims"):
            if claim := CLAIM.fullmatch(PurePosixPath(path).name):
                if time.time() - int(claim[3]) > ABANDONED:
                    self.remove(path)
                else:
                    claims.append((int(claim[3]), claim[1], int(claim[2])))
        items = self.files.find(f"{self.root}/items", detail=True)
        sizes = {PurePosixPath(path).name: found["size"] for path, found in items.items()}
        sizes |= {id: size for _, id, size in sorted(claims)}
        # S3 may list an empty folder.
        return {id: max(size, SMALLEST) for id, size in sizes.items() if ID.fullmatch(id)}

    def path(self, id: str) -> str:
        if not ID.fullmatch(id):
            raise InputError("Its id is damaged. Copy the whole link again.")
        return f"{self.root}/items/{id}"

    def read(self, id: str, **span: Any) -> bytes:
        with reaching():
            try:
                return self.files.cat_file(self.path(id), **span)
            except FileNotFoundError:
                self.has(id)
                raise Gone(GONE) from None

    def remove(self, path: str) -> None:
        with suppress(FileNotFoundError):
            self.files.rm_file(path)

    def make_private(self, path: str) -> None:
        """From this computer's other accounts, where it is a file or a folder of ours."""
        if "file" in self.files.protocol:
            with suppress(OSError):
                Path(path).chmod(Path(path).stat().st_mode & 0o700)


def refusal(sizes: dict[str, int], own: set[str]) -> str | None:
    quota = limit("store_mb") * 10**6
    if sum(sizes.values()) > quota:
        return FULL
    share = quota * limit("store_percent") / 100
    return SHARE_USED if sum(sizes.get(id, 0) for id in own) > share else None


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
        raise Damaged(DAMAGED) from error
    raise Damaged("It was stored by another release of viz-attn. Upgrade this server.")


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
