"""Scoring a table: IMDB's test reviews against Keras's `predict`, and ten times the rows."""

import time
from argparse import Namespace
from collections.abc import Callable

import numpy as np

import viz_attn
from benchmarks.harness import report
from viz_attn.loading import bundled
from viz_attn.models.birnn import BiRNNModel

KERAS_BATCH = 32  # its default
KERAS_BATCHES = 4  # timed; padded to one length, every batch costs the same


def seconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def keras_seconds(model: BiRNNModel, texts: list[str], length: int) -> float:
    """`predict` alone on ready ids, scaled up from a few batches to all the texts."""
    rows = model.tokenizer.encode_many(texts[: KERAS_BATCH * KERAS_BATCHES]).rows
    ids = np.stack([np.pad(row[:length], (0, max(0, length - len(row)))) for row in rows])

    def predict(some: np.ndarray) -> None:
        model.network.predict(some, KERAS_BATCH, verbose=0)

    predict(ids[: 2 * KERAS_BATCH])  # traces it
    return seconds(predict, ids) * len(texts) / len(ids)


def run(options: Namespace) -> None:
    model, facts = bundled("english")
    classifier = viz_attn.Classifier.restore(model, facts)
    table = viz_attn.read_table(options.data / "imdb" / "test.tsv.gz")
    texts, labels = table.texts, table.labels or []
    tenth, length = len(texts) // 10, model.most_tokens

    viz_attn.evaluate(classifier, texts[:100])  # compiles it
    few = seconds(viz_attn.evaluate, classifier, texts[:tenth], labels[:tenth])
    whole = seconds(viz_attn.evaluate, classifier, texts, labels)
    keras = keras_seconds(model, texts, length)
    report(f"evaluate, {len(texts):,} reviews", whole, keras, f"predict, {length:,} wide", "s")
    print(
        f"Ours includes tokenising. Keras's does not, and is scaled up from {KERAS_BATCHES} "
        f"batches of {KERAS_BATCH}.\nTen times the rows take {whole / few:.1f} times as long: "
        f"{few:.1f} s for {tenth:,}."
    )
