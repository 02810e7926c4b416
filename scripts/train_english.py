"""Trains `english` from what prepare_english.py made."""

import json
import random
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf
from scipy.special import expit
from sklearn.linear_model import Ridge
from tensorflow import Tensor

from scripts import corpora, english_text, fitting, gating
from scripts.fitting import encode
from viz_attn.arrays import FloatArray
from viz_attn.explain.classifier import Classifier
from viz_attn.models.birnn import BiRNNModel
from viz_attn.nn import BiRNNAttention
from viz_attn.text.tokens import Subwords

TURNING_WORDS = "not n't no never nothing without but yet however although though too than"
LONGEST_SENTENCE = 40


class Stage(NamedTuple):
    epochs: int
    taught: int  # sentences labelled by the teacher, in each epoch
    reviews: int  # whole IMDB reviews, in each epoch
    rate: float
    sparsity: float  # the price of an open gate, which spreads the saliences apart
    agreement: float = 0  # the weight of the loss that pulls attention toward leave-one-out
    push: float = 0  # how far adversarial training moves the words; it also swaps names


STAGES = [
    Stage(epochs=1, taught=40_000, reviews=23_000, rate=3e-3, sparsity=0.015),
    Stage(epochs=4, taught=80_000, reviews=3000, rate=3e-3, sparsity=0.002),
    Stage(epochs=1, taught=40_000, reviews=23_000, rate=2e-3, sparsity=0.002, push=0.5),
    Stage(epochs=3, taught=80_000, reviews=23_000, rate=2e-3, sparsity=0.001, push=0.22),
    Stage(1, taught=80_000, reviews=23_000, rate=1e-3, sparsity=0.004, push=0.22, agreement=0.15),
]


def word_ratings(data: Path, tokenizer: Subwords, features: FloatArray) -> FloatArray:
    """The treebank's ratings of words, extended to all: (vocab, 2), signed and as a strength."""
    ids = tokenizer.backend.get_vocab()
    ratings = {
        ids[word]: int(label) - 2
        for words, labels in corpora.table(data / "sst2" / "train-word-labels.tsv.gz")
        for word, label in zip(words.split(), labels.split(), strict=True)
        if word in ids
    }
    targets = [(rating, abs(rating)) for rating in ratings.values()]
    return Ridge(100).fit(features[list(ratings)], targets).predict(features)


def starting_vectors(data: Path, cache: Path, tokenizer: Subwords) -> FloatArray:
    """Salience, three measures of sentiment, the teacher's view, and general meaning."""
    saved = np.load(cache / "english-vectors.npz")
    meaning = saved["meaning"] / np.linalg.norm(saved["meaning"], axis=1, keepdims=True)
    features = [fitting.principal(meaning, 320), fitting.principal(saved["sentiment"], 64)]
    rating, strength = word_ratings(data, tokenizer, np.hstack(features)).T
    reviews = encode(tokenizer, corpora.imdb(data)[0])
    tweets = encode(tokenizer, corpora.training_rows(data, "tweets"))
    ratios = [fitting.log_count_ratios(lessons, len(meaning)) for lessons in (reviews, tweets)]

    counts = np.bincount([i for ids, _ in reviews for i in ids], minlength=len(meaning))
    strength = np.clip(np.maximum(strength, np.abs(ratios).max(0)[:, 0]), 0, 1)
    salience = -2.5 + 2.5 * strength - 0.6 * (1 - strength) * np.log1p(counts / 1000)
    salience[tokenizer.encode(TURNING_WORDS).ids] = -0.5
    columns = [salience / gating.SCALE, rating, *ratios]
    columns += [0.25 * fitting.principal(saved["sentiment"], 12)]
    return np.column_stack([*columns, 0.25 * fitting.principal(meaning, 144)])


def softened(rows: corpora.Rows) -> list[tuple[str, float]]:
    return [(text, 0.03 + 0.94 * label) for text, label in rows]


def short_texts(data: Path, cache: Path, count: int, rng: random.Random) -> list[tuple[str, float]]:
    """One epoch's sentences, each with the probability of positive to aim for."""
    lines = (cache / "english-labels.jsonl").read_text().splitlines()[:count]
    taught = [(text, float(expit(odds / 2.5))) for text, odds in map(json.loads, lines)]
    taught = [(english_text.off_topic(t, rng) if rng.random() < 0.3 else t, p) for t, p in taught]
    gold = corpora.training_rows(data, "sst2") + corpora.training_rows(data, "tweets")
    gold += [row for row in corpora.training_rows(data, "tweets") if row[1]]  # evens the classes
    gold += english_text.everyday(data, 25_000, rng)
    rows = taught + softened(gold)
    rows = [(english_text.mistyped(t, rng) if rng.random() < 0.1 else t, p) for t, p in rows]
    return corpora.unseen(data, rows)


def train(
    network: BiRNNAttention, tokenizer: Subwords, number: int, data: Path, cache: Path
) -> None:
    def loss(x: Tensor, present: Tensor, targets: Tensor) -> Tensor:
        x = fitting.noisy(x)
        if stage.push:
            x = fitting.pushed(network, x, present, targets, stage.push)
        odds, attention = fitting.run(network, x, present)
        total = fitting.cross_entropy(targets, odds) + stage.sparsity * gating.openness(x, present)
        if stage.agreement:
            total += stage.agreement * tf.cond(
                tf.shape(x)[1] <= LONGEST_SENTENCE,
                lambda: gating.disagreement(network, x, present, odds, attention),
                lambda: 0.0,
            )
        return total

    stage, rng, order = STAGES[number], random.Random(number), np.random.default_rng(number)
    reviews, batches = corpora.imdb(data)[0], []
    for _ in range(stage.epochs):
        chosen = rng.sample(reviews, min(stage.reviews, len(reviews)))
        chosen = english_text.recast(chosen, rng) if stage.push else chosen
        rows = short_texts(data, cache, stage.taught, rng) + softened(chosen)
        batches += fitting.batches(encode(tokenizer, rows), order)
    fitting.fit(network, batches, loss, stage.rate, vector_rate=0.04)


def main() -> None:
    args = corpora.arguments(__doc__).parse_args()
    keras.utils.set_random_seed(0)
    tokenizer = Subwords((args.cache / "english-tokenizer.json").read_text(encoding="utf-8"))
    network = fitting.new_network(starting_vectors(args.data, args.cache, tokenizer))
    gating.wire(network)
    for number in range(len(STAGES)):
        checkpoint = args.cache / f"english-{number}.weights.h5"
        if not checkpoint.exists():
            train(network, tokenizer, number, args.data, args.cache)
            network.save_weights(checkpoint)
        network.load_weights(checkpoint)
    network = fitting.halved(network)
    classifier = Classifier(
        BiRNNModel(network, tokenizer, trained_to_agree=True), corpora.CLASS_NAMES
    )
    classifier.save(corpora.BUNDLED / "english.keras")


if __name__ == "__main__":
    main()
