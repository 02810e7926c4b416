"""The English training text that is not a corpus as it comes: chosen, generated or respelled."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from scripts import corpora
from scripts.corpora import Rows, Targets
from scripts.grammar import Grammar

CAPITALISED = re.compile(r"\b[A-Z][a-z]{2,}\b")
NAME_OR_NUMBER = re.compile(r" [A-Z][a-z]|\d+")
PLOT = re.compile(r"\b(?:he|she|his|her|him)\b", re.IGNORECASE)
REVIEWING = re.compile(
    r"\b(?:i|me|my|you|we|this|(?:film|movie|act|perform|role|direct|cast|play|script|scene|charact"
    r"|plot|writ|watch|talent|portray|screen|story|fan|job|star|oscar|career)\w*)\b",
    re.IGNORECASE,
)
RULES = Path(__file__).with_name("everyday.toml")
OPINIONS = Grammar(RULES)


@cache
def rated(data: Path) -> Targets:
    """The phrases and tweets that people have rated, be it as negative, neutral or positive."""
    opinions = corpora.training_rows(data, "sst2") + corpora.training_rows(data, "tweets")
    neutral = [(text, 0.5) for _, text in corpora.table(data / "neutral" / "train.tsv.gz")]
    return corpora.softened(opinions) + corpora.unseen(data, neutral)


@cache
def review_sentences(data: Path) -> list[str]:
    """The short sentences of IMDB's training reviews, less those that a scored review has too."""
    train, dev = corpora.imdb(data)
    scored = dev + corpora.read(data, "imdb", "test")
    seen = {corpora.fingerprint(s) for review, _ in scored for s in corpora.sentences(review)}
    seen |= corpora.held_out(data)
    found = {corpora.fingerprint(s): s for review, _ in train for s in corpora.sentences(review)}
    return [s for key, s in found.items() if key not in seen and 3 <= len(s.split()) <= 32]


@cache
def names(data: Path) -> Counter[str]:
    """The words of the reviews that are nearly always capitalised."""
    counts = Counter(w for text, _ in corpora.imdb(data)[0] for w in re.findall("[A-Za-z]+", text))
    capitalised = filter(CAPITALISED.match, counts)
    return Counter({w: counts[w] for w in capitalised if counts[w] > 4 * counts[w.lower()]})


@cache
def stories(data: Path) -> list[str]:
    """Sentences that retell a plot: they name someone, and have none of a reviewer's words."""
    told = (s for s in review_sentences(data) if PLOT.search(s) and not REVIEWING.search(s))
    return [s for s in told if any(word in names(data) for word in CAPITALISED.findall(s))]


def opinions_first(data: Path) -> list[str]:
    """The reviews' sentences. Those with names, numbers or characters mostly retell the plot."""
    found = review_sentences(data)
    return sorted(found, key=lambda s: len(NAME_OR_NUMBER.findall(s) + 2 * PLOT.findall(s)))


def for_teacher(data: Path, rng: random.Random) -> Targets:
    """The treebank's whole sentences, and samples of the other rated text and of the stories."""
    trees = corpora.table(data / "sst2" / "train-word-labels.tsv.gz")
    whole = {corpora.fingerprint(words) for words, _ in trees}
    rows = {key: row for row in rated(data) if (key := corpora.fingerprint(row[0])) in whole}
    told = [(story, 0.5) for story in rng.sample(stories(data), 800)]
    return [*rows.values(), *rng.sample(rated(data), 5000), *told]


def everyday(data: Path, count: int, rng: random.Random) -> Rows:
    """Opinions on food, shops, gadgets and daily life, with negation and contrast."""
    ends = [".", ".", ".", "!", ""]
    rows = [
        (OPINIONS.expand("sentence", i % 2, rng) + rng.choice(ends), i % 2) for i in range(count)
    ]
    return corpora.unseen(data, rows)


def remarks(data: Path, plain_words: Sequence[str], count: int, rng: random.Random) -> Targets:
    """Facts, questions, greetings and reports, and the stories that lend them words."""
    rules = (OPINIONS.choices[rule] for rule in ("basic", "quality", "superlative"))
    judging = re.compile("|".join(rf"\b{word}" for rule in rules for side in rule for word in side))
    told = [story for story in stories(data) if not judging.search(story)]
    split = [re.findall(r"[\w']+", story) for story in told]
    spans = [" ".join(s[rng.randrange(len(s)) :][: rng.randint(2, 5)]) for s in split]
    words = {"word": plain_words, "name": list(names(data)), "story": told, "span": spans}
    grammar = Grammar(RULES, words)
    return [(text, 0.5) for text in told + [grammar.expand("remark", 0, rng) for _ in range(count)]]


def off_topic(text: str, rng: random.Random) -> str:
    """The same opinion, of something other than a film."""
    return re.sub(r"\b(?:movie|film)\b", lambda _: OPINIONS.expand("noun", 0, rng), text)


def recast(data: Path, reviews: Rows, rng: random.Random) -> Rows:
    """With most names swapped for others. They tell which film it is, and new films will differ."""
    known, cast = names(data), list(names(data).elements())

    def swap(match: re.Match[str]) -> str:
        return rng.choice(cast) if match[0] in known and rng.random() < 0.8 else match[0]

    return [(CAPITALISED.sub(swap, text), label) for text, label in reviews]


def mistyped(text: str, rng: random.Random) -> str:
    """Without apostrophes, and with a letter dropped, doubled or swapped in some long words."""

    def slip(match: re.Match[str]) -> str:
        word = match[0]
        i = rng.randrange(2, len(word) - 1)
        head, a, b, tail = word[:i], word[i], word[i + 1], word[i + 2 :]
        return head + rng.choice([b, a + a + b, b + a, *[a + b] * 6]) + tail

    return re.sub(r"[a-z]{5,}", slip, re.sub(r" ?(n?)'", r"\1", text))
