import keras
import numpy as np
import pytest

from viz_attn.nn import BiRNN


@keras.saving.register_keras_serializable("tests")
def keras2_gate(x):
    return keras.ops.clip(0.2 * x + 0.5, 0, 1)


REFERENCES = {
    "gru": lambda **options: keras.layers.GRU(3, **options),
    "gru_reset_before": lambda **options: keras.layers.GRU(3, reset_after=False, **options),
    "lstm": lambda **options: keras.layers.LSTM(3, **options),
}
GATES = {
    "sigmoid": "sigmoid",
    "hard_sigmoid_keras3": "hard_sigmoid",
    "hard_sigmoid_keras2": keras2_gate,
}


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("gate", GATES)
@pytest.mark.parametrize("cell", REFERENCES)
def test_it_computes_what_keras_bidirectional_does(cell, gate, masked):
    random = np.random.default_rng(0)
    x = random.normal(size=(3, 5, 4)).astype("float32")
    rows = [[1, 1, 1, 0, 0], [0, 0, 1, 1, 1], [1, 0, 1, 0, 1]]
    mask = keras.ops.cast(np.array(rows), "bool") if masked else None
    rnn = REFERENCES[cell](return_sequences=True, recurrent_activation=GATES[gate])
    reference, ours = keras.layers.Bidirectional(rnn), BiRNN(3, cell, gate)
    reference.build(x.shape)
    ours.build(x.shape)
    weights = [random.normal(size=w.shape) for w in reference.get_weights()]
    reference.set_weights(weights)
    kernel, recurrent, bias = (
        np.stack(pair) for pair in zip(weights[:3], weights[3:], strict=True)
    )
    ours.set_weights([kernel, recurrent, *(bias.swapaxes(0, 1) if cell == "gru" else [bias])])
    np.testing.assert_allclose(ours(x, mask=mask), reference(x, mask=mask), atol=1e-5)
