import io

import keras
import numpy as np
import pytest

from tests.uploads import CASES, files, opened
from viz_attn import InputError, load_attention_layer
from viz_attn.files.vectors import read_vectors

X = np.array(CASES["k2_multi_head"]["input"], np.float32)


@pytest.fixture(scope="module")
def layer():
    return opened(*files("k2_multi_head")).build({"heads": 3})


@pytest.mark.parametrize("name", ["k3_unscaled_heads", "k3_causal_heads", "k2_relu_heads"])
def test_a_saved_layer_opens_with_no_questions_here_and_in_keras(name, tmp_path):
    case = CASES[name]
    opened(*files(name)).build(case["settings"]).save(tmp_path / "a.keras")
    x, expected = np.array([case["input"]], np.float32), case["runs"][0]["output"]
    again = load_attention_layer(tmp_path / "a.keras")
    np.testing.assert_allclose(again.attend(x).output, expected, atol=1e-5)
    np.testing.assert_allclose(
        keras.saving.load_model(tmp_path / "a.keras")(x)[0], expected, atol=1e-5
    )


@pytest.mark.parametrize("suffix", ["keras", "h5"])
def test_projections_in_a_graph_keep_their_activations(suffix, tmp_path):
    x = keras.Input((None, 10))
    functions = {"value": "tanh", "query": "relu", "key": "elu"}
    v, q, k = (keras.layers.Dense(4, f, name=name)(x) for name, f in functions.items())
    mixed = keras.layers.Attention()([q, v, k], use_causal_mask=True)
    model = keras.Model(x, keras.layers.Dense(3, "sigmoid", name="output")(mixed))
    model.save(path := tmp_path / f"graph.{suffix}")
    found = opened(path).build({"heads": 1}).attend(X).output
    np.testing.assert_allclose(found, model(X[None])[0], atol=1e-5)


def test_unnamed_projections_in_a_graph_are_not_taken_in_order(tmp_path):
    x = keras.Input((None, 10))
    q, v, k = (keras.layers.Dense(4)(x) for _ in range(3))
    keras.Model(x, keras.layers.Dense(4)(keras.layers.Attention()([q, v, k]))).save(
        tmp_path / "m.h5"
    )
    with pytest.raises(InputError, match="nothing says which"):
        opened(tmp_path / "m.h5")


def test_fewer_queries_than_keys_give_the_same_rows(layer):
    expected = np.array(CASES["k2_multi_head"]["runs"][0]["attention"])[:, :2]
    np.testing.assert_allclose(layer.attend(X[:2], keys=X).weights[0], expected, atol=1e-5)


def test_hidden_keys_are_reported_as_masked(layer):
    maps = layer.attend(X[:3], v_mask=[0, 1, 1], a_mask="history_only")
    assert maps.visible.tolist() == [[0, 0, 0], [0, 1, 0], [0, 1, 1]]
    assert not maps.weights[..., 0, :].any()


def test_a_number_of_heads_that_the_shapes_forbid_is_refused():
    with pytest.raises(InputError, match="allow only 1, 2, 3, 6"):
        opened(*files("k2_multi_head")).build({"heads": 4})


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (X[:, :4], r"takes \(tokens, 10\)"),
        (X[:0], r"shape \(0, 10\)"),
        (X * np.nan, "no NaN"),
        (X * 1e30, "overflows"),
        (X.astype(str), "real numbers"),
        (np.zeros((5000, 10)), "at most 1,024"),
        ([[1], [1, 2]], "must be an array"),
    ],
)
def test_bad_vectors_are_explained(layer, x, message):
    with pytest.raises(InputError, match=message):
        layer.attend(x)


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


@pytest.mark.parametrize("array", [X, np.asfortranarray(X), X.astype(">f8")])
def test_vectors_are_read_as_numpy_wrote_them(array):
    np.testing.assert_array_equal(read_vectors("x.npy", npy(array)), X)


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"1,2", "not an .npy"), (npy(X)[:-9], "cut off"), (npy(np.array([{}])), "pickled")],
)
def test_a_bad_file_of_vectors_is_explained(data, message):
    with pytest.raises(InputError, match=message):
        read_vectors("x.npy", data)
