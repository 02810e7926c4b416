"""Every stage of a recurrent classifier's work on one text."""

from dataclasses import dataclass

from viz_attn.arrays import FloatArray


@dataclass(frozen=True, eq=False)
class Stages:
    """T counts the positions that were fed, padding included, as an explanation's `places` do."""

    vectors: FloatArray  # (T, embedding_dim)
    states: list[FloatArray]  # (T, 2 × units) a layer, the forward half first
    scores: FloatArray  # (T,)
    weights: FloatArray  # (T,)
    summed: FloatArray  # (width,); Σ weight × value
    cells: list[str]  # each layer's: "GRU" or "LSTM"
    masked: bool  # whether the softmax leaves padding out
    projected: bool  # whether a value is a state after one more layer, or the state itself
    even: bool  # its scores were all set to 0
