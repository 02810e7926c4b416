"""From Parquet to JSON. It needs a process of its own: a few bytes can unpack to any size."""

import json
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq


def read(data: bytes, most_cells: int, most_rows: int) -> str:
    """A list of its rows, up to one past a limit, so that the caller sees it passed."""
    file = pq.ParquetFile(pa.BufferReader(data))
    batches = file.iter_batches(4_096, use_threads=False)
    most = min(most_rows, most_cells // len(file.schema_arrow)) + 1
    rows = list(islice((row for batch in batches for row in batch.to_pylist()), most))
    about = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
    for column, feature in about.get("info", {}).get("features", {}).items():
        if names := dict(enumerate(class_names(feature))):  # -1 is for no label
            for row in rows:
                cell = row[column]
                row[column] = [*map(names.get, cell)] if isinstance(cell, list) else names.get(cell)
    return json.dumps(rows, ensure_ascii=False, default=written)


def class_names(feature: Any) -> list[str]:
    """What Hugging Face's datasets records for a column of class numbers, or of lists of them."""
    inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
    return inner["names"] if isinstance(inner, dict) and inner.get("_type") == "ClassLabel" else []


def written(value: object) -> str:
    """Bytes are text from an old writer, or else a picture or a sound."""
    if not isinstance(value, bytes):
        return str(value)
    return "" if b"\0" in value else value.decode(errors="replace")
