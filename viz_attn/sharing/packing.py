"""A visitor's model, table or arrays as bytes, and back through the readers that uploads face.

Only what the page uses is packed: not a table's other columns, nor a file's other arrays.
"""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from viz_attn.explain.classifier import Classifier
from viz_attn.files.contents import blame
from viz_attn.files.npz import load_maps, to_npz
from viz_attn.files.tables.table import Table
from viz_attn.files.writing import scratch
from viz_attn.loading import open_files
from viz_attn.models.attention_layer import AttentionLayer
from viz_attn.sharing.store import Item


@dataclass(frozen=True, eq=False)
class Vectors:
    """An .npy file."""

    data: bytes


def pack_model(model: Classifier | AttentionLayer) -> bytes:
    with scratch() as folder:
        suffix = model.model.suffix if isinstance(model, Classifier) else ".keras"
        model.save(path := folder / f"model{suffix}")
        return path.read_bytes()


def unpack_model(data: bytes) -> Any:
    """A classifier, or the complete draft of a layer."""
    with scratch() as folder:
        (folder / "model.keras").write_bytes(data)
        return open_files([folder / "model.keras"])


def pack_json(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields, ensure_ascii=False).encode(errors="surrogatepass")


def pack_table(table: Table) -> bytes:
    return pack_json({name: value for name, value in vars(table).items() if name != "sheet"})


def unpack_table(data: bytes) -> Table:
    fields = json.loads(data)
    texts = [text if isinstance(text, str) else tuple(text) for text in fields["texts"]]
    return Table(**fields | {"texts": texts, "notes": tuple(fields["notes"])})


class Kind(NamedTuple):
    noun: str
    pack: Callable[[Any], bytes]
    unpack: Callable[[bytes], Any]


KINDS = {
    "view": Kind("view", pack_json, json.loads),
    "classifier": Kind("model", pack_model, unpack_model),
    "layer": Kind("layer", pack_model, unpack_model),
    "table": Kind("table", pack_table, unpack_table),
    "maps": Kind("attention file", to_npz, lambda data: load_maps(io.BytesIO(data))),
    "vectors": Kind("file of vectors", lambda vectors: vectors.data, Vectors),
}


def named(kind: str, title: str) -> str:
    return f"The {KINDS[kind].noun if kind in KINDS else 'item'} “{title}”"


def pack(kind: str, title: str, value: Any) -> Item:
    return Item(kind, title, KINDS[kind].pack(value))


def unpack(item: Item) -> Any:
    with blame("The stored copy"):
        return KINDS[item.kind].unpack(item.data)
