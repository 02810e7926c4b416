import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from scipy.special import softmax

from viz_attn.nn import BiRNN, ContextPooling, KeyQueryPooling, RaffelPooling, masked_softmax

KINDS = [RaffelPooling, KeyQueryPooling, ContextPooling]
H = np.random.default_rng(0).normal(size=(2, 5, 4)).astype("float32")
MASK = np.array([[1, 1, 1, 0, 0], [0, 1, 1, 1, 1]], bool)


def randomised(layer, shape=H.shape, scale=1.0):
    layer.build(shape)
    random = np.random.default_rng(1)
    layer.set_weights([scale * random.normal(size=w.shape) for w in layer.get_weights()])
    return layer


def run(layer, h, mask=None):
    return [np.asarray(x) for x in layer(h, mask=mask, return_weights=True)]


@pytest.mark.parametrize(
    ("layer", "formula"),
    [
        (RaffelPooling(), lambda h, W: (np.tanh(h @ W), h)),
        (RaffelPooling(bias=True), lambda h, W, b: (np.tanh(h @ W + b), h)),
        (KeyQueryPooling(3), lambda h, W, b, q: ((h @ W + b) @ q, h @ W + b)),
        (ContextPooling(3), lambda h, W, b, u: (np.tanh(h @ W + b) @ u, h)),
    ],
)
def test_each_pooling_is_its_formula_over_the_visible_tokens(layer, formula):
    pooled, weights = run(randomised(layer), H, MASK)
    for row in range(2):
        scores, values = formula(H[row], *layer.get_weights())
        expected = softmax(scores[MASK[row], 0])
        np.testing.assert_allclose(weights[row, MASK[row]], expected, atol=1e-6)
        np.testing.assert_allclose(pooled[row], expected @ values[MASK[row]], atol=1e-5)
    assert not weights[~MASK].any()


def test_key_query_worked_by_hand():
    layer = randomised(KeyQueryPooling(1), (1, 2, 1))
    layer.set_weights([np.array([[2.0]]), np.array([1.0]), np.array([[np.log(3) / 2]])])
    pooled, weights = run(layer, np.array([[[0.0], [1.0]]]))  # keys 1 and 3
    np.testing.assert_allclose(weights, [[0.25, 0.75]], atol=1e-6)
    np.testing.assert_allclose(pooled, [[2.5]], atol=1e-6)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_row_with_every_token_masked_gives_zeros_not_nan(kind, dtype):
    mask = np.array([[0] * 5, [1, 1, 0, 0, 0]], bool)
    pooled, weights = run(randomised(kind(dtype=dtype)), H, mask)
    assert not pooled[0].any() and not weights[0].any()
    assert weights[1].sum() == pytest.approx(1, abs=2e-3)


def test_tanh_caps_a_raffel_weight_and_the_default_pooling_has_no_cap():
    h = -np.ones((1, 400, 1), "float32")
    h[0, 7] = 1
    raffel, context = randomised(RaffelPooling(), h.shape), randomised(ContextPooling(), h.shape)
    raffel.set_weights([np.array([[50.0]])])
    context.set_weights([np.array([[50.0]]), np.zeros(1), np.array([[10.0]])])
    assert run(raffel, h)[1].max() == pytest.approx(0.0182, abs=1e-4)
    assert run(context, h)[1].max() > 0.99


def test_only_a_position_bias_fixes_the_length():
    assert run(randomised(RaffelPooling()), H[:, :3])[1].shape == (2, 3)
    with pytest.raises(ValueError, match="shape"):
        randomised(RaffelPooling(bias=True))(H[:, :3])
    with pytest.raises(ValueError, match="fixed length"):
        RaffelPooling(bias=True)(keras.Input((None, 4)))


def test_raffel_applies_its_regularizers_and_constraints_also_after_a_reload(tmp_path):
    layer = RaffelPooling(
        bias=True,
        W_regularizer=keras.regularizers.L2(0.5),
        b_regularizer=keras.regularizers.L1(2.0),
        W_constraint=keras.constraints.MaxNorm(0.1),
        b_constraint="non_neg",
    )
    keras.Sequential([keras.Input((5, 4)), randomised(layer)]).save(tmp_path / "m.keras")
    model = keras.saving.load_model(tmp_path / "m.keras")
    W, b = model.get_weights()
    assert float(sum(model.losses)) == pytest.approx(0.5 * (W**2).sum() + 2 * abs(b).sum())
    assert np.linalg.norm(W) > 1 and b.min() < 0
    model.compile(keras.optimizers.SGD(1e-3), "mse")
    model.train_on_batch(H, H[:, 0])
    W, b = model.get_weights()
    assert np.linalg.norm(W) <= 0.1001 and b.min() >= 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_users_own_model_masks_padding_and_survives_a_reload(kind, tmp_path):
    ids = keras.Input((None,), dtype="int32")
    h = keras.layers.Embedding(9, 4)(ids)
    mask = keras.ops.not_equal(ids, 0)
    h = keras.layers.Bidirectional(keras.layers.GRU(3, return_sequences=True))(h, mask=mask)
    model = keras.Model(ids, kind()(h, mask=mask, return_weights=True))
    model.save(tmp_path / "m.keras")
    pooled, weights = keras.saving.load_model(tmp_path / "m.keras")(np.array([[3, 5, 0, 0]]))
    np.testing.assert_allclose(pooled, model(np.array([[3, 5]]))[0], atol=1e-6)
    assert not np.asarray(weights)[0, 2:].any()


def test_mask_zero_reaches_the_pooling_through_our_rnn():
    layers = [keras.layers.Embedding(9, 4, mask_zero=True), BiRNN(3), ContextPooling()]
    model = keras.Sequential([keras.Input((None,), dtype="int32"), *layers])
    np.testing.assert_allclose(model(np.array([[3, 5, 0]])), model(np.array([[3, 5]])), atol=1e-6)


@given(
    some.lists(some.tuples(some.floats(-6e4, 6e4), some.booleans()), min_size=1, max_size=8),
    some.sampled_from(["float16", "float32"]),
)
def test_masked_softmax_gives_all_weight_to_what_is_visible(entries, dtype):
    scores, visible = map(np.array, zip(*entries, strict=True))
    weights = np.asarray(masked_softmax(keras.ops.cast(scores, dtype), visible))
    assert not weights[~visible].any()
    assert weights.sum() == pytest.approx(float(visible.any()), abs=5e-3)
