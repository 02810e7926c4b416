"""The tokens along one side of an attention map, and the text that they stand in."""

import codecs
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import regex

from viz_attn.arrays import BoolArray, IntArray
from viz_attn.text.tokens import Span, Tokens, checked, trimmed, word_numbers

SPECIAL = regex.compile(r"\[[A-Z]+\]|<\S+>")  # [CLS], </s>, <|endoftext|>
BYTE = regex.compile(r"<0x([0-9A-F]{2})>")  # how SentencePiece spells what it has no token for
# GPT-2 gives each byte a letter: its own if it has one, or else the next from Ā on.
PRINTED = [*range(33, 127), *range(161, 173), *range(174, 256)]
BYTE_OF = {chr(byte): byte for byte in PRINTED} | {
    chr(256 + i): byte for i, byte in enumerate(sorted({*range(256)} - {*PRINTED}))
}
DECODER = codecs.getincrementaldecoder("utf-8")


class Worded:
    """Tokens in a text, merged into words."""

    text: str
    tokens: tuple[str, ...]
    spans: tuple[Span, ...]

    @cached_property
    def word_numbers(self) -> IntArray:
        """Which word each token is a piece of: (tokens,)."""
        return word_numbers(self.text, self.spans)

    @cached_property
    def word_starts(self) -> IntArray:
        """The position of each word's first token: (words,)."""
        return np.flatnonzero(np.diff(self.word_numbers, prepend=-1))

    @cached_property
    def word_spans(self) -> tuple[Span, ...]:
        """From the start of each word's first token to the end of its last."""
        edges = pairwise([*self.word_starts.tolist(), len(self.spans)])
        return tuple((self.spans[first][0], self.spans[after - 1][1]) for first, after in edges)

    @cached_property
    def words(self) -> tuple[str, ...]:
        pairs = zip(self.word_spans, self.word_starts, strict=True)
        return tuple(self.text[start:end] or self.tokens[i] for (start, end), i in pairs)


@dataclass(frozen=True, eq=False)
class Passage(Worded):
    text: str
    tokens: tuple[str, ...]
    spans: tuple[Span, ...]  # (start, end) in the text; an added token's is empty
    unknown: BoolArray | None = None  # (tokens,); those that the model has no entry for

    @classmethod
    def read(cls, tokens: Tokens) -> "Passage":
        return cls(tokens.text, tokens.labels, tokens.spans, tokens.unknown)

    @classmethod
    def of(cls, pieces: Iterable[object]) -> "Passage":
        """From tokens as any tokenizer prints them. Their marks (Ġ, ▁, ##) become spacing.

        Tokens that hold parts of one character each span all of it.
        """
        names = (p.decode(errors="replace") if isinstance(p, bytes) else str(p) for p in pieces)
        decoder, text, spans = DECODER("replace"), "", []
        for piece in _as_bytes([*map(checked, names)]):
            start, text = len(text), text + decoder.decode(piece)
            spans.append((start, len(text) + bool(decoder.getstate()[0])))
        text = checked(text + decoder.decode(b"", final=True))
        spans = [trimmed(text, span) for span in spans]
        return cls(text, tuple(text[start:end] for start, end in spans), tuple(spans))

    def by_word(self) -> "Passage":
        if (unknown := self.unknown) is not None:
            unknown = np.logical_or.reduceat(unknown, self.word_starts)
        return Passage(self.text, self.words, self.word_spans, unknown)


def _as_bytes(pieces: list[str]) -> list[bytes]:
    """Each piece with the space that comes before it."""
    words = [piece for piece in pieces if not SPECIAL.fullmatch(piece.strip())]
    byte_level = _are_byte_level(words)
    marks = {piece[0] for piece in words if len(piece) > 1 and piece.strip()}
    pieced = "▁" in marks or "▁" in words or any(map(BYTE.fullmatch, pieces))

    def spelt(piece: str) -> bytes:
        if byte := BYTE.fullmatch(piece):
            return bytes.fromhex(byte[1])
        if SPECIAL.fullmatch(piece.strip()):
            return f" {piece.strip()} ".encode()
        if byte_level:
            return _unlettered(piece)
        if pieced:
            return piece.replace("▁", " ").encode()
        return (piece if " " in marks else regex.sub(r"^ ##(?=[^#])", "", f" {piece}")).encode()

    return [spelt(piece) for piece in pieces]


def _unlettered(piece: str) -> bytes:
    """A token that was added to the vocabulary is spelt as it is."""
    return bytes(map(BYTE_OF.__getitem__, piece)) if {*piece} <= BYTE_OF.keys() else piece.encode()


def _are_byte_level(pieces: list[str]) -> bool:
    """With no Ġ or Ċ to go by, they are if they spell UTF-8, which words like café never do."""
    if any(piece.startswith(("Ġ", "Ċ")) for piece in pieces):
        return True
    if not {*(letters := "".join(pieces))} <= BYTE_OF.keys():
        return False
    try:
        return not letters.startswith(DECODER().decode(_unlettered(letters)))  # its end may be cut
    except UnicodeDecodeError:
        return False
