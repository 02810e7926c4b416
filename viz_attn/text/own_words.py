"""Words that their owner's own code finds. Where each was typed is worked out afterwards."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from viz_attn.text.keras_words import KerasWords
from viz_attn.text.tokens import Span

FURTHEST = 200  # characters that cleaning may have dropped before a word


@dataclass(frozen=True, eq=False)
class OwnWords(KerasWords):
    pieces: Callable[[str], list[str]] = field(kw_only=True)

    def tokens(self, text: str) -> list[str]:
        return self.pieces(text)

    def cut(self, text: str) -> Iterator[tuple[str, Span]]:
        """Punctuation may have gone from inside a word. One that was never typed has no place."""
        reached = 0
        for token in self.tokens(text):
            letters = r"[^\w\s]{0,3}?".join(map(re.escape, token))
            end = reached + 4 * len(token) + FURTHEST
            ways = (re.compile(way, re.IGNORECASE) for way in (rf"(?<!\w){letters}(?!\w)", letters))
            whole, anywhere = (way.search(text, reached, end) for way in ways)
            adjoins = anywhere and not text[reached : anywhere.start()].strip()
            found = anywhere if adjoins else whole or anywhere
            span = found.span() if found else (reached, reached)
            yield token, span
            reached = span[1]
