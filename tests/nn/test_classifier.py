import keras
import numpy as np
import pytest

from viz_attn import InputError
from viz_attn.nn import BiRNNAttention

SMALL = {"vocab_size": 9, "embedding_dim": 6, "units": 4}
IDS = np.array([[3, 1, 4, 0, 0], [5, 8, 2, 6, 7]])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cell": "lstm", "pooling": "key_query", "dense_size": [7, 5], "classes": 3},
        {"units": [4, 3], "cell": ["gru", "lstm"], "classes": 3, "last_activation": "sigmoid"},
        {"pooling": "raffel", "pooling_options": {"bias": True}, "maxlen": 5},
    ],
)
def test_every_option_survives_a_reload_in_plain_keras(options, tmp_path):
    model = BiRNNAttention(**SMALL | options)
    model.save(tmp_path / "m.keras")
    again = keras.saving.load_model(tmp_path / "m.keras")
    assert again(IDS).shape == (2, options.get("classes", 2))
    np.testing.assert_array_equal(again(IDS), model(IDS))


def test_the_usual_sizes_have_the_weights_of_the_keras_layers():
    model = BiRNNAttention(pooling="raffel", pooling_options={"bias": True}, maxlen=400)
    gru = 3 * 128 * (100 + 128 + 2)
    assert model.count_params() == 5000 * 100 + 2 * gru + (256 + 400) + (256 + 1) * 2


def test_padding_gets_no_attention_unless_asked_for():
    _, weights = BiRNNAttention(**SMALL).trace(IDS)
    assert not np.asarray(weights)[IDS == 0].any()
    _, weights = BiRNNAttention(**SMALL, attention_skips_padding=False, maxlen=5).trace(IDS)
    assert np.asarray(weights)[IDS == 0].sum() > 0.2


@pytest.mark.slow
def test_fit_teaches_it_to_attend_to_the_deciding_token():
    keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)
    ids, labels = random.integers(3, 9, (256, 6)), random.integers(0, 2, 256)
    places = random.integers(0, 6, 256)
    ids[np.arange(256), places] = labels + 1
    model = BiRNNAttention(**SMALL)
    model.compile(keras.optimizers.Adam(0.03), "sparse_categorical_crossentropy")
    model.fit(ids, labels, epochs=8, verbose=0)
    logits, weights = model.trace(ids)
    assert (np.argmax(logits, 1) == labels).mean() > 0.98
    assert np.asarray(weights)[np.arange(256), places].mean() > 1 / 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pooling": "max"}, "raffel, linear"),
        ({"classes": 1}, "sigmoid"),
        ({"rnn_skips_padding": False}, "maxlen"),
    ],
)
def test_impossible_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        BiRNNAttention(**options)
