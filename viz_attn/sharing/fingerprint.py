"""A short checksum of a model's weights, by which a link notices that they have changed."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from viz_attn.explain.classifier import Classifier


def of_classifier(classifier: Classifier) -> str:
    """Of its tensors, since a .keras file also records when it was saved."""
    return checksum(tensor.tobytes() for tensor in classifier.model.parameters())


def of_folder(folder: Path) -> str:
    return checksum(blocks(sorted(folder.glob("*.safetensors"))))


def blocks(paths: Iterable[Path]) -> Iterator[bytes]:
    for path in paths:
        with path.open("rb") as stream:
            while block := stream.read(2**22):
                yield block


def checksum(parts: Iterable[bytes]) -> str:
    total = 0
    for part in parts:
        total = zlib.crc32(part, total)
    return f"{total:08x}"
