"""Scores what `viz_attn.train` makes with no options: on TREC, THUCNews and SMS spam."""

import argparse
import random
from pathlib import Path

import numpy as np

import viz_attn
from scripts import corpora

Rows = list[tuple[str, str]]  # (text, label)
CORPORA = ("trec", "thucnews", "spam")


def splits(data: Path, corpus: str) -> tuple[Rows, Rows]:
    """The published train and test splits. Spam has none, so a random fifth is held out."""
    if corpus == "spam":
        table = viz_attn.read_table(data / "as-saved" / "spam.csv")
        rows = list(zip(table.texts, map(str, table.labels or []), strict=True))
        random.Random(0).shuffle(rows)
        return rows[len(rows) // 5 :], rows[: len(rows) // 5]
    train, test = (corpora.table(data / corpus / f"{part}.tsv.gz") for part in ("train", "test"))
    return [(text, label) for label, text in train], [(text, label) for label, text in test]


def score(data: Path, corpus: str, seed: int) -> str:
    train, test = splits(data, corpus)
    tested = {corpora.fingerprint(text) for text, _ in test}
    kept = [row for row in train if corpora.fingerprint(row[0]) not in tested]
    model = viz_attn.train([text for text, _ in kept], [label for _, label in kept], seed=seed)
    truth = np.array([label for _, label in test])
    answers = np.array(model.class_names)[model.predict(text for text, _ in test).argmax(1)]
    line = f"{corpus}: {np.mean(answers == truth):.2%} of {len(test):,} test rows"
    if corpus == "spam":
        said, real = answers == "spam", truth == "spam"
        line += f", F1 for spam {2 * (said & real).sum() / (said.sum() + real.sum()):.3f}"
    return (
        f"{line}. {len(train):,} rows, less {len(train) - len(kept)} that occur in the test; "
        f"{model.report.epoch:.1f} epochs in {model.report.seconds:.0f} s."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds the corpora")
    parser.add_argument("--only", nargs="+", choices=CORPORA, default=CORPORA)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for corpus in args.only:
        print(score(args.data, corpus, args.seed), flush=True)


if __name__ == "__main__":
    main()
