"""The training loop that `english` and `chinese` share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.nn import BiRNNAttention
from viz_attn.nn.pooling import weighted_sum
from viz_attn.tokens import Subwords

BUNDLED = Path(__file__).parents[1] / "viz_attn" / "bundled"
# Width → texts in a batch. XLA compiles each shape anew, so there are few.
SHAPES = {6: 192, 12: 160, 18: 128, 26: 96, 40: 64, 64: 48, 160: 32, 240: 32, 360: 32}

Lesson = tuple[Sequence[int], float]  # ids, and the probability of positive to aim for
Batch = tuple[IntArray, FloatArray]  # (B, T) and (B,)
Loss = Callable[[Tensor, Tensor, Tensor], Tensor]  # of embeddings, presence and targets


def encode(tokenizer: Subwords, rows: Iterable[tuple[str, float]]) -> list[Lesson]:
    texts, targets = zip(*rows, strict=True)
    encodings = tokenizer.backend.encode_batch_fast(texts)
    return [(encoding.ids, target) for encoding, target in zip(encodings, targets, strict=True)]


def batches(lessons: Sequence[Lesson], rng: np.random.Generator) -> list[Batch]:
    """One shuffled pass, in batches of like length. Too long a text loses its middle."""
    buckets, longest = defaultdict(list), max(SHAPES)
    for i in rng.permutation(len(lessons)):
        ids, target = lessons[i]
        if len(ids) > longest:
            ids = [*ids[: longest // 3], *ids[-2 * longest // 3 :]]
        width = next(width for width in SHAPES if width >= len(ids))
        buckets[width].append(([*ids, *[0] * (width - len(ids))], target))
    made = []
    for width, rows in buckets.items():
        for end in range(SHAPES[width], len(rows) + 1, SHAPES[width]):
            padded, targets = zip(*rows[end - SHAPES[width] : end], strict=True)
            made.append((np.array(padded, np.int32), np.array(targets, np.float32)))
    return [made[i] for i in rng.permutation(len(made))]


def principal(vectors: FloatArray, size: int) -> FloatArray:
    """The first principal components, partly whitened, with a mean square of 1."""
    centred = vectors - vectors.mean(0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    reduced = centred @ (axes[:, -size:] / variances[-size:] ** 0.25)
    return reduced / reduced.std()


def log_count_ratios(lessons: Sequence[Lesson], vocab_size: int) -> FloatArray:
    """How much likelier each token is in a positive text (Wang and Manning 2012): (vocab, 1)."""
    counts = np.zeros((vocab_size, 2))
    for ids, target in lessons:
        counts[list(set(ids))] += 1 - target, target
    # Heavy smoothing, or a rare word would give away the labels of the few texts that hold it.
    counts = counts / counts.sum(0) * counts.sum() / 2 + 15
    return np.log(counts[:, 1:] / counts[:, :1])


def new_network(vectors: FloatArray) -> BiRNNAttention:
    size, width = vectors.shape
    network = BiRNNAttention(
        vocab_size=size, embedding_dim=width, units=96, pooling_options={"size": 48}
    )
    network.embedding.set_weights([vectors])
    return network


def noisy(x: Tensor) -> Tensor:
    """Dropout on embeddings (B, T, D). It spares the first number, which may be a salience."""
    return tf.concat([x[..., :1], tf.nn.dropout(x[..., 1:], 0.2)], -1)


def run(network: BiRNNAttention, x: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
    """Embeddings (B, T, D) → the log-odds of positive (B,) and the attention (B, T)."""
    weights, values = network.attend(network.rnns[0].project(x), present)
    logits = network.decide(weighted_sum(weights, values))
    return logits[:, 1] - logits[:, 0], weights


def cross_entropy(targets: Tensor, odds: Tensor) -> Tensor:
    return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(targets, odds))


def fit(
    network: BiRNNAttention,
    lessons: Sequence[Batch],
    loss: Loss,
    rate: float,
    vector_rate: float,
) -> None:
    """Minimise `loss(embeddings, present, targets)`, at rates that fall to zero by the end."""
    table, *weights = (variable.value for variable in network.trainable_variables)
    progress = tf.Variable(0.0)

    def pace() -> Tensor:
        return tf.minimum(0.05 + progress * 50, tf.minimum(1.0, 1.5 * (1 - progress)))

    adam = keras.optimizers.Adam(lambda: rate * pace(), global_clipnorm=1.0)
    adam.build(network.trainable_variables[1:])
    # Keras's optimisers would rewrite the whole table at each step; this one, only the rows used.
    adagrad = tf.compat.v1.train.AdagradOptimizer(lambda: vector_rate * pace(), 1e-4)

    @tf.function(jit_compile=True, autograph=False)
    def descend(x: Tensor, present: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        with tf.GradientTape() as tape:
            tape.watch(x)
            value = loss(x, present, targets)
        by_x, *gradients = tape.gradient(value, [x, *weights])
        adam.apply(gradients)
        return value, tf.reshape(by_x, (-1, x.shape[-1]))

    losses = []
    for step, (ids, targets) in enumerate(lessons, 1):
        value, by_row = descend(tf.gather(table, ids), ids != 0, targets)
        adagrad.apply_gradients([(tf.IndexedSlices(by_row, ids.ravel()), table)])
        progress.assign(step / len(lessons))
        losses.append(float(value))
        if step % 500 == 0:
            print(f"step {step:,} of {len(lessons):,}: {np.mean(losses[-500:]):.3f}", flush=True)


def halved(network: BiRNNAttention) -> BiRNNAttention:
    """A copy that stores its word vectors in float16."""
    copy = BiRNNAttention(**network.get_config() | {"embedding_dtype": "float16"})
    copy.set_weights(network.get_weights())
    return copy
