"""Save small models as Keras users do, each with the outputs that Keras itself computed.

Run it once in each environment of README.md. It writes the cases that belong to that one, or
those that are named.
Nothing here uses viz_attn, so the cases are an independent reference.
"""

import json
import shutil
import string
import sys
import zlib
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

ERA = {"2.3": "old", "2.1": "k2"}.get(keras.__version__[:3], "k3")
if ERA == "old" and "--standalone" not in sys.argv:
    keras, ERA = tf.keras, "tf22"
L = keras.layers
Tokenizer = tf.keras.preprocessing.text.Tokenizer
FILTERS = Tokenizer().filters
CORPUS = [
    "the soup was cold and the waiter wasn't sorry but the bread was good",
    "a warm room kind staff and a well made bed so we will come back",
    "never again the café charged us twice for Éclairs and tea it's rude",
]
TEXTS = [
    "the bread was good",
    "we will never come back and the soup was cold but the staff was kind so it's a good room",
    "the zeppelin was quixotic and warm",
    "The BED,honestly, wasn't well-made; Éclairs (so GOOD)!",
    "cold\r\ntea\u00a0and\tbread",
    "rude",
]


class Pooling(L.Layer):
    """The attention layers that people copy from one another."""

    def __init__(self, kind="raffel", size=None, bias=True, flat=False, masked=False, **kwargs):
        super().__init__(**kwargs)
        self.kind, self.size, self.biased, self.flat, self.masked = kind, size, bias, flat, masked
        self.supports_masking = True

    def build(self, shape):
        length, width = shape[1], int(shape[2])
        column = () if self.flat else (1,)
        size = self.size or width
        if self.kind == "raffel":
            shapes = {"W": (width, *column), "b": (length, *column)}
        else:
            shapes = {"W": (width, size), "b": (size,), "u": (size, *column)}
        for name, own in shapes.items():
            if name != "b" or self.biased:
                weight = self.add_weight(name=f"{self.name}_{name}", shape=own, initializer="zeros")
                setattr(self, name, weight)

    def attend(self, h, mask):
        keys = tf.tensordot(h, tf.reshape(self.W, (h.shape[-1], -1)), 1)
        if self.biased:
            keys += tf.reshape(self.b, (-1, keys.shape[-1]))
        scores = keys if self.kind == "key_query" else tf.tanh(keys)
        if self.kind != "raffel":
            scores = tf.tensordot(scores, tf.reshape(self.u, (-1, 1)), 1)
        powers = tf.exp(scores[..., 0])
        if self.masked:
            powers *= tf.cast(mask, "float32")
        return powers / tf.reduce_sum(powers, 1, True), keys if self.kind == "key_query" else h

    def call(self, h, mask=None):
        weights, values = self.attend(h, mask)
        return tf.reduce_sum(weights[..., None] * values, 1)

    def compute_mask(self, inputs, mask=None):
        return None

    def compute_output_shape(self, shape):
        return shape[0], (self.size if self.kind == "key_query" else None) or shape[2]

    def get_config(self):
        return {"name": self.name}


class Subclassed(keras.Model):
    """Its layers are attributes, created in the order given and called in the order of `calls`."""

    def __init__(self, calls, **layers):
        super().__init__()
        self.calls = calls
        for name, layer in layers.items():
            setattr(self, name, layer)

    def call(self, x, stop=None):
        for name in self.calls.split()[:stop]:
            x = getattr(self, name)(x)
        return x

    def get_config(self):
        return {"calls": self.calls}


class Heads(L.Layer):
    """The bert4keras form, with other attribute names."""

    def __init__(self, heads, key_size, head_size, out, bias, scale, activation=None):
        super().__init__()
        self.heads, self.scale = heads, scale
        self.wq = L.Dense(heads * key_size, activation, use_bias=bias)
        self.wk = L.Dense(heads * key_size, activation, use_bias=bias)
        self.wv = L.Dense(heads * head_size, activation, use_bias=bias)
        self.combine = L.Dense(out, use_bias=bias)

    def call(self, x, return_attention_scores=False):
        q, k, v = (tf.stack(tf.split(w(x), self.heads, -1), 1) for w in (self.wq, self.wk, self.wv))
        weights = tf.nn.softmax(tf.matmul(q, k, transpose_b=True) * self.scale)
        output = self.combine(tf.concat(tf.unstack(weights @ v, axis=1), -1))
        return (output, weights) if return_attention_scores else output

    def get_config(self):
        return {}


def bi(cell, units, **options):
    return L.Bidirectional(cell(units, return_sequences=True, **options))


def functional(maxlen, *layers, dtype="int32"):
    x = ids = keras.Input((maxlen,), dtype=dtype)
    for layer in layers:
        x = layer(x)
    return keras.Model(ids, x)


def randomise(model, folder):
    random = np.random.RandomState(zlib.crc32(folder.name.encode()))
    for weight in model.trainable_weights:
        weight.assign(random.normal(0, 0.6, tuple(weight.shape)).astype("float32"))


def pad(rows, maxlen, padding, truncating):
    return tf.keras.preprocessing.sequence.pad_sequences(rows, maxlen, "int32", padding, truncating)


def tokenizer_file(folder, twice=False, **options):
    """Fit and save a Tokenizer. `twice` saves it as the Keras guide does: JSON inside JSON."""
    tokenizer = Tokenizer(**options)
    tokenizer.fit_on_texts(CORPUS)
    text = json.dumps(tokenizer.to_json()) if twice else tokenizer.to_json()
    (folder / "tok.json").write_text(text)
    return len(tokenizer.word_index) + 1, tokenizer.texts_to_sequences(TEXTS)


def word_list(folder):
    """A list with a start token, for text that is only split: case and punctuation stay."""
    words = ["[PAD]", "[CLS]", "[UNK]", *sorted(set(" ".join(CORPUS).split()))]
    (folder / "words.txt").write_text("\n".join(words) + "\n", encoding="utf-8")
    rows = [[1] + [words.index(w) if w in words else 2 for w in text.split()] for text in TEXTS]
    settings = {"split": "whitespace", "lower": False, "filters": "", "index_offset": 0}
    return len(words), rows, {**settings, "start_id": 1, "oov_id": 2}


def vectorizer(**options):
    where = L.experimental.preprocessing if ERA == "tf22" else L
    layer = where.TextVectorization(**options)
    layer.adapt(np.array(CORPUS))
    return layer, np.array(layer(tf.constant(TEXTS)[:, None]))


def record(folder, **expected):
    files = sorted(path.name for path in folder.iterdir() if path.name != "checkpoint")
    version = f"tensorflow {tf.__version__} / keras {keras.__version__}"
    expected = {"written_by": version, "files": files, **expected}
    text = json.dumps(expected, default=lambda array: np.round(array.astype(float), 7).tolist())
    (folder / "expected.json").write_text(text + "\n")


def record_classifier(folder, model, ids, settings, inputs=None, finish=np.asarray):
    inputs = ids if inputs is None else inputs
    probabilities = np.asarray(finish(model.predict(inputs, verbose=0)))
    if probabilities.shape[1] == 1:
        probabilities = np.hstack([1 - probabilities, probabilities])
    [pooling] = [layer for layer in model.layers if isinstance(layer, Pooling)]
    if isinstance(model, Subclassed):
        called = [getattr(model, name) for name in model.calls.split()]
        h = model.call(tf.constant(ids), stop=called.index(pooling))
    else:
        h = keras.Model(model.inputs[0], pooling.input).predict(inputs, verbose=0)
    attention = np.asarray(pooling.attend(tf.constant(h), ids != 0)[0])
    examples = [
        {"text": text, "ids": ids[i], "probabilities": probabilities[i], "attention": attention[i]}
        for i, text in enumerate(TEXTS)
    ]
    narrowed = pooling.kind == "key_query" and pooling.size  # no other formula gives that width
    formula = {} if narrowed else {"pooling": pooling.kind}
    settings = {**formula, "attention_skips_padding": pooling.masked, **settings}
    record(folder, kind="classifier", settings=settings, examples=examples)


def record_heads(folder, layer, width, save, settings, arguments=1, **call):
    inputs = keras.Input((None, width))
    model = keras.Model(inputs, layer(*[inputs] * arguments, **call))
    randomise(model, folder)
    save(model)
    x = np.random.RandomState(0).normal(size=(1, 4, width)).astype("float32")
    output, weights = layer(*[tf.constant(x)] * arguments, return_attention_scores=True, **call)
    run = {"name": "no mask", "q_mask": None, "v_mask": None, "a_mask": None}
    run.update(attention=np.asarray(weights[0]), output=np.asarray(output[0]))
    record(folder, kind="multi_head", settings=settings, input=x[0], runs=[run])


def zip_away(folder, name):
    shutil.make_archive(str(folder / name), "zip", str(folder), name)
    shutil.rmtree(folder / name)


def sides(padding, truncating):
    return {"padding": padding, "truncating": truncating}


def unrecorded(output, skips=False, gates="sigmoid", **more):
    """What a file with no config leaves out."""
    facts = {"rnn_skips_padding": skips, "recurrent_activation": gates, "cell_activation": "tanh"}
    return {**facts, "output_activation": output, **more}


# Keras 2.3 and TensorFlow 2.2, from 2020


def old_flat_raffel(folder):
    """The Kaggle classic: flat W and b, as long as each other, and six independent labels."""
    size, rows = tokenizer_file(folder, twice=True)
    model = functional(
        10,
        L.Embedding(size, 6),
        L.SpatialDropout1D(0.2),
        bi(L.GRU, 5, recurrent_activation="hard_sigmoid"),
        Pooling(flat=True),
        L.Dense(7, activation="relu"),
        L.Dense(6, activation="sigmoid"),
    )
    randomise(model, folder)
    model.save(str(folder / "toxic.hdf5"))
    record_classifier(folder, model, pad(rows, 10, "pre", "pre"), sides("pre", "pre"))


def old_json_and_weights(folder):
    """model.to_json() beside save_weights(), and the softmax as a layer of its own."""
    _, rows = tokenizer_file(folder, num_words=500, oov_token="UNK")
    layers = [L.Embedding(500, 2, input_length=9), bi(L.LSTM, 3), Pooling("context", flat=True)]
    model = keras.Sequential([*layers, L.Dense(3), L.Activation("softmax")])
    randomise(model, folder)
    model.save_weights(str(folder / "best.h5"))
    (folder / "model.json").write_text(model.to_json())
    record_classifier(folder, model, pad(rows, 9, "post", "pre"), sides("post", "pre"))


def tf22_savedmodel(folder):
    """It has no keras_metadata.pb: the configs lie in saved_model.pb."""
    size, rows = tokenizer_file(folder, oov_token="<unk>")
    rnn = bi(L.GRU, 4, recurrent_activation="hard_sigmoid")
    model = functional(8, L.Embedding(size, 5), rnn, Pooling(), L.Dense(1, activation="sigmoid"))
    randomise(model, folder)
    model.save(str(folder / "export"))
    zip_away(folder, "export")
    record_classifier(folder, model, pad(rows, 8, "pre", "post"), sides("pre", "post"))


def tf22_vectorizer(folder):
    """The first TextVectorization kept its words in a table in the checkpoint."""
    words, ids = vectorizer(output_sequence_length=9)
    layers = [L.Embedding(40, 4), bi(L.GRU, 3, recurrent_activation="hard_sigmoid"), Pooling()]
    model = functional(1, words, *layers, L.Dense(2, activation="softmax"), dtype="string")
    randomise(model, folder)
    model.save(str(folder / "export"))
    zip_away(folder, "export")
    record_classifier(folder, model, ids, {}, tf.constant(TEXTS)[:, None])


# Keras 2.15


def k2_cudnn_stack(folder):
    """CuDNN layers can be saved, but not run, without a GPU. Keras converts them as it loads."""
    size, rows = tokenizer_file(folder)

    def build(lstm, gru):
        last = L.Dense(1, activation="sigmoid")
        return functional(
            11, L.Embedding(size, 7), bi(lstm, 5), bi(gru, 4), Pooling(flat=True), last
        )

    saved = build(tf.compat.v1.keras.layers.CuDNNLSTM, tf.compat.v1.keras.layers.CuDNNGRU)
    randomise(saved, folder)
    saved.save_weights(str(folder / "gpu.h5"))
    model = build(L.LSTM, L.GRU)
    model.load_weights(str(folder / "gpu.h5"))
    settings = {**sides("pre", "pre"), "output_activation": "sigmoid"}
    record_classifier(folder, model, pad(rows, 11, "pre", "pre"), settings)


def k2_cudnn_model(folder):
    size, rows = tokenizer_file(folder, char_level=True)

    def build(gru):
        pooling = Pooling("context", 5, flat=True)
        return functional(
            30, L.Embedding(size, 4), bi(gru, 4), pooling, L.Dense(3, activation="softmax")
        )

    saved = build(tf.compat.v1.keras.layers.CuDNNGRU)
    randomise(saved, folder)
    saved.save(str(folder / "gpu.h5"))
    model = build(L.GRU)
    model.load_weights(str(folder / "gpu.h5"))
    record_classifier(folder, model, pad(rows, 30, "post", "post"), sides("post", "post"))


def k2_training_checkpoint(folder):
    """tf.train.Checkpoint around a model whose layers are all equally wide."""
    size, rows, settings = word_list(folder)
    model = Subclassed(
        "words zz_first aa_second pool ffn head",
        words=L.Embedding(size, 8, mask_zero=True),
        zz_first=bi(L.LSTM, 4),
        aa_second=bi(L.GRU, 4, reset_after=False),
        pool=Pooling("key_query", masked=True),
        ffn=keras.Sequential([L.Dense(8, activation="elu"), L.Dense(8, activation="elu")]),
        head=L.Dense(3, activation="softmax"),
    )
    ids = pad(rows, 12, "post", "post")
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.fit(ids, np.arange(6) % 3, verbose=0)
    randomise(model, folder)
    state = tf.train.Checkpoint(step=tf.Variable(1), opt=model.optimizer, net=model)
    state.save(str(folder / "ckpt"))
    settings.update(unrecorded("softmax", True, dense_activation="elu"))
    record_classifier(folder, model, ids, {**settings, "maxlen": 12, "truncating": "post"})


def k2_vectorizer_savedmodel(folder):
    """Its vocabulary lies only in constants of the graph."""
    words, ids = vectorizer(max_tokens=25, output_sequence_length=12)
    head = keras.Sequential([L.Dense(5), L.ReLU(), L.Dropout(0.5), L.Dense(2, "softmax")])
    layers = [L.Embedding(25, 6), bi(L.GRU, 3, recurrent_activation="hard_sigmoid"), Pooling()]
    model = functional(1, words, *layers, head, dtype="string")
    randomise(model, folder)
    model.save(str(folder / "1"))
    zip_away(folder, "1")
    record_classifier(folder, model, ids, {}, tf.constant(TEXTS)[:, None])


def k2_vectorizer_keras(folder):
    """Characters, no biases anywhere, and logits for an output."""
    words, ids = vectorizer(split="character", output_sequence_length=25)
    layers = [L.Embedding(40, 5, mask_zero=True), bi(L.LSTM, 4, use_bias=False)]
    layers += [Pooling(bias=False, flat=True, masked=True), L.Dense(4, use_bias=False)]
    model = functional(1, words, *layers, dtype="string")
    randomise(model, folder)
    model.save(str(folder / "chars.keras"))
    settings = {"output_activation": "softmax"}
    record_classifier(folder, model, ids, settings, tf.constant(TEXTS)[:, None], tf.nn.softmax)


def k2_context_no_bias(folder):
    size, rows = tokenizer_file(folder, split="a", lower=False)
    pooling = Pooling("context", bias=False, flat=True)
    model = functional(7, L.Embedding(size, 3), bi(L.GRU, 3), pooling, L.Dense(2, "softmax"))
    randomise(model, folder)
    model.save_weights(str(folder / "w.h5"))
    settings = unrecorded("softmax", maxlen=7, **sides("pre", "post"))
    record_classifier(folder, model, pad(rows, 7, "pre", "post"), settings)


def k2_builtin_heads(folder):
    layer = L.MultiHeadAttention(3, 2, 4, output_shape=5)
    record_heads(folder, layer, 7, lambda m: m.save_weights(str(folder / "mha")), {}, 2)


def k2_builtin_heads_h5(folder):
    layer = L.MultiHeadAttention(2, 3, use_bias=False)
    record_heads(folder, layer, 6, lambda m: m.save(str(folder / "mha.h5")), {}, 2)


def k2_square_heads(folder):
    layer = Heads(2, 3, 3, 6, bias=True, scale=3**-0.5)
    record_heads(folder, layer, 6, lambda m: m.save(str(folder / "mha.keras")), {"heads": 2})


def k2_causal_heads(folder):
    layer = L.MultiHeadAttention(2, 3)
    record_heads(
        folder, layer, 6, lambda m: m.save(str(folder / "mha.h5")), {}, 2, use_causal_mask=True
    )


def k2_relu_heads(folder):
    """A SavedModel keeps the config of each dense layer inside the author's own."""

    def save(model):
        model.save(str(folder / "export"))
        zip_away(folder, "export")

    record_heads(folder, Heads(2, 3, 3, 6, True, 3**-0.5, "relu"), 6, save, {"heads": 2})


def k2_relu_cells(folder):
    """The config records each cell's activation."""
    size, rows = tokenizer_file(folder, oov_token=True)
    rnns = bi(L.LSTM, 3, activation="relu"), bi(L.GRU, 3, activation="elu")
    model = functional(9, L.Embedding(size, 4), *rnns, Pooling(), L.Dense(2, "softmax"))
    randomise(model, folder)
    model.save(str(folder / "relu.h5"))
    record_classifier(folder, model, pad(rows, 9, "pre", "pre"), sides("pre", "pre"))


# Keras 3


def k3_mask_stops(folder):
    """Keras 3.16 gives the mask to the first RNN alone."""
    size, rows = tokenizer_file(folder, oov_token="?")
    layers = [L.Embedding(size, 5, mask_zero=True), bi(L.GRU, 4), bi(L.LSTM, 3), Pooling(flat=True)]
    model = functional(13, *layers, L.Dense(2, "softmax"))
    randomise(model, folder)
    model.save(folder / "stack.keras")
    settings = sides("post", "post")
    record_classifier(folder, model, pad(rows, 13, "post", "post"), settings)


def k3_legacy_h5(folder):
    """The old format with the new hard sigmoid, and a different activation in each dense layer."""
    size, rows = tokenizer_file(folder, filters=string.digits)
    layers = [L.Embedding(size + 1, 4), bi(L.LSTM, 5, recurrent_activation="hard_sigmoid")]
    layers += [Pooling("key_query", 3), L.Dense(6, "gelu"), L.Dense(6, "swish")]
    model = keras.Sequential([keras.Input((9,)), *layers, L.Dense(3, "sigmoid")])
    randomise(model, folder)
    model.save(folder / "legacy.h5")
    record_classifier(folder, model, pad(rows, 9, "pre", "pre"), sides("pre", "pre"))


def k3_eleven_layers(folder):
    """dense_10 comes after dense_9, although the file lists it after dense_1."""
    size, rows, settings = word_list(folder)
    layers = [L.Embedding(size, 4), L.Dropout(0.1), bi(L.GRU, 2, dropout=0.1), Pooling(bias=False)]
    layers += [L.Dense(4, "tanh") for _ in range(11)]
    model = functional(8, *layers, L.Dense(2, "softmax"))
    randomise(model, folder)
    model.save_weights(folder / "deep.weights.h5")
    settings.update(unrecorded("softmax", dense_activation="tanh", maxlen=8, **sides("pre", "pre")))
    record_classifier(folder, model, pad(rows, 8, "pre", "pre"), settings)


def k3_unordered(folder):
    """Two layers of one shape whose order nothing records, and a context layer with a column."""
    size, rows = tokenizer_file(folder)
    model = Subclassed(
        "lookup encoder summary mix adjust verdict",
        lookup=L.Embedding(size, 5),
        encoder=bi(L.LSTM, 3),
        summary=Pooling("context", 4),
        mix=L.Dense(6, "relu", name="mix"),
        adjust=L.Dense(6, "relu", name="adjust"),
        verdict=L.Dense(1, "sigmoid"),
    )
    ids = pad(rows, 10, "post", "pre")
    model(ids)
    randomise(model, folder)
    model.save(folder / "mine.keras")
    settings = unrecorded("sigmoid", dense_activation="relu", **sides("post", "pre"))
    record_classifier(folder, model, ids, {**settings, "layer_order": "mix, adjust"})


def k3_export(folder):
    """model.export() writes a SavedModel with no configs."""
    size, rows = tokenizer_file(folder)
    layers = [L.Embedding(size, 5), L.Dropout(0.1), bi(L.GRU, 4), Pooling(), L.Dense(8, "relu")]
    model = functional(9, *layers, L.Dense(8, "relu"), L.Dense(2, "softmax"))
    randomise(model, folder)
    model.export(str(folder / "served"))
    zip_away(folder, "served")
    settings = unrecorded("softmax", dense_activation="relu", **sides("post", "post"))
    record_classifier(folder, model, pad(rows, 9, "post", "post"), settings)


def k3_given_vocabulary(folder):
    """The vocabulary lies in the config, and a function of the author's cleans the text."""
    words = L.TextVectorization(
        standardize=clean, vocabulary=sorted(set(CORPUS[0].split())), output_sequence_length=11
    )
    layers = [L.Embedding(13, 4), bi(L.GRU, 5, reset_after=False), Pooling("key_query")]
    model = functional(1, words, *layers, L.Dense(3, "softmax"), dtype="string")
    randomise(model, folder)
    model.save(folder / "given.keras")
    texts = tf.constant(TEXTS)[:, None]
    settings = {"lower": True, "filters": FILTERS}
    record_classifier(folder, model, np.array(words(texts)), settings, texts)


def clean(text):
    return tf.strings.regex_replace(tf.strings.lower(text, "utf-8"), r"[!-&(-/:-@[-`{-~]", " ")


def k3_unscaled_heads(folder):
    layer = Heads(4, 2, 2, 8, bias=False, scale=1.0)
    settings = {"heads": 4, "scaled": False}
    record_heads(folder, layer, 8, lambda m: m.save_weights(folder / "a.weights.h5"), settings)


def k3_causal_heads(folder):
    layer = L.MultiHeadAttention(2, 3)
    record_heads(
        folder, layer, 6, lambda m: m.save(folder / "mha.keras"), {}, 2, use_causal_mask=True
    )


def k3_relu_weights(folder):
    """Nothing records the cell's activation. The Tokenizer was fitted on lists of tokens."""
    tokenizer = Tokenizer(oov_token="")
    tokenizer.fit_on_texts([text.split() for text in [*CORPUS, TEXTS[3]]])
    (folder / "tok.json").write_text(tokenizer.to_json())
    rows = tokenizer.texts_to_sequences([text.split() for text in TEXTS])
    layers = [L.Embedding(len(tokenizer.word_index) + 1, 4), bi(L.LSTM, 3, activation="relu")]
    model = functional(9, *layers, Pooling(), L.Dense(2, "softmax"))
    randomise(model, folder)
    model.save_weights(folder / "relu.weights.h5")
    settings = unrecorded("softmax", cell_activation="relu", split="whitespace", filters="")
    record_classifier(
        folder, model, pad(rows, 9, "pre", "pre"), {**settings, **sides("pre", "pre")}
    )


if __name__ == "__main__":
    for name, make in list(globals().items()):
        if name.startswith(f"{ERA}_") and (name in sys.argv or not globals().keys() & sys.argv):
            folder = Path(__file__).parent / name
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            keras.backend.clear_session()
            make(folder)
            print("wrote", name)
