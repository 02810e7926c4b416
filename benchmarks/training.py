"""An epoch on SST-2 against plain Keras `fit`, and against a tenth of the rows."""

import random
import time
from argparse import Namespace
from typing import Any

import numpy as np

import viz_attn
from benchmarks.harness import report
from viz_attn.arrays import IntArray
from viz_attn.models.birnn import BiRNNModel
from viz_attn.nn import ContextPooling
from viz_attn.training.run import Trained, Training

import keras  # isort: skip (viz_attn.nn chooses its backend)

OPTIONS: dict[str, Any] = {"epochs": 1, "batch_size": 64, "adversarial": 0}  # SST-2's defaults
KERAS_BATCHES = 40  # timed; padded to one length, every batch costs the same


def epoch(rows: list[tuple[str, str]]) -> tuple[float, float, Trained]:
    """Seconds from the texts to the model, and of those the seconds after the first step."""
    began = time.perf_counter()
    training = Training([text for text, _ in rows], [label for _, label in rows], **OPTIONS)
    times = [time.perf_counter() for _ in training.run()]
    return times[-1] - began, times[-1] - times[1], training.result


def keras_seconds(model: BiRNNModel, ids: IntArray, labels: IntArray) -> float:
    """The same network in Keras's own layers, fitted on these ids after two batches to warm up."""
    a, layers, size = model.network.architecture, keras.layers, OPTIONS["batch_size"]
    plain = keras.Sequential(
        [
            layers.Embedding(a.vocab_size, a.embedding_dim, mask_zero=True),
            layers.Dropout(a.dropout),
            layers.Bidirectional(layers.GRU(a.units, return_sequences=True)),
            ContextPooling(**(a.pooling_options or {})),
            layers.Dropout(a.dropout),
            layers.Dense(a.classes, "softmax"),
        ]
    )
    plain.compile("adam", "sparse_categorical_crossentropy")
    plain.fit(ids[: 2 * size], labels[: 2 * size], size, verbose=0)
    began = time.perf_counter()
    plain.fit(ids, labels, size, verbose=0)
    return time.perf_counter() - began


def run(options: Namespace) -> None:
    table = viz_attn.read_table(options.data / "sst2" / "train.tsv.gz")
    rows = list(zip(table.texts, map(str, table.labels or []), strict=True))
    random.Random(0).shuffle(rows)

    whole, steps, model = epoch(rows)
    tenth, tenth_steps, _ = epoch(rows[: len(rows) // 10])
    timed = KERAS_BATCHES * OPTIONS["batch_size"]
    kind = model.model
    assert isinstance(kind, BiRNNModel)
    ids = kind.pad(kind.tokenizer.encode_many([text for text, _ in rows]).rows)[:timed]
    labels = np.array([model.class_names.index(label) for _, label in rows[:timed]])
    baseline = keras_seconds(kind, ids, labels) * model.report.training_rows / timed

    report(f"an epoch of {model.report.training_rows:,} rows", whole, baseline, "Keras fit", "s")
    report("the same, against a tenth of the rows", whole, tenth, "a tenth", "s")
    report("the same, less the time to set up", steps, tenth_steps, "a tenth", "s")
    print(
        "Our time includes the vocabulary, tracing and validation. Keras's leaves those out, and "
        f"is scaled up from {timed:,} rows, padded to the longest text: {ids.shape[1]} tokens."
    )
