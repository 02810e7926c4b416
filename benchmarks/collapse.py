"""Whether default training ever settles on one answer, on 50 small samples of train splits."""

import random
import string
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import viz_attn
from scripts import corpora

Rows = list[list[str]]  # label, text
CORPORA = ("tweets", "sst2", "yelp-sentences", "trec", "waimai", "online-shopping", "thucnews")
SIZES, UNSEEN = (200, 200, 250, 350, 500), 500
# A model has collapsed if it gives one answer to more than this share of the unseen rows, or if
# its accuracy, averaged over the classes, is less than this far above chance.
ONE_ANSWER, ABOVE_CHANCE = 0.95, 0.05
CYRILLIC = str.maketrans(string.ascii_lowercase, "абвгдежзийклмнопрстуфхцчшщ")


def sources(data: Path) -> Iterator[tuple[str, Rows]]:
    """The bundled word vectors know most of the corpora, so three tasks get no help from them."""
    rows = {name: corpora.table(data / name / "train.tsv.gz") for name in (*CORPORA, "neutral")}
    for name in ("tweets", "yelp-sentences"):
        yield f"{name} in Cyrillic", [[c, t.lower().translate(CYRILLIC)] for c, t in rows[name]]
    yield "opinion or none", rows.pop("neutral") + [["opinion", text] for _, text in rows["sst2"]]
    yield from rows.items()


def judge(learned: Rows, unseen: Rows) -> tuple[float, float, float]:
    """The share of the commonest answer, the mean accuracy of the classes, and that of chance."""
    labels, texts = zip(*learned, strict=True)
    model = viz_attn.train(texts, labels, verbose=False, drop_rare=True)
    truth = np.array([label for label, _ in unseen])
    choices = model.predict([text for _, text in unseen]).argmax(1)
    answers = np.array(model.class_names)[choices]
    recalls = [np.mean(answers[truth == label] == label) for label in np.unique(truth)]
    return np.bincount(choices).max() / len(unseen), float(np.mean(recalls)), 1 / len(recalls)


def run(options: Namespace) -> None:
    collapses = []
    for name, rows in sources(options.data):
        for number, size in enumerate(SIZES):
            sample = random.Random(f"{name}, sample {number}").sample(rows, size + UNSEEN)
            commonest, accuracy, chance = judge(sample[:size], sample[size:])
            collapses.append(commonest > ONE_ANSWER or accuracy < chance + ABOVE_CHANCE)
            print(
                f"{name}, {size} rows: {accuracy:.1%} over the classes, against {chance:.1%}; "
                f"one answer for {commonest:.0%}{'. COLLAPSED' * int(collapses[-1])}",
                flush=True,
            )
    print(f"{sum(collapses)} of {len(collapses)} collapsed.")
