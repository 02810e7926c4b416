import keras
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from viz_attn.nn import MultiHeadAttention

RNG = np.random.default_rng(0)
Q, K, V = (RNG.normal(size=s).astype("float32") for s in [(2, 4, 6), (2, 5, 7), (2, 5, 3)])


def built(q=Q, k=K, v=V, **options):
    """Three heads, keys and values of different sizes, and biases that aren't zero."""
    layer = MultiHeadAttention(**{"heads": 3, "head_size": 2, "key_size": 4} | options)
    layer.build(q.shape, k.shape, v.shape)
    rng = np.random.default_rng(1)
    layer.set_weights([rng.normal(size=w.shape) / 2 for w in layer.weights])
    return layer


def run(layer, q=Q, k=K, v=V, **masks):
    return [np.asarray(x) for x in layer(q, k, v, return_weights=True, **masks)]


def reference(layer, visible=True, divisor=2.0):
    """One query of one head at a time, over its visible keys alone."""
    wq, bq, wk, bk, wv, bv, wo, bo = layer.get_weights()
    visible = np.broadcast_to(visible, (2, 4, 5)).astype(bool)
    q, k = (Q @ wq + bq).reshape(2, 4, 3, 4), (K @ wk + bk).reshape(2, 5, 3, 4)
    v = (V @ wv + bv).reshape(2, 5, 3, 2)
    weights, mixed = np.zeros((2, 3, 4, 5)), np.zeros((2, 4, 3, 2))
    for b, h, i in np.ndindex(2, 3, 4):
        powers = np.exp(k[b, visible[b, i], h] @ q[b, i, h] / divisor)
        weights[b, h, i, visible[b, i]] = powers / powers.sum()
        mixed[b, i, h] = weights[b, h, i] @ v[b, :, h]
    return mixed.reshape(2, 4, 6) @ wo + bo, weights


def assert_same(found, expected, atol=1e-5):
    for a, b in zip(found, expected, strict=True):
        np.testing.assert_allclose(a, b, atol=atol)


def test_queries_and_keys_may_differ_in_number_and_keys_and_values_in_size():
    layer = built()
    assert_same(run(layer), reference(layer))


def test_unscaled_scores_are_not_divided():
    layer = built(scaled=False)
    assert_same(run(layer), reference(layer, divisor=1.0))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(arrays(bool, (2, 5)), arrays(bool, st.sampled_from([(4, 5), (2, 4, 5)])))
def test_both_masks_are_obeyed_exactly_also_with_one_matrix_for_each_text(v_mask, a_mask):
    layer = built()
    visible = a_mask & v_mask[:, None]
    output, weights = run(layer, v_mask=v_mask.astype(int), a_mask=a_mask.astype("float32"))
    assert_same([output, weights], reference(layer, visible))
    assert not (weights * ~visible[:, None]).any()


@pytest.mark.parametrize("dtype", ["float32", "float16", "mixed_float16"])
def test_left_padding_under_a_causal_mask_never_reads_the_future(dtype):
    layer, v_mask = built(dtype=dtype), np.array([[0, 0, 1, 1, 1], [1, 1, 1, 1, 1]])
    output, weights = run(layer, v_mask=v_mask, a_mask="history_only")
    assert not np.triu(weights, k=1).any()
    assert not weights[0, :, :2].any()
    assert_same([output, weights], reference(layer, np.tri(4, 5) * v_mask[:, None]), atol=0.01)


def test_scores_beyond_the_range_of_float16_still_give_weights():
    _, weights = run(built(dtype="float16"), Q * 1000, K * 1000)
    np.testing.assert_allclose(weights.sum(-1), 1, atol=1e-3)


def test_q_mask_zeroes_output_rows_after_the_bias_and_leaves_the_weights():
    layer, q_mask = built(), np.array([[1, 1, 0, 0], [0, 1, 1, 1]])
    output, weights = reference(layer)
    assert_same(run(layer, q_mask=q_mask), [output * q_mask[..., None], weights])


def test_a_head_switched_off_is_a_head_with_no_way_into_the_output():
    layer = built()
    found = run(layer, head_mask=np.array([1, 0, 1]))
    layer.o_dense.kernel.assign(layer.o_dense.kernel * np.float32([[1], [1], [0], [0], [1], [1]]))
    assert_same(found, reference(layer))


def test_rotary_turns_each_pair_as_a_complex_number():
    layer = built(Q, Q, Q, rotary=[1.0, 0.1])
    plain = built(Q, Q, Q).queries(Q).numpy()
    turned = (plain[..., :2] + 1j * plain[..., 2:]) * np.exp(1j * np.outer(range(4), [1.0, 0.1]))
    assert_same([layer.queries(Q)], [np.concatenate([turned.real, turned.imag], -1)])
    assert_same(run(layer, Q, Q, Q, positions=np.arange(7, 11)), run(layer, Q, Q, Q))


def test_grouped_keys_match_the_layer_in_keras():
    ours = built(Q, Q, Q, heads=4, key_heads=2, key_size=2, out_dim=6)
    theirs = keras.layers.GroupQueryAttention(2, 4, 2)
    theirs(Q, Q)
    theirs.set_weights(
        [a.reshape(b.shape) for a, b in zip(ours.get_weights(), theirs.weights, strict=True)]
    )
    assert_same(run(ours, Q, Q, Q), theirs(Q, Q, return_attention_scores=True))


def test_a_misspelt_mask_is_refused():
    with pytest.raises(ValueError, match="history_only"):
        run(built(), a_mask="histroy")


def test_each_projection_starts_from_its_own_random_numbers():
    layer = MultiHeadAttention(3, 2)
    layer(Q, Q, Q)
    assert not np.allclose(layer.q_dense.kernel, layer.k_dense.kernel)


def test_in_a_users_model_it_takes_keras_masks_trains_and_reloads(tmp_path):
    keras.utils.set_random_seed(0)
    inputs = keras.Input((None,), dtype="int32")
    x = keras.layers.Embedding(9, 6, mask_zero=True)(inputs)
    layer = MultiHeadAttention(4, 3, 2, 5, False, False, key_heads=2, rotary=[0.5])
    pooled = keras.layers.GlobalAveragePooling1D()(layer(x, x, x, a_mask="history_only"))
    model = keras.Model(inputs, keras.layers.Dense(1)(pooled))
    ids = np.array([[0, 0, 1, 2], [3, 4, 5, 0]])
    model.compile("adam", "mse")
    losses = [model.train_on_batch(ids, np.array([1.0, -1.0])) for _ in range(5)]
    assert losses[-1] < losses[0]
    np.testing.assert_allclose(model(ids)[:1], model(ids[:1, 2:]), atol=1e-6)

    model.save(tmp_path / "mine.keras")
    np.testing.assert_array_equal(keras.models.load_model(tmp_path / "mine.keras")(ids), model(ids))
