"""A tokenizer from transformers that gives no offsets. The ids are its own, and we find the spans.

Its pieces, as it spells them, are laid along the typed text, whatever their case and spacing.
"""

import threading
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate
from typing import Any

import regex

from viz_attn.errors import InputError
from viz_attn.text.tokens import Span, Text, TransformerSubwords

WORD = regex.compile(r"\s*\S{1,500}\s*")  # comparing a longer one would be slow
UNKNOWN, BROKEN = "\uffff", "\ufffd"  # no character, and a byte that is only part of one
UNSTEADY = "This tokenizer splits the same text in different ways. Switch off its sampling."
ASTRAY = (
    "This tokenizer rewrites the text across its words, so we can't tell where each token lies. "
    "Reword the text."
)


class AlignedSubwords(TransformerSubwords):
    def __init__(self, tokenizer: Any, roles: dict[str, int], segmented: bool) -> None:
        self.definition, self.unknown_id = repr(tokenizer), tokenizer.unk_token_id
        self.aligner = Aligner(tokenizer)
        self.set_up(self.aligner, roles, segmented)

    @property
    def special_ids(self) -> set[int]:
        return {*self.aligner.tokenizer.all_special_ids}

    def shares(self, lengths: Iterable[int], room: int) -> list[int]:
        """Such a tokenizer gives an odd token to the first text, and not to the longer."""
        first, *second = lengths
        kept = min(first, max(room - sum(second), room - room // 2))
        return [kept, *(min(length, room - kept) for length in second)]


class Aligner:
    """What we use of a `tokenizers.Tokenizer`. The `tokenizer` must be ours alone."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer, self.lock = tokenizer, threading.Lock()
        self.id_to_token = tokenizer.convert_ids_to_tokens

    def encode(self, *texts: str, add_special_tokens: bool = True) -> "Encoding":
        how = {"add_special_tokens": add_special_tokens, "return_token_type_ids": True}
        with self.lock:
            given = self.tokenizer(*texts, **how, verbose=False)
            pieces = [self.tokenizer.tokenize(text) for text in texts]
        ids, at = given["input_ids"], 0
        sides: list[int | None] = [None] * len(ids)
        for side, own in enumerate(map(self.tokenizer.convert_tokens_to_ids, pieces)):
            starts = (i for i in range(at, len(ids) - len(own) + 1) if ids[i : i + len(own)] == own)
            if (start := next(starts, None)) is None:
                raise InputError(UNSTEADY)
            at = start + len(own)
            sides[start:at] = [side] * len(own)
        typed = (piece for some in pieces for piece in some)
        pairs = zip(ids, sides, strict=True)
        names = [self.id_to_token(i) if side is None else next(typed) for i, side in pairs]
        return Encoding(ids, given["token_type_ids"][: len(ids)], sides, names, texts, self)

    def encode_batch(self, texts: Iterable[Text]) -> list["Encoding"]:
        return [self.encode(*(text if isinstance(text, tuple) else [text])) for text in texts]

    def decode(self, ids: list[int], skip_special_tokens: bool = True) -> str:
        with self.lock:
            return self.tokenizer.decode(
                ids, skip_special_tokens=skip_special_tokens, clean_up_tokenization_spaces=False
            )

    def spans(self, text: str, pieces: list[str]) -> Iterator[Span]:
        with self.lock:
            spelled = list(self.spelled(pieces))
            letters = self.letters(text, "".join(folded(spelling) for spelling, _ in spelled))
        edges = list(accumulate((len(folded(spelling)) for spelling, _ in spelled), initial=0))
        letters.append((len(text), len(text)))
        start = end = 0
        for (spelling, some), first, last in zip(spelled, edges, edges[1:], strict=False):
            if first < last:
                start, end = letters[first][0], letters[last - 1][1]
            elif some != ["▁"] and (at := text.find(spelling, end, letters[first][0])) >= 0:
                start, end = at, at + len(spelling)
            else:  # a space that the tokenizer puts before a word spans its first letter
                start, end = letters[first]
            yield from [(start, end)] * len(some)

    def letters(self, text: str, read: str) -> list[Span]:
        """Where each letter that was read is in the text. Any rewriting is done word by word."""
        typed = [(i, i + 1) for i, character in enumerate(text) for _ in folded(character)]
        if read == folded(text):
            return typed
        words = WORD.findall(text)
        spelled = {word: self.spelled(self.tokenizer.tokenize(word)) for word in words}
        readings = {word: "".join(folded(s) for s, _ in each) for word, each in spelled.items()}
        if read != "".join(readings[word] for word in words):
            raise InputError(ASTRAY)
        found, at = [], 0
        for word in words:
            letters = folded(word)
            found += matched(letters, readings[word], typed[at : at + len(letters)])
            at += len(letters)
        return found

    def spelled(self, pieces: list[str]) -> Iterator[tuple[str, list[str]]]:
        """Each piece without its marks, such as ▁ and @@. The bytes of a character go together."""
        join, around = self.tokenizer.convert_tokens_to_string, self.tokenizer.tokenize("a")
        edge = len(join(around))
        space = join(around * 2)[edge:-edge]

        def spell(some: list[str]) -> str:
            if some == [self.tokenizer.unk_token]:
                return UNKNOWN
            return join([*around, *some, *around])[edge:-edge].removesuffix(space)

        at = 0
        while at < len(pieces):
            whole = (n for n in (1, 2, 3, 4) if spell(pieces[at : at + n]) not in ("", BROKEN * n))
            some = pieces[at : at + next(whole, 1)]
            yield spell(some), some
            at += len(some)


@dataclass(eq=False)
class Encoding:
    ids: list[int]
    type_ids: list[int]
    sequence_ids: list[int | None]  # which text each token is of, unless it was added
    tokens: list[str]
    texts: tuple[str, ...]
    aligner: Aligner

    @property
    def n_sequences(self) -> int:
        return len(self.texts)

    @cached_property
    def offsets(self) -> list[Span]:
        """Only when asked, since scoring a table needs none."""
        named = list(zip(self.tokens, self.sequence_ids, strict=True))
        spans = [
            self.aligner.spans(text, [piece for piece, side in named if side == n])
            for n, text in enumerate(self.texts)
        ]
        return [(0, 0) if side is None else next(spans[side]) for side in self.sequence_ids]


def folded(text: str) -> str:
    """Letter by letter, with no case, no white space and no composed forms."""
    letters = (unicodedata.normalize("NFKD", character).casefold() for character in text)
    return "".join("".join(letters).split())


def matched(typed: str, read: str, spans: list[Span]) -> list[Span]:
    """A span for each letter of a word as it was read, from those of its letters as typed.

    What is put for some letters spans them all, and a letter that is dropped joins the one before.
    """
    found: list[Span] = []
    for _, a, b, c, d in SequenceMatcher(None, typed, read).get_opcodes():
        if b - a == d - c:
            found += spans[a:b]
        elif c < d:
            some = spans[a:b] or found[-1:] or spans
            found += [(some[0][0], some[-1 if a < b else 0][1])] * (d - c)
        elif found:
            found[-1] = found[-1][0], spans[b - 1][1]
    return found
