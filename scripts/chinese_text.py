"""The Chinese training text that is not a corpus as it comes: generated, or cut from reviews."""

import random
import re
import string
from collections.abc import Iterable, Sequence
from pathlib import Path

from scripts import corpora
from scripts.chinese_words import dictionary
from scripts.grammar import Grammar

CLAUSE = re.compile(r"[^，。！？；,.!?;~～…\s]+[，。！？；,.!?;~～…\s]*")
PARTS_OF_SPEECH = {"N": "n", "NR": "nr nrt nrfg", "NS": "ns", "NT": "nt j", "NZ": "nz", "V": "v"}
PARTS_OF_SPEECH |= {"VN": "vn", "OTHER": "b c d f j l m p q r s t"}


def grammar(plain: Iterable[str], known: Iterable[str]) -> Grammar:
    """Facts are filled in with the `plain` words. Adjectives and idioms may be any `known` ones."""

    def tagged(words: Iterable[str], tags: str) -> list[str]:
        entries = dictionary()
        return [w for w in words if w[1:] and w in entries and entries[w].tag in tags.split()]

    plain, known = list(plain), list(known)
    words = {rule: tagged(plain, tags) for rule, tags in PARTS_OF_SPEECH.items()}
    words |= {"A": tagged(known, "a ad an z"), "I": tagged(known, "i")}
    words |= {"CHARACTER": [w for w in plain if len(w) == 1], "LETTER": [*string.ascii_lowercase]}
    words |= {"LATIN": [w for w in plain if re.fullmatch("[a-z]+", w)] or words["LETTER"]}
    return Grammar(Path(__file__).with_name("chinese_everyday.toml"), words)


def everyday(
    data: Path, rules: Grammar, facts: int, opinions: int, rng: random.Random
) -> corpora.Targets:
    """Generated texts, each with the probability of positive to aim for."""
    rows = [(rules.expand("neutral", 0, rng), 0.5) for _ in range(facts)]
    return corpora.unseen(data, rows) + judgements(data, rules, "opinion", opinions, rng)


def judgements(
    data: Path, rules: Grammar, rule: str, count: int, rng: random.Random
) -> corpora.Targets:
    rows = [(rules.expand(rule, i % 2, rng), 0.04 + 0.92 * (i % 2)) for i in range(count)]
    return corpora.unseen(data, rows)


def excerpt(reviews: Sequence[str], rng: random.Random) -> str:
    """A few clauses in a row from one review, or from each of two."""

    def clauses(most: int) -> str:
        found = CLAUSE.findall(rng.choice(reviews))
        count = rng.randint(1, most)
        start = rng.randint(0, max(len(found) - count, 0))
        return "".join(found[start : start + count]).rstrip("，,；; ")

    return clauses(3) if rng.random() < 0.7 else f"{clauses(2)}，{clauses(2)}".replace("。，", "。")
