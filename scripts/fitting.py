"""The training loop of `english`, whose wiring and losses `viz_attn.train` has no place for."""

from collections.abc import Callable, Iterable, Sequence

import keras
import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.nn import BiRNNAttention
from viz_attn.nn.pooling import weighted_sum
from viz_attn.text.tokens import Subwords

BATCH_TOKENS, FEWEST_TEXTS, MOST_TEXTS = 2400, 32, 192
NARROWEST, WIDEST = 6, 400  # tokens

Lesson = tuple[Sequence[int], float]  # ids, and the probability of positive to aim for
Batch = tuple[IntArray, FloatArray]  # (B, T) and (B,)
Loss = Callable[[Tensor, Tensor, Tensor], Tensor]  # of embeddings, presence and targets


def encode(tokenizer: Subwords, rows: Iterable[tuple[str, float]]) -> list[Lesson]:
    texts, targets = zip(*rows, strict=True)
    encodings = tokenizer.backend.encode_batch_fast(texts)
    return [(encoding.ids, target) for encoding, target in zip(encodings, targets, strict=True)]


def batches(lessons: Sequence[Lesson], rng: np.random.Generator) -> list[Batch]:
    """One shuffled pass, in batches of like length. Too long a text loses its middle."""
    shuffled = [lessons[i] for i in rng.permutation(len(lessons))]
    waiting, made = sorted(shuffled, key=lambda lesson: len(lesson[0])), []
    while waiting:
        width = int(np.clip(len(waiting[-1][0]), NARROWEST, WIDEST))
        size = int(np.clip(BATCH_TOKENS // width, FEWEST_TEXTS, MOST_TEXTS))
        texts, targets = zip(*waiting[-size:], strict=True)
        del waiting[-size:]
        padded = np.zeros((len(texts), width), np.int32)
        for row, ids in zip(padded, texts, strict=True):
            excess = max(len(ids) - width, 0)
            row[: len(ids)] = [*ids[: width // 3], *ids[width // 3 + excess :]]
        made.append((padded, np.array(targets, np.float32)))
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


def pushed(
    network: BiRNNAttention, x: Tensor, present: Tensor, targets: Tensor, push: float
) -> Tensor:
    """The nearby embeddings that are hardest to get right (Miyato et al. 2017), saliences apart."""
    [worse] = tf.gradients(cross_entropy(targets, run(network, x, present)[0]), x)
    worse = tf.math.l2_normalize(tf.pad(worse[..., 1:], [(0, 0), (0, 0), (1, 0)]), [1, 2], 1e-30)
    reach = push * (tf.cast(tf.shape(x)[1], x.dtype) / 12) ** 0.28  # `push` is for a sentence
    return x + tf.stop_gradient(reach * worse)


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

    width = table.shape[1]
    shapes = [tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None])]

    @tf.function(input_signature=shapes, autograph=False)
    def descend(ids: Tensor, targets: Tensor) -> Tensor:
        x = tf.gather(table, ids)
        value = loss(x, ids != 0, targets)
        by_x, *gradients = tf.gradients(value, [x, *weights])
        adam.apply(gradients)
        by_row = tf.IndexedSlices(tf.reshape(by_x, (-1, width)), tf.reshape(ids, [-1]))
        adagrad.apply_gradients([(by_row, table)])
        return value

    losses = []
    for step, (ids, targets) in enumerate(lessons, 1):
        value = descend(ids, targets)
        progress.assign(step / len(lessons))
        losses.append(float(value))
        if step % 500 == 0:
            print(f"step {step:,} of {len(lessons):,}: {np.mean(losses[-500:]):.3f}", flush=True)


def halved(network: BiRNNAttention) -> BiRNNAttention:
    """A copy that stores its word vectors in float16."""
    copy = BiRNNAttention(**network.get_config() | {"embedding_dtype": "float16"})
    copy.set_weights(network.get_weights())
    return copy
