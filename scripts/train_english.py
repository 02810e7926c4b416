"""Trains `english` from what prepare_english.py made."""

import json
import random
from functools import partial
from pathlib import Path

import keras
import numpy as np
from sklearn.linear_model import Ridge

from scripts import corpora, english_text, fitting, gating
from scripts.corpora import Targets, softened
from scripts.fitting import Batch, Stage, encode
from viz_attn.arrays import FloatArray
from viz_attn.explain.classifier import Classifier
from viz_attn.models.birnn import BiRNNModel
from viz_attn.text.tokens import Subwords
from viz_attn.training.vocabulary import words_of

TURNING_WORDS = "not n't no never nothing without but yet however although though too than"
TEMPERATURE = 1.1  # brings the dev news under a median confidence of 65%; it changes no answer
stage_of = partial(Stage, slack=0.5, focus=0.4, pushed_from=64)
STAGES = [  # each with the number of whole reviews in each of its epochs
    (stage_of(rate=3e-3, sparsity=0.01), [22_000]),
    (stage_of(rate=3e-3, sparsity=0.001, push=0.3), [3000, 3000, 22_000]),
    (stage_of(rate=2e-3, sparsity=0.001, push=0.22), [22_000] * 3),
    (stage_of(rate=1e-3, sparsity=0.008, push=0.22, agreement=0.25, slack=0.2), [22_000]),
    (stage_of(rate=7e-4, sparsity=0.004, push=0.2, pushed_from=0, tau=0.1, slack=0.2), [22_000]),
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


def short_texts(data: Path, cache: Path, plain_words: list[str], rng: random.Random) -> Targets:
    """One epoch's phrases, sentences and tweets."""
    taught = json.loads((cache / "english-labels.json").read_text()).items()
    rows = [(english_text.off_topic(t, rng) if rng.random() < 0.3 else t, p) for t, p in taught]
    rows += english_text.rated(data)
    tweets = corpora.training_rows(data, "tweets")
    rows += softened(tweets + [row for row in tweets if row[1]])  # again, to even the three kinds
    rows += softened(english_text.everyday(data, 25_000, rng))
    rows += english_text.remarks(data, plain_words, 20_000, rng)
    rows = [(english_text.mistyped(t, rng) if rng.random() < 0.1 else t, p) for t, p in rows]
    return corpora.unseen(data, rows)


def main() -> None:
    args = corpora.arguments(__doc__).parse_args()
    data, cache = args.data, args.cache
    tokenizer = Subwords((cache / "english-tokenizer.json").read_text(encoding="utf-8"))
    vectors = starting_vectors(data, cache, tokenizer)
    mild = np.flatnonzero(np.abs(vectors[:, 1:3]).max(1) < 0.3)  # by rating, and in the reviews
    plain_words = [word for word in np.array(words_of(tokenizer))[mild].tolist() if word.isalpha()]

    def epoch(reviews: int, seed: int) -> list[Batch]:
        rng = random.Random(seed)
        chosen = english_text.recast(data, rng.sample(corpora.imdb(data)[0], reviews), rng)
        rows = short_texts(data, cache, plain_words, rng) + softened(chosen)
        return fitting.batches(encode(tokenizer, rows), np.random.default_rng(seed))

    keras.utils.set_random_seed(0)
    network = fitting.new_network(vectors)
    for number, (stage, epochs) in enumerate(STAGES):
        checkpoint = cache / f"english-{number}.weights.h5"
        if not checkpoint.exists():
            lessons = [b for i, n in enumerate(epochs) for b in epoch(n, 100 * number + i)]
            fitting.train(network, lessons, stage)
            network.save_weights(checkpoint)
        network.load_weights(checkpoint)
    network.classifier.set_weights([w / TEMPERATURE for w in network.classifier.get_weights()])
    model = BiRNNModel(fitting.halved(network), tokenizer, trained_to_agree=True)
    Classifier(model, corpora.CLASS_NAMES).save(corpora.BUNDLED / "english.keras")


if __name__ == "__main__":
    main()
