"""Whole words or single characters, looked up as Keras's text tools do."""

import re
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from viz_attn.tokens import Tokens, checked

KERAS_FILTERS = '!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~\t\n'


@dataclass(frozen=True, eq=False)
class KerasWords:
    vocabulary: dict[str, int]  # token → the id that is fed, any offset included
    split: Literal["whitespace", "character"] = "whitespace"
    lower: bool = True
    filters: str = KERAS_FILTERS  # these characters separate tokens, as spaces do
    start_id: int | None = None
    oov_id: int | None = None  # None drops unknown tokens

    def encode(self, text: str) -> Tokens:
        pattern = f"[^\\s{re.escape(self.filters)}]" + ("+" if self.split == "whitespace" else "")
        rows = [] if self.start_id is None else [(self.start_id, (0, 0), "[START]", False)]
        for match in re.finditer(pattern, checked(text)):
            known = self.vocabulary.get(match[0].lower() if self.lower else match[0])
            if (fed := self.oov_id if known is None else known) is not None:
                rows.append((fed, match.span(), match[0], known is None))
        ids, spans, labels, unknown = zip(*rows, strict=True) if rows else ((), (), (), ())
        return Tokens(text, np.array(ids, np.int32), spans, labels, np.array(unknown, bool))

    def get_config(self) -> dict[str, Any]:
        return asdict(self)
