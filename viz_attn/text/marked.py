"""A transformer's ids, each marked with the text that it is of and with its token type.

A classifier passes bare rows of ids about, and deletes words from them. Marked, a row still says
what is a pair, and what may be cut or hidden.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from viz_attn.arrays import IntArray
from viz_attn.errors import InputError
from viz_attn.text.tokens import (
    BATCH_TEXTS,
    FAULTY,
    Encoded,
    Text,
    Tokens,
    TransformerSubwords,
    failing_as,
)

SIDE, SEGMENT = 2**26, 2**28  # above any id


class Unmarked(NamedTuple):
    ids: IntArray
    sides: IntArray  # 0 for an added token, 1 in the first text and 2 in the second
    segments: IntArray


def unmarked(row: IntArray) -> Unmarked:
    return Unmarked(row % SIDE, row % SEGMENT // SIDE, row // SEGMENT)


@dataclass(frozen=True, eq=False)
class MarkedSubwords:
    subwords: TransformerSubwords
    vocab_size: int

    def encode(self, text: Text) -> Tokens:
        """A separator that was typed is not a word: it counts as added, and leaves spaces."""
        [row], (whole, parts) = self.encode_many([text]).rows, self.subwords.split(text)
        if not (sides := unmarked(row).sides).any():
            names = tuple(map(self.subwords.backend.id_to_token, unmarked(row).ids.tolist()))
            return Tokens(whole, row, ((0, 0),) * len(row), names, np.zeros(len(row), bool))  # type: ignore[arg-type]
        tokens = self.subwords.encode(text)
        if len(parts) == 2 and isinstance(text, str):
            (_, end), (start, _) = parts
            spans = (
                (end, end) if end <= a < start and not side else (a, b)
                for (a, b), side in zip(tokens.spans, sides, strict=True)
            )
            tokens = replace(
                tokens, text=whole[:end].ljust(start) + whole[start:], spans=tuple(spans)
            )
        return replace(tokens, ids=row)

    def encode_many(self, texts: Sequence[Text]) -> Encoded:
        rows: list[IntArray] = []
        for start in range(0, len(texts), BATCH_TEXTS):
            split = map(self.subwords.split, texts[start : start + BATCH_TEXTS])
            parts = [tuple(whole[a:b] for a, b in spans) for whole, spans in split]
            batch: list[Any] = [part if len(part) == 2 else part[0] for part in parts]
            with failing_as(FAULTY):
                rows += map(self.marked, self.subwords.backend.encode_batch(batch))
        ids, sides, _ = unmarked(np.concatenate([np.empty(0, np.int32), *rows]))
        return Encoded(rows, int(np.sum(sides > 0)), int(np.sum(ids == self.subwords.unknown_id)))

    def marked(self, encoding: Any) -> IntArray:
        ids = np.array(encoding.ids, np.int32)
        if (outside := ids >= min(self.vocab_size, SIDE)).any():
            name = encoding.tokens[outside.argmax()]
            raise InputError(f"The tokenizer knows {name!r}, but the model has no vector for it.")
        sides = [0 if side is None else side + 1 for side in encoding.sequence_ids]
        segments = np.array(encoding.type_ids, np.int32).clip(0, 3) * self.subwords.segmented
        return ids + SIDE * np.array(sides, np.int32) + SEGMENT * segments

    def get_config(self) -> dict[str, Any]:
        return self.subwords.get_config()
