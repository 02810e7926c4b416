"""Writes the files beside it with the release ce411bc, and records what that release made of them.

    git worktree add ../released ce411bc
    cd ../released && PYTHONPATH=. python ../viz-attn/tests/released/make_fixtures.py

It uses that release's module names. Never run it with a later one: add to the fixtures instead.
"""

import io
import json
import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import streamlit
from streamlit.testing.v1 import AppTest
from viz_attn.keras_words import KerasWords

import viz_attn
from viz_attn.nn import BiRNNAttention
from viz_attn.sharing import address, parcels, store

HERE = Path(__file__).resolve().parent
TEXTS = ["The soup was cold, but the staff was kind.", "Good zzyzx", "we never come back " * 4]
WORDS = "the was soup cold but staff kind good we never come back"
TOPICS = ["soup", "staff", "room", "bill", "view"]
ROWS = [
    (f"{a} the {b} was {c}", b)
    for a in ("well", "today", "sadly", "again")
    for b in TOPICS
    for c in ("cold", "kind", "good")
]


def made_up(classes, words=None, **options):
    sizes = {"vocab_size": 20, "embedding_dim": 4, "units": 3, "classes": len(classes)}
    network = BiRNNAttention(**sizes | options)
    network(np.ones((1, options.get("maxlen") or 3), "int32"))
    network.set_weights([np.random.normal(0, 0.7, w.shape) for w in network.get_weights()])
    vocabulary = {word: i for i, word in enumerate(WORDS.split(), 3)}
    return viz_attn.Classifier(network, KerasWords(vocabulary, **words or {}), classes)


def classifiers():
    texts, labels = zip(*ROWS, strict=True)
    small = {"pretrained": False, "embedding_dim": 8, "units": 4, "verbose": False}
    trained = viz_attn.train(
        texts, labels, epochs=30, stop_early=False, learning_rate=0.05, **small
    )
    case = Path("tests/weights/k3_mask_stops")
    upload = json.loads((case / "expected.json").read_text())
    files = [case / name for name in upload["files"]]
    raffel = made_up(
        ("no", "yes"),
        {"start_id": 1, "oov_id": 2},
        cell="gru_reset_before",
        recurrent_activation="hard_sigmoid_keras2",
        pooling="raffel",
        pooling_options={"bias": True},
        maxlen=12,
        rnn_skips_padding=False,
        attention_skips_padding=False,
    )
    return {
        "trained": trained,
        "unchecked": viz_attn.load_classifier(files, **upload["settings"]),
        "raffel": replace(raffel, padding="pre", truncating="pre", trained_to_agree=True),
        "labels": made_up(
            ("rude", "spam", "sad"),
            cell="lstm",
            units=[3, 2],
            pooling="key_query",
            dense_size=[5],
            dense_activation="tanh",
            last_activation="sigmoid",
        ),
    }


def outputs(classifier):
    explained = [classifier.explain(text) for text in TEXTS]
    return {
        "class_names": classifier.class_names,
        "unchecked": classifier.unchecked,
        "trained_to_agree": classifier.trained_to_agree,
        "probabilities": classifier.predict(TEXTS).tolist(),
        "tokens": [each.tokens for each in explained],
        "attention": [each.attention.tolist() for each in explained],
        "contributions": [each.contributions.tolist() for each in explained],
    }


def links(ids, words):
    """Name → the page, and a value that is not the default for each of its parameters."""
    text = "The plot is thin, but the acting is wonderful. 好 🙂"
    view = {"layer": 1, "head": 1, "style": "lines", "pin": [2, 1], "zoom": [1, 0, 3]}
    heads = {"text": text, "model": "tiny", "mask": "none", "sort": "entropy", "off": [[0, 1]]}
    steps = {"steps": True, "step": "scores", "query": 3, "key": 2, "guesses": True}
    return {
        "classifier": (
            "classifier",
            {
                "text": text,
                "model": "english-raffel",
                "colour": "leave_one_out",
                "even": True,
                "struck": [[4, 8]],
                "more": ["words", "trust", "compare", "how"],
                "other_model": ids["raffel"],
                "other_text": "Never again.",
            },
        ),
        "own classifier": (
            "classifier",
            {
                "text": TEXTS[0],
                "model": ids["labels"],
                "label": "spam",
                "colour": "contribution",
            },
        ),
        "heads": ("heads", heads | view | steps | {"aside": True}),
        "merged heads": ("heads", heads | {"words": True, "mean": True, "layer": 2}),
        "own maps": ("heads", view | {"file": ids["maps"], "aside": True}),
        "masks": (
            "masks",
            {
                "text": text,
                "model": "tiny",
                "layer": 2,
                "head": 1,
                "mask": "prefix",
                "prefix": 3,
                "window": "on",
                "reach": 4,
                "padding": "right",
                "pad": 3,
                "padding_as": ["v_mask"],
                "edits": [[1, 0, 0], [0, 5, 1]],
            }
            | dict.fromkeys(["jobs", "bug", "code", "table", "how"], True),
        ),
        "positions": (
            "positions",
            {
                "text": "Man bites dog",
                "other": "Dog man bites",
                "model": "tiny",
                "length": 12,
                "width": 16,
                "head": 3,
                "encodings": ["rotary", "alibi"],
                "views": ["similarity"],
                "how": True,
            },
        ),
        "dataset": (
            "dataset",
            {
                "model": ids["trained"],
                "table": ids["table"],
                "colour": "contribution",
                "cell": [3, 3],
                "cell_page": 1,
                "classes": {"bill": None},
                "matching": True,
                "words_for": "soup",
                "word": ["soup", words[-1]],
                "more": ["words", "predictions"],
            },
        ),
        "unlabelled dataset": (
            "dataset",
            {
                "model": ids["raffel"],
                "table": ids["unlabelled"],
                "class": 0,
                "more": ["trust"],
                "verdict": "too short",
                "verdict_page": 1,
            },
        ),
        "dataset's words": (
            "dataset",
            {"model": ids["trained"], "table": ids["table"], "word_page": 1},
        ),
        "own model": ("model", {"model": ids["unchecked"], "text": TEXTS[0]}),
        "own layer": (
            "model",
            view
            | {
                "model": ids["layer"],
                "x": ids["vectors"],
                "layer": 0,
                "causal": True,
                "padded": 2,
            },
        ),
        "training": (
            "model",
            {
                "part": "train",
                "table": ids["table"],
                "trained": ids["trained"],
                "epochs": 3,
                "cell": "lstm",
                "units": 32,
                "pooling": "raffel",
                "pretrained": False,
                "seed": 7,
            },
        ),
    }


def visit(page, query):
    """The address that the page writes, which adds the defaults and the weights' checksums."""
    streamlit.page_link = lambda *_, **__: None  # it looks for pages beside the main script
    app = AppTest.from_string("import app\napp.main()", default_timeout=600)
    app.switch_page(str(Path.cwd() / "pages" / f"{page}.py"))
    app.query_params = query | {"v": "1", "end": "1"}
    app.run()
    assert not app.exception, app.exception
    problems = [w.value for w in app.warning if "restored" in w.value]
    if problems or "end" in app.query_params or not query.items() <= app.query_params.items():
        print("PROBLEM", page, problems, query, app.query_params)
    return app.query_params


def main():
    keras.utils.set_random_seed(0)
    for folder in ("models", "store"):
        shutil.rmtree(HERE / folder, ignore_errors=True)
    (HERE / "models").mkdir()
    os.environ[store.SETTING] = str(HERE / "store")
    expected, ids = {"texts": TEXTS, "classifiers": {}}, {}

    def put(name, kind, value):
        ids[name] = store.id_of(store.Store().put(parcels.pack(kind, name, value)))

    for name, classifier in (models := classifiers()).items():
        classifier.save(HERE / "models" / f"{name}.keras")
        expected["classifiers"][name] = outputs(classifier)
        put(name, "classifier", classifier)

    layer = viz_attn.load_attention_layer("tests/weights/k2_multi_head/weights.h5", heads=3)
    layer.save(HERE / "models" / "layer.keras")
    np.save(stream := io.BytesIO(), x := np.random.normal(size=(6, 10)).round(2))
    maps = layer.attend(x, a_mask="history_only")
    expected["layer"] = {
        "x": x.tolist(),
        "weights": maps.weights.tolist(),
        "output": maps.output.tolist(),
    }
    put("layer", "layer", layer)
    put("vectors", "vectors", parcels.Vectors(stream.getvalue()))

    weights = np.random.dirichlet(np.ones(4), (2, 2, 4)) * (visible := np.tri(4))
    maps = viz_attn.AttentionMaps.from_arrays(
        weights,
        ["Le", "Ġch", "at", "Ġdort"],
        key_tokens=["The", "cat", "sleep", "##s"],
        visible=visible,
    )
    sides = [[side.text, side.tokens, side.spans] for side in (maps.queries, maps.source)]
    expected["maps"] = {
        "weights": maps.weights.tolist(),
        "visible": maps.visible.tolist(),
        "sides": sides,
    }
    put("maps", "maps", maps)

    with tempfile.TemporaryDirectory() as folder:
        lines = [
            "text,topic",
            *map(",".join, ROWS),
            ",soup",
            *(f"good {i},view" for i in range(12)),
        ]
        (path := Path(folder, "stays.csv")).write_text("\n".join(lines))
        table = viz_attn.read_table(path)
        put("table", "table", table)
        put("unlabelled", "table", viz_attn.read_table(path, label_column=False))
    expected["table"] = vars(table)

    words = [each.word for each in viz_attn.relied_words(models["trained"], table.texts)["soup"]]
    expected["links"] = {}
    for name, (page, values) in links(ids, words).items():
        query = visit(page, {key: address.encode(value) for key, value in values.items()})
        expected["links"][name] = {"page": page, "query": query}
    put("view", "view", expected["links"]["masks"]["query"])
    put("long view", "view", {"text": "Fine. " * 1_100, "model": ids["raffel"], "even": "true"})
    (HERE / "expected.json").write_text(json.dumps(expected | {"ids": ids}) + "\n")


if __name__ == "__main__":
    main()
