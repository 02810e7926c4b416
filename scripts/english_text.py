"""The English training text that is not a corpus as it comes: chosen, generated or respelled."""

import random
import re
import tomllib
from collections import Counter
from functools import cache
from pathlib import Path

from scripts import corpora
from scripts.corpora import CLASS_NAMES, Rows

NAME_OR_NUMBER = re.compile(r" [A-Z][a-z]|\d+")
CAPITALISED = re.compile(r"\b[A-Z][a-z]{2,}\b")
PLOT = re.compile(r"\b(?:he|she|his|her|him)\b", re.IGNORECASE)
GRAMMAR = tomllib.loads(Path(__file__).with_name("everyday.toml").read_text(encoding="utf-8"))


def review_sentences(data: Path) -> list[str]:
    """Short IMDB sentences. Those with names, numbers or characters mostly retell the plot."""
    return [
        sentence
        for review, _ in corpora.imdb(data)[0]
        for sentence in corpora.sentences(review)
        if 3 <= len(sentence.split()) <= 28
        and not NAME_OR_NUMBER.search(sentence)
        and not PLOT.search(sentence)
        and corpora.fingerprint(sentence) not in corpora.held_out(data)
    ]


@cache
def choices(rule: str, label: int) -> list[str]:
    offered = "|".join(GRAMMAR[rule].get(key, "") for key in ("any", CLASS_NAMES[label]))
    return [choice.strip() for choice in re.split(r"[|\n]", offered) if choice.strip()]


def expand(rule: str, label: int, rng: random.Random) -> str:
    """One random text that a rule of everyday.toml allows."""
    chosen = rng.choice(choices(rule, label))
    return re.sub(r"\{(~?)(\w+)\}", lambda m: expand(m[2], label ^ bool(m[1]), rng), chosen)


def everyday(data: Path, count: int, rng: random.Random) -> Rows:
    """Opinions on food, shops, gadgets and daily life, with negation and contrast."""
    endings = [".", ".", ".", "!", ""]
    rows = [(expand("sentence", i % 2, rng) + rng.choice(endings), i % 2) for i in range(count)]
    return corpora.unseen(data, rows)


def off_topic(text: str, rng: random.Random) -> str:
    """The same opinion, of something other than a film."""
    return re.sub(r"\b(?:movie|film)\b", lambda _: expand("noun", 0, rng), text)


def recast(reviews: Rows, rng: random.Random) -> Rows:
    """With most names swapped for others. They tell which film it is, and new films will differ."""
    counts = Counter(word for text, _ in reviews for word in re.findall(r"[A-Za-z]+", text))
    names = {w: n for w, n in counts.items() if CAPITALISED.match(w) and n > 4 * counts[w.lower()]}
    cast = list(Counter(names).elements())

    def swap(match: re.Match[str]) -> str:
        return rng.choice(cast) if match[0] in names and rng.random() < 0.8 else match[0]

    return [(CAPITALISED.sub(swap, text), label) for text, label in reviews]


def mistyped(text: str, rng: random.Random) -> str:
    """Without apostrophes, and with a letter dropped, doubled or swapped in some long words."""

    def slip(match: re.Match[str]) -> str:
        word = match[0]
        i = rng.randrange(2, len(word) - 1)
        head, a, b, tail = word[:i], word[i], word[i + 1], word[i + 2 :]
        return head + rng.choice([b, a + a + b, b + a, *[a + b] * 6]) + tail

    return re.sub(r"[a-z]{5,}", slip, re.sub(r" ?(n?)'", r"\1", text))
