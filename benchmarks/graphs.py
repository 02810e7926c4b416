"""Keras models of other shapes, opened from their files.

Targets: at 32 tokens `explain` takes at most a fifth of Keras's `predict`, and ten times the layers
cost at most ten times the loading.
"""

import json
import statistics
import tempfile
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

import viz_attn
from benchmarks.harness import median_ms, report

WORDS, TOKENS = [f"w{i}" for i in range(5_000)], 32
SETTINGS: dict[str, Any] = {"preset": "Keras Tokenizer", "oov_id": None}
SETTINGS |= {"padding": "post", "truncating": "post"}


def write_model(path: Path, blocks: int) -> Any:
    """A transformer of so many blocks, or with none an LSTM whose attention is made of layers."""
    import keras
    from keras import layers

    ids = keras.Input((TOKENS,), dtype="int32")
    x = layers.Embedding(len(WORDS) + 1, 64)(ids)
    for _ in range(blocks):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 32)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(64)(layers.Dense(128, "relu")(x)))
    if blocks:
        pooled = layers.GlobalAveragePooling1D()(x)
    else:
        h = layers.LSTM(64, return_sequences=True)(x)
        pooled = layers.Flatten()(layers.Dot(1)([layers.Softmax(1)(layers.Dense(1)(h)), h]))
    model = keras.Model(ids, layers.Dense(2, "softmax")(pooled))
    model.save(path)
    return model


def run(options: Namespace) -> None:
    rows = np.random.default_rng(0).integers(1, len(WORDS), (10 * options.repeats, TOKENS))
    texts = [" ".join(WORDS[i - 1] for i in row) for row in rows]
    loading = {}
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "model.keras"), Path(folder, "words.json")]
        files[1].write_text(json.dumps({word: i for i, word in enumerate(WORDS, 1)}))
        for name, blocks in {"LSTM": 0, "2 blocks": 2, "20 blocks": 20}.items():
            model, times = write_model(files[0], blocks), []
            for _ in range(options.repeats):
                start = time.perf_counter()
                classifier = viz_attn.load_classifier(files, **SETTINGS)
                classifier.explain(texts[0])
                times.append(1000 * (time.perf_counter() - start))
            loading[blocks] = statistics.median(times)
            expected = model.predict(rows[:1], verbose=0)
            np.testing.assert_allclose(classifier.predict(texts[:1]), expected, atol=1e-4)
            theirs = median_ms(lambda row, model=model: model.predict(row[None], verbose=0), rows)  # type: ignore[misc]
            ours = median_ms(classifier.explain, texts)
            report(f"explain, {name}, {TOKENS} tokens", ours, theirs, "Keras's predict")
    report("load and first explain, 20 blocks", loading[20], loading[2], "2 blocks")
