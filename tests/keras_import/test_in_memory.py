"""`load_classifier` on a model in memory gives what that model's own `predict` does."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers, ops

from viz_attn import InputError, load_classifier

CORPUS = [
    "A fine film, truly fine.",
    "It wasn't good: never again!",
    "the plot is thin<br />but fun",
]
TEXTS = ["A fine plot", "It WASN'T fun,<br />truly zzz.", " ".join(CORPUS)]


class Raffel(layers.Layer):
    def build(self, shape):
        self.W = self.add_weight((shape[-1], 1), name="W")

    def score(self, h):
        return ops.tanh(ops.matmul(h, self.W))

    def call(self, h):
        return ops.sum(ops.softmax(self.score(h), 1) * h, 1)


class Unheard(Raffel):
    def score(self, h):
        return ops.sin(3 * ops.matmul(h, self.W))


def stack(pooling=Raffel, activation="softmax"):
    return [
        layers.Embedding(20, 4),
        layers.Dense(3, "tanh"),
        pooling(name="mine"),
        layers.Dense(2, activation),
    ]


def randomised(model):
    random = np.random.default_rng(0)
    model.set_weights([random.normal(size=w.shape) for w in model.get_weights()])
    return model


def on_ids(length=8, **options):
    return randomised(keras.Sequential([keras.Input((length,)), *stack(**options)]))


def vectorizer(**options):
    layer = layers.TextVectorization(output_sequence_length=8, **options)
    layer.adapt(CORPUS)
    return layer


def same(classifier, expected):
    np.testing.assert_allclose(classifier.predict(TEXTS), expected, atol=1e-5)


@pytest.mark.parametrize("where", ["beside", "sequential", "functional"])
def test_a_vectorizer_leaves_nothing_to_ask(where):
    words, inner = vectorizer(), on_ids()
    text = keras.Input((1,), dtype="string")
    model = {
        "beside": lambda: inner,
        "sequential": lambda: keras.Sequential([words, inner]),
        "functional": lambda: keras.Model(text, inner(words(text))),
    }[where]()
    classifier = load_classifier(model, tokenizer=words if where == "beside" else None)
    same(classifier, inner(words(TEXTS)))
    assert not classifier.unchecked


def test_the_owner_s_own_cleaning_runs_and_its_words_are_found_as_typed(tmp_path):
    def clean(text):
        return tf.strings.regex_replace(
            tf.strings.regex_replace(tf.strings.lower(text), "<br />", " "), r"[^\w ]", ""
        )

    words, model = vectorizer(standardize=clean), on_ids()
    classifier = load_classifier(model, tokenizer=words)
    same(classifier, model(words(TEXTS)))
    assert classifier.explain(TEXTS[1]).tokens == ("It", "WASN'T", "fun", "truly", "zzz")
    with pytest.raises(InputError, match="TextVectorization has a standardize"):
        classifier.save(tmp_path / "m.keras")


@pytest.fixture(scope="module")
def tokenizer():
    fitted = tf.keras.preprocessing.text.Tokenizer(oov_token="<unk>")
    fitted.fit_on_texts(CORPUS)
    return fitted


def padded(tokenizer, **options):
    return keras.utils.pad_sequences(tokenizer.texts_to_sequences(TEXTS), 8, **options)


def test_padding_is_asked_for_or_found_from_examples(tokenizer):
    model = on_ids()
    expected = np.asarray(model(padded(tokenizer, truncating="post")))
    with pytest.raises(InputError, match=r"(?s)padding.*truncating"):
        load_classifier(model, tokenizer=tokenizer)
    examples = dict(zip(TEXTS, expected, strict=True))
    same(load_classifier(model, tokenizer=tokenizer, examples=examples), expected)


def test_a_subclass_that_gives_logits_with_a_bare_word_index(tokenizer):
    class Mine(keras.Model):
        def __init__(self):
            super().__init__()
            self.steps = stack(Unheard, None)

        def call(self, x):
            for step in self.steps:
                x = step(x)
            return x

    (model := Mine())(ids := padded(tokenizer))
    settings = {"maxlen": 8, "padding": "pre", "truncating": "pre", "oov_id": 1}
    settings |= {"tokenizer": tokenizer.word_index, "preset": "Keras Tokenizer"}
    with pytest.raises(InputError, match="output_activation"):
        load_classifier(randomised(model), **settings)
    same(load_classifier(model, output_activation="softmax", **settings), ops.softmax(model(ids)))


def test_it_is_saved_if_the_catalogue_reproduces_it_and_else_the_layer_is_named(tmp_path):
    words, model, path = vectorizer(), on_ids(), tmp_path / "m.keras"
    load_classifier(model, tokenizer=words, class_names=["no", "yes"]).save(path)
    same(again := load_classifier(path), model(words(TEXTS)))
    assert again.class_names == ("no", "yes") and not again.unchecked
    with pytest.raises(InputError, match=r"the layer mine \(Unheard\)"):
        load_classifier(on_ids(pooling=Unheard), tokenizer=words).save(path)
    same(load_classifier(path), model(words(TEXTS)))


def test_what_is_missing_or_out_of_reach_is_said():
    with pytest.raises(InputError, match="tokenizer="):
        load_classifier(on_ids())
    with pytest.raises(InputError, match="has 20 rows"):
        load_classifier(on_ids(), tokenizer={"a": 30})
    sentences = keras.Input((3, 8))
    with pytest.raises(InputError, match="by sentence"):
        load_classifier(
            keras.Model(sentences, layers.TimeDistributed(on_ids())(sentences)), tokenizer=["a"]
        )
    with pytest.raises(InputError, match="in memory"):
        load_classifier("english", tokenizer=["a"])
