"""Wires and trains a plain BiGRU so that its attention foretells what deleting a word would do.

Ordinarily a word that gets no attention still changes the GRU's state, and through it the answer.
Here the first number of each word vector is the word's salience s. It is added to the word's
attention score, and it opens the GRU's update gates. Both grow as exp(s): a word that attention
passes over also leaves the state as it was. Only the values of weights are set; no layer changes.
"""

import numpy as np
import torch
from torch import Tensor

from scripts.twin import Twin

SCALE = 8.0  # s is stored divided by this, which is near the size of a vector's other numbers
RELAY = 0.5  # keeps the two tanh that s passes through nearly linear
TEXTS, DELETIONS = 20, 6  # leave-one-out is sampled: this many of a batch, and of a text


@torch.no_grad()
def wire(twin: Twin) -> None:
    """Forward unit 0 forgets everything and carries s to the pooling's inner unit 0."""
    units = twin.recurrent_kernel.shape[1]
    relay = np.s_[0, ..., ::units]  # its update gate, reset gate and candidate
    twin.kernel[:, 0] = 0
    twin.kernel[:, 0, :units] = -SCALE  # the update gates, which keep the state
    for weights in (twin.kernel, twin.recurrent_kernel, twin.bias, twin.recurrent_bias):
        weights[relay] = 0
    twin.kernel[0, 0, 2 * units], twin.bias[0, 0] = RELAY, -20
    twin.recurrent_kernel[0, 0] = twin.head[0] = twin.W[0] = twin.W[:, 0] = twin.b[0] = 0
    twin.W[0, 0], twin.query[0] = RELAY, SCALE / RELAY**2


def openness(x: Tensor, present: Tensor) -> Tensor:
    """A loss that lowers the salience of each word that the answer can do without."""
    return (x[..., 0][present].float() * SCALE / 2).exp().mean()


def deletions(twin: Twin, x: Tensor, present: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Some tokens' places (B, K), what deleting each does (B, K), and the attention (B, T).

    In float32, since most deletions change less than bfloat16 can tell.
    """
    x, present = x[:TEXTS].float(), present[:TEXTS]
    picks = torch.rand(present.shape).where(present, -1).topk(DELETIONS).indices
    gone = torch.nn.functional.pad(picks, (1, 0), value=-1)  # at first, none
    stays = present[:, None] & (gone[..., None] != torch.arange(x.shape[1]))  # (B, 1 + K, T)
    odds, attention = twin(x.repeat_interleave(1 + DELETIONS, 0), stays.flatten(0, 1))
    odds = odds.view(gone.shape)
    return picks, odds[:, 1:] - odds[:, :1], attention[:: 1 + DELETIONS]


def gaps(values: Tensor) -> Tensor:
    """(B, K) → (B, K, K): each less each."""
    return values[..., None] - values[:, None]


def disagreement(twin: Twin, x: Tensor, present: Tensor, attention: Tensor) -> Tensor:
    """A loss that moves attention, for each pair of tokens that leave-one-out orders otherwise."""
    with torch.no_grad():
        picks, change, _ = deletions(twin, x, present)
    scores, real = (attention.gather(1, picks) + 1e-9).log(), present.gather(1, picks)
    above = (gaps(change.abs()) > 0) & real[..., None] & real[:, None]
    return torch.nn.functional.softplus(-gaps(scores))[above].sum() / above.sum().clamp(min=1)


def soft_tau(twin: Twin, x: Tensor, present: Tensor) -> Tensor:
    """Kendall's τ with tanh for its signs. Its gradient also moves what deleting a word does."""
    picks, change, attention = deletions(twin, x, present)
    scores, real = (attention.gather(1, picks) + 1e-9).log(), present.gather(1, picks)
    alike = gaps((change.square() + 1e-4).log() / 2).tanh() * gaps(2 * scores).tanh()
    return alike[real[..., None] & real[:, None]].mean()
