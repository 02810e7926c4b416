"""A 100 MB model, from its files to its first heatmap, beside load_model and a first predict.

Targets: at most twice Keras's time, and four times the model's size in added memory.
Every figure comes from a fresh process that has TensorFlow loaded. Memory counts the reader's too.
"""

import multiprocessing
import statistics
import tempfile
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import viz_attn
from benchmarks import harness
from benchmarks.harness import Cost, cost

WORDS, WIDTH, UNITS, MAXLEN = 248_000, 100, 128, 400
TEXT = "The plot is thin, but the acting is wonderful."
SETTINGS: dict[str, Any] = {
    "padding": "post",
    "truncating": "post",
    "attention_skips_padding": False,
}
ANSWERS = {
    "short texts padded": "End",
    "long texts cut": "End",
    "attention skip": "No",
}


def write_files(folder: Path) -> None:
    import keras
    import tensorflow as tf

    from viz_attn.nn import RaffelPooling

    model = keras.Sequential(
        [
            keras.Input((MAXLEN,), dtype="int32"),
            keras.layers.Embedding(WORDS, WIDTH),
            keras.layers.Bidirectional(keras.layers.GRU(UNITS, return_sequences=True)),
            RaffelPooling(bias=True),
            keras.layers.Dense(2, "softmax"),
        ]
    )
    model.save(folder / "model.keras")
    model.save(folder / "model.h5")
    tokenizer = tf.keras.preprocessing.text.Tokenizer(WORDS)
    tokenizer.fit_on_texts([TEXT, *(f"word{i}" for i in range(WORDS))])
    (folder / "tokenizer.json").write_text(tokenizer.to_json())


def in_keras(model: Path) -> Cost:
    import keras

    viz_attn.load_classifier().explain(TEXT)
    ids = np.ones((1, MAXLEN), np.int32)
    return cost(lambda: keras.saving.load_model(model).predict(ids, verbose=0), psutil.Process())


def in_python(model: Path) -> Cost:
    viz_attn.load_classifier().explain(TEXT)
    files = [model, model.with_name("tokenizer.json")]
    return cost(lambda: viz_attn.load_classifier(files, **SETTINGS).explain(TEXT), psutil.Process())


def on_the_page(model: Path) -> Cost:
    """With the upload itself, and three answers."""
    with harness.serve() as address, harness.chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(300_000)
        for path in "/", "/model":  # the first waits for the server's own model to load
            page.goto(address + path)
            page.locator(".va-word").first.wait_for()

        def upload() -> None:
            files = [model, model.with_name("tokenizer.json")]
            page.locator("input[type=file]").set_input_files(files)
            for question, answer in ANSWERS.items():
                page.get_by_role("combobox", name=question).click()
                page.get_by_role("option", name=answer, exact=True).click()
            page.get_by_text(f"fixes the length at {MAXLEN}").wait_for()

        return cost(upload, harness.server())


def only_sent(model: Path) -> Cost:
    """What any Streamlit app pays to receive these files."""
    receiver = (*harness.STREAMLIT, Path(__file__).with_name("receive.py"))
    with harness.serve(receiver) as address, harness.chromium() as browser:
        page = browser.new_page()
        page.goto(address)
        page.get_by_text("0 arrived").wait_for()

        def upload() -> None:
            files = [model, model.with_name("tokenizer.json")]
            page.locator("input[type=file]").set_input_files(files)
            page.get_by_text("2 arrived").wait_for()

        return cost(upload, harness.server())


def run(options: Namespace) -> None:
    places = {"in Python": in_python, "on the page": on_the_page, "only sent": only_sent}
    fresh = multiprocessing.get_context("spawn")

    def median(measure: Callable[[Path], Cost], model: Path) -> list[float]:
        costs = []
        for _ in range(options.repeats):
            with fresh.Pool(1) as pool:
                costs.append(pool.apply(measure, [model]))
        return [statistics.median(column) for column in zip(*costs, strict=True)]

    with tempfile.TemporaryDirectory() as folder:
        with fresh.Pool(1) as pool:
            pool.apply(write_files, [Path(folder)])
        for model in Path(folder, "model.keras"), Path(folder, "model.h5"):
            keras_ms, _ = median(in_keras, model)
            for place, measure in places.items():
                ms, mb = median(measure, model)
                name = f"{model.suffix} {place}"
                harness.report(f"{name}: time", ms, keras_ms, "load_model + predict")
                size = model.stat().st_size / 1e6
                harness.report(f"{name}: memory", mb, size, "its file", "MB")
