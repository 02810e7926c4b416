"""Which texts a model was trained on, kept as hashes so that the model doesn't hold its table."""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from viz_attn.arrays import BoolArray
from viz_attn.text.labels import folded


@dataclass(frozen=True)
class LearnedTexts:
    """Case and spacing don't count, as when training keeps the repeats of a text together."""

    saved: str = field(default="", repr=False)  # the hashes, rising, in base64

    @classmethod
    def of(cls, texts: Iterable[str]) -> "LearnedTexts":
        return cls(base64.b64encode(np.unique(hashed(texts)).tobytes()).decode())

    @cached_property
    def hashes(self) -> NDArray[np.uint64]:
        return np.frombuffer(base64.b64decode(self.saved, validate=True), "<u8")

    def among(self, texts: Sequence[str]) -> BoolArray:
        if not self.saved:
            return np.zeros(len(texts), bool)
        wanted = hashed(texts)
        return self.hashes.take(self.hashes.searchsorted(wanted), mode="clip") == wanted


def hashed(texts: Iterable[str]) -> NDArray[np.uint64]:
    each = (blake2b(folded(text).encode(errors="replace"), digest_size=8) for text in texts)
    return np.frombuffer(b"".join(one.digest() for one in each), "<u8")
