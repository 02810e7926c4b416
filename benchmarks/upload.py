"""A 100 MB model, from its files to its first heatmap, beside load_model and a first predict.

Targets: at most twice Keras's time, and four times the model's size in added memory. Every figure
comes from a fresh process that has TensorFlow loaded. Memory counts the reader's process too.
"""

import argparse
import multiprocessing
import statistics
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

import viz_attn
from benchmarks import harness

WORDS, WIDTH, UNITS, MAXLEN = 248_000, 100, 128, 400
TEXT = "The plot is thin, but the acting is wonderful."
PRESET = "Keras Tokenizer"

Cost = tuple[float, float]  # ms, and added MB at the peak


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


def cost(work: Callable[[], object], process: psutil.Process) -> Cost:
    def megabytes() -> float:
        total = process.memory_info().rss
        for child in process.children():
            with suppress(psutil.Error):  # it has just ended
                if "reader" in " ".join(child.cmdline()):  # before exec it mirrors its parent
                    total += child.memory_info().rss
        return total / 1e6

    def watch() -> None:
        while not done.wait(0.02):
            seen.append(megabytes())

    seen, done = [megabytes()], threading.Event()
    (watcher := threading.Thread(target=watch)).start()
    start = time.perf_counter()
    work()
    elapsed = time.perf_counter() - start
    done.set()
    watcher.join()
    return 1000 * elapsed, max(seen) - seen[0]


def in_keras(model: Path) -> Cost:
    import keras

    viz_attn.load_classifier().explain(TEXT)
    ids = np.ones((1, MAXLEN), np.int32)
    return cost(lambda: keras.saving.load_model(model).predict(ids, verbose=0), psutil.Process())


def in_python(model: Path) -> Cost:
    viz_attn.load_classifier().explain(TEXT)
    files = [model, model.with_name("tokenizer.json")]
    return cost(
        lambda: viz_attn.load_classifier(files, preset=PRESET).explain(TEXT), psutil.Process()
    )


def on_the_page(model: Path) -> Cost:
    """With the upload itself, and a click on a preset."""
    with harness.serve() as address, harness.chromium() as browser:
        [server] = [p for p in psutil.Process().children() if "streamlit" in p.cmdline()]
        page = browser.new_page()
        page.set_default_timeout(300_000)
        for path in "/", "/model":  # the first waits for the server's own model to load
            page.goto(address + path)
            page.locator(".va-word").first.wait_for()

        def upload() -> None:
            files = [model, model.with_name("tokenizer.json")]
            page.locator("input[type=file]").set_input_files(files)
            page.get_by_role("button", name=PRESET).click()
            page.get_by_text(f"fixes the length at {MAXLEN}").wait_for()

        return cost(upload, server)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    fresh = multiprocessing.get_context("spawn")

    def median(measure: Callable[[Path], Cost], model: Path) -> list[float]:
        costs = []
        for _ in range(repeats):
            with fresh.Pool(1) as pool:
                costs.append(pool.apply(measure, [model]))
        return [statistics.median(column) for column in zip(*costs, strict=True)]

    with tempfile.TemporaryDirectory() as folder:
        with fresh.Pool(1) as pool:
            pool.apply(write_files, [Path(folder)])
        for model in Path(folder, "model.keras"), Path(folder, "model.h5"):
            keras_ms, _ = median(in_keras, model)
            for place, measure in {"in Python": in_python, "on the page": on_the_page}.items():
                ms, mb = median(measure, model)
                name = f"{model.suffix} {place}"
                harness.report(f"{name}: first heatmap", ms, keras_ms, "load_model + predict")
                harness.report(f"{name}: memory", mb, model.stat().st_size / 1e6, "its file", "MB")


if __name__ == "__main__":
    main()
