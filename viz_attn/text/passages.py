"""The tokens along one side of an attention map, and the text that they stand in."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex
from tokenizers.decoders import ByteLevel

from viz_attn.arrays import IntArray
from viz_attn.text.tokens import Span, checked, word_numbers, word_spans

SPECIAL = regex.compile(r"\[[A-Z]+\]|<\S+>")  # [CLS], </s>, <|endoftext|>


@dataclass(frozen=True, eq=False)
class Passage:
    text: str
    tokens: tuple[str, ...]
    spans: tuple[Span, ...]  # (start, end) in the text; an added token's is empty

    @classmethod
    def of(cls, pieces: Iterable[object]) -> "Passage":
        """From tokens as any tokenizer prints them. Their marks (Ġ, ▁, ##) become spacing."""
        text, tokens, spans = "", [], []
        for piece in _spaced([str(piece) for piece in pieces]):
            token = piece.strip() or piece
            start = len(text) + piece.index(token)
            text += piece
            tokens.append(token)
            spans.append((start, start + len(token)))
        return cls(checked(text), tuple(tokens), tuple(spans))

    @cached_property
    def word_numbers(self) -> IntArray:
        """Which word each token is a piece of: (tokens,)."""
        return word_numbers(self.text, self.spans)

    @cached_property
    def word_starts(self) -> IntArray:
        """The position of each word's first token: (words,)."""
        return np.flatnonzero(np.diff(self.word_numbers, prepend=-1))

    def by_word(self) -> "Passage":
        spans = word_spans(self.spans, self.word_numbers)
        pairs = zip(spans, self.word_starts, strict=True)
        words = tuple(self.text[start:end] or self.tokens[i] for (start, end), i in pairs)
        return Passage(self.text, words, spans)


def _spaced(pieces: list[str]) -> list[str]:
    """Each piece with the space that comes before it."""
    marks = {piece[0] for piece in pieces if len(piece) > 1 and piece.strip()}
    if "Ġ" in marks:
        pieces = [ByteLevel().decode([piece]) for piece in pieces]
    elif "▁" in marks:
        pieces = [piece.replace("▁", " ") for piece in pieces]
    elif " " not in marks:
        pieces = [regex.sub(r"^ ##(?=[^#])", "", f" {piece}") for piece in pieces]
    return [f" {piece.strip()} " if SPECIAL.fullmatch(piece.strip()) else piece for piece in pieces]
