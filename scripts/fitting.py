"""The bundled models' training loop, whose wiring and losses `viz_attn.train` has no place for."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from scripts import gating
from scripts.twin import Twin
from viz_attn.arrays import FloatArray, IntArray
from viz_attn.nn import BiRNNAttention
from viz_attn.text.tokens import Subwords

BATCH_TOKENS, FEWEST_TEXTS, MOST_TEXTS = 2400, 32, 192
NARROWEST, LONGEST_SENTENCE, WIDEST = 6, 40, 400  # tokens

Lesson = tuple[Sequence[int], float]  # ids, and the probability of positive to aim for
Batch = tuple[IntArray, FloatArray]  # (B, T) and (B,)


class Stage(NamedTuple):
    rate: float
    sparsity: float  # the price of an open gate, which spreads the saliences apart
    push: float = 0  # how far adversarial training moves the words of a sentence
    agreement: float = 0  # the weight of the loss that pulls attention toward leave-one-out
    tau: float = 0  # the weight of a costlier one, that pulls each toward the other
    slack: float = 0  # the margin that a neutral text, whose target is 0.5, has for nothing
    focus: float = 0  # the weight of a colder cross-entropy, which minds only an opinion's side
    pushed_from: int = 0  # tokens: shorter texts are not pushed
    vector_rate: float = 0.04


@cache
def speller(tokenizer: Subwords) -> Callable[[str], list[int]]:
    return cache(lambda word: tokenizer.backend.encode(word).ids)


def encode(tokenizer: Subwords, rows: Iterable[tuple[str, float]]) -> list[Lesson]:
    """Word by word, so that each epoch's new variants of the texts cost little."""
    spell = speller(tokenizer)
    spaced = ((text.replace("<br />", " ").split(), target) for text, target in rows)
    return [(list(chain.from_iterable(map(spell, words))), target) for words, target in spaced]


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


def error(odds: Tensor, targets: Tensor, stage: Stage) -> Tensor:
    """Slack and focus keep the neutral texts from drowning out which way a mild opinion leans."""
    cross_entropy, neutral = functional.binary_cross_entropy_with_logits, targets == 0.5
    excess = odds.where(~neutral, functional.softshrink(odds, stage.slack))
    sides = cross_entropy(3 * odds * ~neutral, (3 * targets.logit()).sigmoid())
    return cross_entropy(excess, targets) + stage.focus * sides


def loss(twin: Twin, clean: Tensor, present: Tensor, targets: Tensor, stage: Stage) -> Tensor:
    """Of embeddings (B, T, D). Dropout and the push spare their first number, the salience."""
    kept = functional.dropout(torch.ones_like(clean[:1]), 0.2)  # one draw serves all the texts
    kept[..., 0] = 1
    x = clean * kept
    if stage.push and x.shape[1] >= stage.pushed_from:
        # To the nearby embeddings that are hardest to get right (Miyato et al. 2017).
        odds, _ = Twin(*(weight.detach() for weight in twin))(x, present)
        [worse] = torch.autograd.grad(error(odds, targets, stage), x)
        worse[..., 0] = 0
        reach = stage.push * (x.shape[1] / 12) ** 0.28
        x = x + worse * (reach / (worse.float().norm(dim=(1, 2), keepdim=True) + 1e-20)).to(x.dtype)
    odds, attention = twin(x, present)
    total = error(odds, targets, stage) + stage.sparsity * gating.openness(x, present)
    if stage.agreement and x.shape[1] <= LONGEST_SENTENCE:
        total += stage.agreement * gating.disagreement(twin, clean, present, attention)
    if stage.tau and x.shape[1] <= LONGEST_SENTENCE:
        total -= stage.tau * gating.soft_tau(twin, clean, present)
    return total


def train(network: BiRNNAttention, lessons: Sequence[Batch], stage: Stage) -> None:
    """Wire the network and descend on its twin, at rates that fall to zero by the end."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    torch.sparse.check_sparse_tensor_invariants.disable()
    table, *weights = (torch.tensor(w, requires_grad=True) for w in network.get_weights())
    twin, losses = Twin(*weights), []
    adam = torch.optim.Adam(twin, fused=True)
    adagrad = torch.optim.Adagrad([table], initial_accumulator_value=1e-4)  # only the rows used
    gating.wire(twin)
    for step, batch in enumerate(lessons):
        ids, targets = map(torch.from_numpy, batch)
        x = functional.embedding(ids, table, sparse=True).bfloat16()
        value = loss(twin, x, ids != 0, targets, stage)
        value.backward()
        losses.append(value.item())
        torch.nn.utils.clip_grad_norm_(twin, 1.0)
        progress = step / len(lessons)
        pace = min(0.05 + progress * 50, 1, 1.5 * (1 - progress))
        for optimizer, rate in ((adam, stage.rate), (adagrad, stage.vector_rate)):
            optimizer.param_groups[0]["lr"] = rate * pace
            optimizer.step()
            optimizer.zero_grad()
        gating.wire(twin)
        if len(losses) == 500:
            print(f"{time.process_time():.0f} s, {progress:.0%}: {np.mean(losses):.3f}", flush=True)
            losses.clear()
    network.set_weights([weight.detach().numpy() for weight in (table, *twin)])


def halved(network: BiRNNAttention) -> BiRNNAttention:
    """A copy that stores its word vectors in float16."""
    copy = BiRNNAttention(**network.get_config() | {"embedding_dtype": "float16"})
    copy.set_weights(network.get_weights())
    return copy
