"""Attention is found by its values in models that say nothing of it."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers, ops

from viz_attn import Classifier, InputError
from viz_attn.models.keras_model import KerasModel
from viz_attn.text.keras_words import KerasWords

WORDS = KerasWords({word: i + 2 for i, word in enumerate("abcdefgh")}, oov_id=1)
TEXT, T = "a h c zz b", 7
IDS = np.array([[2, 9, 4, 1, 3, 0, 0]])


class ByHand(layers.Layer):
    """Raffel's pooling as Kaggle has it: no softmax, and a mask before the division."""

    def build(self, shape):
        self.w = self.add_weight((shape[-1], 1))

    @tf.function
    def call(self, h, present):
        a = ops.exp(ops.tanh(ops.matmul(h, self.w)))[..., 0] * ops.cast(present, "float32")
        a /= ops.sum(a, 1, keepdims=True) + 1e-7
        return ops.sum(h * a[..., None], 1), a


def by_hand(x, ids):
    return ByHand()(layers.GRU(4, return_sequences=True)(x), ids != 0)


def repeated(x, ids):
    """The weights are copied T times on their way, so they look like a square map."""
    a = layers.Softmax()(layers.Flatten()(layers.Dense(1, "tanh")(x)))
    spread = layers.Permute((2, 1))(layers.RepeatVector(T)(a))
    return ops.sum(layers.Dense(T)(x) * spread, 1), a


def down_the_rows(x, ids):
    a = layers.Softmax(axis=1)(layers.Dense(1)(x))
    return ops.concatenate([ops.sum(a * x, 1), ops.max(x, 1)], 1), a[..., 0]


def masked_again(x, ids):
    a = ops.softmax(layers.Dense(1)(x)[..., 0]) * ops.cast(ids != 0, "float32")
    a /= ops.sum(a, 1, keepdims=True)
    return ops.sum(a[..., None] * x, 1), a


def heads(x, ids):
    y, a = layers.MultiHeadAttention(2, 3)(x, x, return_attention_scores=True)
    return ops.mean(x + y, 1), ops.mean(a, (1, 2))


def first_token(x, ids):
    y, a = layers.Attention()([x, x], return_attention_scores=True)
    return y[:, 0], a[:, 0]


def turned(x, ids):
    """The tokens lie along the last axis, where a layer's units usually do."""
    a = layers.Dense(T, "softmax")(layers.Flatten()(x))
    return ops.sum(layers.Permute((2, 1))(layers.Dense(T)(x)) * a[:, None], 2), a


def votes(x, ids):
    a = ops.softmax(layers.Dense(1)(x)[..., 0])
    return ops.sum(a * layers.Dense(1)(x)[..., 0], 1, keepdims=True), a


def gated(h):
    """A softmax over units, of which there are as many as tokens."""
    return h * layers.Dense(T, "softmax")(h)


def then_gated(x, ids):
    pooled, a = down_the_rows(x, ids)
    return gated(layers.Dense(T)(pooled)), a


def build(form, classes=2, activation="softmax", length=T, with_attention=True):
    """A model that gives its answer and, as the reference, its attention."""
    ids = keras.Input((length,), dtype="int32")
    pooled, a = form(layers.Embedding(10, 5, name="words")(ids), ids)
    answer = layers.Dense(classes, activation)(pooled)
    model, random = (
        keras.Model(ids, [answer, a] if with_attention else answer),
        np.random.default_rng(0),
    )
    model.set_weights([0.7 * random.normal(size=w.shape) for w in model.get_weights()])
    return model


def opened(model, maxlen=T, **options):
    kind = KerasModel(lambda ids: tf.nest.flatten(model(ids))[0], WORDS, maxlen, **options)
    return Classifier(kind, tuple(f"class {i}" for i in range(max(2, kind.outputs))))


@pytest.mark.parametrize(
    "form",
    [by_hand, repeated, down_the_rows, masked_again, heads, first_token, turned, votes, then_gated],
)
def test_the_attention_and_the_answer_are_keras_s(form):
    model = build(form, classes=T)  # the answer, too, is T shares that add up to 1
    classifier, (answer, attention) = opened(model), model(IDS)
    result = classifier.explain(TEXT)
    assert classifier.model.layers == 1
    np.testing.assert_allclose(result.probabilities, answer[0], atol=1e-5)
    np.testing.assert_allclose(result.attention, attention[0, :5], atol=1e-5)
    assert result.padding_attention == pytest.approx(np.sum(attention[0, 5:]), abs=1e-5)


@pytest.fixture(scope="module", params=[(1, "sigmoid"), (3, "softmax")])
def pooled(request):
    return build(masked_again, *request.param)


def logit_margin(model, result, x, a=None):
    """`masked_again` once more, in TensorFlow, from the embeddings of the five words."""
    score, head = (layer for layer in model.layers if isinstance(layer, layers.Dense))
    a = tf.nn.softmax(score(x)[..., 0]) if a is None else a
    logits = tf.reduce_sum(a[..., None] * x, 1) @ head.kernel + head.bias
    return tf.reduce_sum(logits * result.direction.astype("float32"), -1)


def test_every_measure_matches_a_gradient_tape(pooled):
    classifier = opened(pooled)
    study, x = classifier.study(TEXT), pooled.get_layer("words")(IDS[:, :5])
    a = pooled(IDS)[1][:, :5]
    path = tf.constant((np.arange(400, dtype="float32") + 0.5) / 400)[:, None, None] * x
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([a, path])
        now = logit_margin(pooled, study.explanation, x, a)
        along = logit_margin(pooled, study.explanation, path)
    np.testing.assert_allclose(
        study.scores("contribution"), (a * tape.gradient(now, a))[0], atol=1e-5
    )
    integral = (tape.gradient(along, path).numpy().mean(0) * x[0].numpy()).sum(1)
    np.testing.assert_allclose(study.scores("integrated_gradients"), integral, atol=5e-3)
    shorter = np.array([np.append(np.delete(IDS[0], i), 0) for i in range(5)])
    p = np.asarray(pooled(np.r_[IDS, shorter])[0])
    p = np.c_[1 - p, p] if p.shape[1] == 1 else p
    np.testing.assert_allclose(
        study.scores("leave_one_out"), (p[0] - p[1:])[:, p[0].argmax()], atol=1e-5
    )
    assert classifier.check(TEXT).curves.keys() > {"attention", "integrated_gradients"}

    even = classifier.evenly.explain(TEXT)
    assert even.attention == pytest.approx([0.2] * 5)
    assert even.margin == pytest.approx(
        float(logit_margin(pooled, even, x, tf.fill((1, 5), 0.2))[0]), abs=1e-5
    )


def test_gradients_pass_through_a_recurrent_layer():
    model = build(by_hand)
    study = opened(model).study(TEXT)
    found = study.scores("integrated_gradients").sum()
    model.get_layer("words").set_weights([np.zeros((10, 5))])
    blank = np.log(model(IDS)[0][0]) @ study.explanation.direction
    assert found == pytest.approx(study.explanation.margin - blank, rel=0.02)


def test_a_batch_gives_what_each_text_gives_alone_at_any_length():
    classifier = opened(model := build(heads, 3, length=None), None)
    texts = ["a b", "", "h g f e d c b a a b", "c d", TEXT]
    for text, found, p in zip(
        texts, classifier.explain_many(texts), classifier.predict(texts), strict=True
    ):
        if text:
            np.testing.assert_allclose(p, model(WORDS.encode(text).ids[None])[0][0], atol=1e-5)
            np.testing.assert_allclose(
                found.contributions, classifier.explain(text).contributions, atol=1e-5
            )


def test_stacked_layers_are_all_returned_and_either_can_colour_the_text():
    ids = keras.Input((T,), dtype="int32")
    x, real, maps = layers.Embedding(10, 6)(ids), ids != 0, []
    for _ in range(2):
        layer = layers.MultiHeadAttention(
            2, 3, kernel_initializer=keras.initializers.RandomNormal(0, 3)
        )
        y, a = layer(
            x, x, attention_mask=real[:, None], use_causal_mask=True, return_attention_scores=True
        )
        x, maps = x + y, [*maps, a]
    answer = layers.Dense(2, "softmax")(layers.GlobalAveragePooling1D()(x, mask=real))
    model = keras.Model(ids, [answer, *maps])
    classifier = Classifier(KerasModel(model, WORDS, T), ("no", "yes"))
    expected = np.concatenate(model(IDS)[1:])[..., :5, :5]
    found = classifier.attend(TEXT)
    assert found.tokens == tuple(TEXT.split()) and (found.visible == np.tri(5)).all()
    np.testing.assert_allclose(found.weights, expected, atol=1e-5)
    for each, layer in [(classifier, 1), (classifier.coloured_by(0), 0)]:
        np.testing.assert_allclose(
            each.explain(TEXT).attention, expected[layer].mean((0, 1)), atol=1e-5
        )


def test_the_maps_of_a_model_that_sees_padding_cover_it():
    maps = opened(build(heads), padding="pre").attend(TEXT)
    assert maps.tokens == ("[PAD]", "[PAD]", *TEXT.split()) and maps.weights.shape == (1, 2, T, T)


def test_a_tanh_is_noted_only_where_it_limits_the_weights():
    def bounded(x, ids):
        a = layers.Softmax(axis=1)(layers.Dense(1, "tanh")(x))
        return ops.sum(a * x, 1), a

    for form, noted in [(bounded, True), (down_the_rows, False)]:
        notes = opened(build(form, length=40), 40).explain(TEXT).notes
        assert any("more than 15.93%" in note for note in notes) == noted  # e² / (e² + 39)


def test_bare_logits_need_their_activation():
    model = build(down_the_rows, activation=None)
    with pytest.raises(InputError, match="output_activation"):
        opened(model)
    expected = tf.nn.softmax(model(IDS)[0])
    np.testing.assert_allclose(
        opened(model, activation="softmax").predict([TEXT]), expected, atol=1e-5
    )


def test_the_tokens_of_a_window_share_its_weight_and_its_contribution():
    def windowed(x, ids):
        h = layers.MaxPooling1D(2)(layers.Conv1D(4, 2)(x))  # of tokens 0-2, 2-4 and 4-6
        a = layers.Softmax(1)(layers.Dense(1)(h))
        return ops.sum(h * a, 1), a

    model = build(windowed)
    a, b, c = np.ravel(model(IDS)[1])
    result = opened(model).explain(TEXT)
    expected = np.array([a, 2 * a, a + b, 2 * b, b + c]) / 4
    np.testing.assert_allclose(result.attention, expected, atol=1e-6)
    assert result.padding_attention == pytest.approx(3 * c / 4, abs=1e-6)
    assert result.contributions[1] == pytest.approx(2 * result.contributions[0], rel=1e-4)
    assert "windows of up to 3 tokens" in " ".join(result.remarks)


@pytest.mark.parametrize(
    "pool",
    [
        lambda x: gated(layers.Dense(T, "relu")(layers.Flatten()(x))),
        lambda x: gated(layers.GRU(T)(x)),
        lambda x: gated(ops.max(layers.Dense(T)(x), 1)),
        lambda x: ops.mean(gated(layers.GRU(T, return_sequences=True)(x)), 1),
        lambda x: layers.Dense(T, "softmax")(ops.mean(x, 1)),
    ],
)
def test_a_softmax_over_as_many_units_as_there_are_tokens_is_no_attention(pool):
    with pytest.raises(InputError, match="no attention"):
        opened(build(lambda x, ids: (pool(x), x)))


def test_a_softmax_for_each_of_as_many_features_is_no_map_of_tokens_by_tokens():
    def each_feature(x, ids):
        a = ops.softmax(h := layers.Dense(T)(x), 1)
        return ops.sum(a * h, 1), a

    model = build(each_feature)
    expected = np.transpose(model(IDS)[1], (0, 2, 1))[:, :, None]
    np.testing.assert_allclose(opened(model).attend(TEXT).weights, expected, atol=1e-5)


def test_what_is_no_attention_classifier_is_refused():
    with pytest.raises(InputError, match="no attention"):
        opened(build(lambda x, ids: (ops.mean(x, 1), x)))
    with pytest.raises(InputError, match=r"one row of numbers"):
        opened(build(lambda x, ids: (layers.Attention()([x, x]), x)))
    with pytest.raises(InputError, match="ids of up to 10"):
        KerasModel(build(heads, with_attention=False), KerasWords({"a": 1, "b": 10}), T)
