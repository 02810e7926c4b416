"""The first recurrent layer, run over many variants of one text, sharing what they have in common.

Each sweep takes projected tokens (tokens, 2, gates × U), and runs several variants at a time.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tensorflow import Tensor

from viz_attn.nn import pooling as poolings
from viz_attn.nn.fused import each, fused_scan
from viz_attn.nn.pooling import AttentionPooling, weighted_sum
from viz_attn.nn.rnn import BiRNN, State, in_step_order, outputs
from viz_attn.nn.softmax import masked_softmax

ROWS = 16
DELETION_ROWS = 32
# The poolings that `pooled_without` holds for: a token's score and value depend on its state alone.
TOKEN_BY_TOKEN = (poolings.RaffelPooling, poolings.KeyQueryPooling, poolings.ContextPooling)


def picked_states(rnn: BiRNN, projected: Tensor, picks: Tensor, seen: Tensor) -> Tensor:
    """The output (B, T, 2U) for rows that are given as places in `projected`: (B, T)."""
    table = tf.reshape(projected, (-1, projected.shape[-1]))
    steps = tf.gather(table, in_step_order(2 * picks, 2 * picks + 1)), in_step_order(seen)
    return outputs(fused_scan(rnn.advance, steps, rnn.zeros(picks.shape[0]))[0], seen)


def path_gradients(
    rnn: BiRNN, projected: Tensor, seen: Tensor, scales: Tensor, margin: Callable[[Tensor], Tensor]
) -> tuple[Tensor, Tensor]:
    """With the embeddings scaled: the margins (rows,), and embedding·∂margin/∂embedding (rows, T).

    `margin` takes this layer's output. On the way back each step is run again, which is faster
    than storing all that it computed.
    """
    gain, zeros = tf.ones((2, ROWS, 1)) * scales[:, None], rnn.zeros(ROWS)

    def forward(state: State, step: tuple[Tensor, Tensor]) -> State:
        return rnn.advance(state, (gain * step[0], step[1]))

    def backward(later: tuple[Tensor, ...], step: tuple[Any, ...]) -> tuple[Tensor, ...]:
        """Carries the margin's slope in each part of the state, and last in the gain."""
        x, visible, slope, state = step
        own_gain = tf.identity(gain)
        after = rnn.advance(state, (own_gain * x, visible))
        return tuple(tf.gradients(after, [*state, own_gain], [later[0] + slope, *later[1:-1]]))

    steps = text_steps(projected), in_step_order(seen)
    states = fused_scan(forward, steps, zeros)
    margins = margin(outputs(states[0], seen))
    [slopes] = tf.gradients(margins, states[0])
    steps_back = each(lambda x: tf.reverse(x, [0]), (*steps, slopes, preceding(states, zeros)))
    found = fused_scan(backward, steps_back, (*zeros, gain))[-1][..., 0]  # (T, 2, ROWS)
    return margins, tf.transpose(found[::-1, 0] + found[:, 1])


def pooled_without(
    rnn: BiRNN, pooling: AttentionPooling, projected: Tensor, owners: Tensor, words: Tensor
) -> Tensor:
    """The pooled vector with each of `words` deleted: (words, width).

    `owners` (T,) is each token's word. Both it and `words` must rise.

    For one recurrent layer that sees no padding. Deleting a word changes only the forward states
    after it and the backward states before it. So each direction starts at the word, is pooled with
    the other's states for the whole text, and the two sides are then joined.
    """
    x, count = text_steps(projected), tf.shape(words)[0]
    owners = in_step_order(owners[None], -owners[None])  # (T, 2, 1), rising in both directions
    filling = [(0, 0), (0, -count % DELETION_ROWS)]
    words = tf.pad(tf.stack([words, -words[::-1]]), filling, constant_values=tf.int32.max)
    whole = fused_scan(rnn.advance, (x, tf.ones_like(owners, bool)), rnn.zeros(1))
    before = preceding(whole, rnn.zeros(1))
    opposite = tf.reverse(whole[0], [0, 1])  # the other direction's h at the same token

    def delete(rows: Tensor) -> tuple[Tensor, Tensor]:
        t = tf.reduce_min(tf.reduce_sum(tf.cast(owners < rows, tf.int32), 0))  # the first change
        start = tuple(tf.tile(part[t], (1, DELETION_ROWS, 1)) for part in before)
        own = fused_scan(rnn.advance, (x[t:], owners[t:] != rows), start)[
            0
        ]  # (T − t, 2, DELETION_ROWS, U)
        own, other = (tf.transpose(h, (1, 2, 0, 3)) for h in (own, opposite[t:]))
        other = tf.tile(other, (1, DELETION_ROWS, 1, 1))
        changed = tf.transpose(owners[t:] > rows, (1, 2, 0))
        sides = [
            pool(pooling, tf.concat([own[0], other[0]], -1), changed[0]),
            pool(pooling, tf.concat([other[1], own[1]], -1), changed[1]),
        ]
        return each(lambda *pair: tf.stack(pair), *sides)

    def by_word(part: Tensor) -> Tensor:
        forward, backward = (tf.reshape(part[:, i], (-1, *part.shape[3:]))[:count] for i in (0, 1))
        return tf.stack([forward, backward[::-1]])  # (2, words, ...)

    groups = tf.transpose(tf.reshape(words, (2, -1, DELETION_ROWS)), (1, 0, 2))
    parts = tf.map_fn(delete, groups, fn_output_signature=(tf.float32,) * 2, parallel_iterations=2)
    mass, pooled = map(by_word, parts)
    return tf.reduce_sum(tf.nn.softmax(mass, 0)[..., None] * pooled, 0)


def pool(pooling: AttentionPooling, h: Tensor, visible: Tensor) -> tuple[Tensor, Tensor]:
    """The log of the softmax's denominator (B,), and the pooled vector (B, width)."""
    scores, values = pooling.score(h)
    mass = tf.reduce_logsumexp(tf.where(visible, scores, tf.float32.min), -1)
    return mass, weighted_sum(masked_softmax(scores, visible), values)


def text_steps(projected: Tensor) -> Tensor:
    return in_step_order(projected[None, :, 0], projected[None, :, 1])  # (T, 2, 1, gates × U)


def preceding(states: State, start: State) -> State:
    """The state that each step begins with."""
    return each(lambda first, later: tf.concat([first[None], later[:-1]], 0), start, states)
