"""Reads the corpora, and keeps every text that is scored on out of training."""

import argparse
import csv
import gzip
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

BUNDLED = Path(__file__).parents[1] / "viz_attn" / "bundled"
CLASS_NAMES = ("negative", "positive")
STAND_INS = ("trec", "ag-news")  # have no dev split, so their train split is scored as one
SENTENCE_END = re.compile(r"(?:<br />)+|(?<=[.!?])\s+(?=[A-Z\"])")

Label = TypeVar("Label")
Rows = list[tuple[str, int]]  # (text, index into CLASS_NAMES)
Targets = list[tuple[str, float]]  # (text, the probability of positive to aim for)


def arguments(description: str | None) -> argparse.ArgumentParser:
    """The arguments that all the scripts share."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="holds <corpus>/<split>.tsv.gz")
    parser.add_argument("--cache", type=Path, default=Path(".training_cache"))
    return parser


def table(path: Path) -> list[list[str]]:
    """The rows of a gzipped, tab-separated file, less its header."""
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


def read(data: Path, corpus: str, split: str) -> Rows:
    """One split of a sentiment corpus, whole."""
    rows = table(data / corpus / f"{split}.tsv.gz")
    return [(text, CLASS_NAMES.index(label)) for label, text in rows]


def own_neutral(model: str) -> list[str]:
    """Model-written facts and remarks, for scoring only."""
    paths = Path(__file__).parent.glob(f"{model}_neutral.txt")
    return [line for path in paths for line in path.read_text(encoding="utf-8").splitlines()]


def fingerprint(text: str) -> str:
    """The same for texts that differ only in case, spacing, punctuation or character width."""
    return re.sub(r"<br />|\W", "", unicodedata.normalize("NFKC", text).casefold())


@cache
def held_out(data: Path) -> frozenset[str]:
    """Fingerprints of every test and dev split, and of the neutral texts kept here."""
    paths = [*data.glob("*/test.tsv.gz"), *data.glob("*/dev.tsv.gz")]
    paths += [data / corpus / "train.tsv.gz" for corpus in STAND_INS]
    texts = [text for path in paths for _, text in table(path)]
    return frozenset(map(fingerprint, texts + own_neutral("*")))


def unseen(data: Path, rows: Iterable[tuple[str, Label]]) -> list[tuple[str, Label]]:
    """The rows that may be trained on."""
    return [row for row in rows if fingerprint(row[0]) not in held_out(data)]


def training_rows(data: Path, corpus: str) -> Rows:
    """A corpus's train split, less whatever is held out."""
    return unseen(data, read(data, corpus, "train"))


@cache
def imdb(data: Path) -> tuple[Rows, Rows]:
    """IMDB has no dev split: the last 2,000 of its shuffled training reviews stand in for one."""
    rows = training_rows(data, "imdb")
    return rows[:-2000], rows[-2000:]


def softened(rows: Rows) -> Targets:
    return [(text, 0.03 + 0.94 * label) for text, label in rows]


def sentences(review: str) -> list[str]:
    return [part.strip() for part in SENTENCE_END.split(review) if part.strip()]
