"""Trains the bundled transformer, tiny, and saves it as a Llama checkpoint.

    python -m scripts.train_tiny --data DATA

It learns to guess the next token of reviews. Some rows repeat a stretch of themselves, which
only a head that looks back at the earlier copy can exploit: so induction heads form in minutes.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import safetensors.numpy
import tensorflow as tf
from tensorflow import Tensor
from tokenizers import (
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

from scripts import corpora
from viz_attn.arrays import BoolArray, FloatArray, IntArray
from viz_attn.hub.config import TABLES
from viz_attn.hub.families import FAMILIES, blueprint_of
from viz_attn.hub.loading import TINY, load_transformer
from viz_attn.hub.tensors import SINGLE
from viz_attn.nn.forward import part
from viz_attn.nn.transformer import TransformerNetwork
from viz_attn.text.tokens import PAD

VOCAB, START = 8192, 1
CONFIG = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "vocab_size": VOCAB,
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "max_position_embeddings": 1024,
    "rope_theta": 100_000,
    "attention_bias": True,
    "mlp_bias": True,
    "tie_word_embeddings": True,
    "bos_token_id": START,
    "pad_token_id": 0,
}
STEP_TOKENS, CHINESE_SHARE = 1024, 0.06
Phase = tuple[int, int, float, int]  # steps, row length, share that repeat, words in the softmax
PHASES = [
    (600, 32, 0.8, 1024),
    (2400, 64, 0.15, 1024),
    (400, 256, 0.25, 2048),
    (100, 1024, 0.25, 4096),
]
LENGTHENING = [(2, 1024, 0.4, 1024), (1, 64, 0.15, 1024)] * 110  # keeps heads sharp on long texts


def english(data: Path, reviews: corpora.Rows) -> list[str]:
    """Sentences, in order. A review may quote a held-out text, so each is checked by itself."""
    sentences = ((s, label) for review, label in reviews for s in corpora.sentences(review))
    return [sentence for sentence, _ in corpora.unseen(data, sentences)]


def fit_tokenizer(texts: list[str]) -> Tokenizer:
    """Byte-level, so that no text is unknown."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCAB,
        special_tokens=[PAD, "[START]"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        "[START] $A", special_tokens=[("[START]", START)]
    )
    return tokenizer


def for_typing(tokenizer: Tokenizer) -> Tokenizer:
    """Sentences were joined by a space before each. A typed text gets one only before a Latin
    letter: anywhere else it would show as a token that nobody typed."""
    typing = Tokenizer.from_str(tokenizer.to_str())
    typing.pre_tokenizer.add_prefix_space = False
    unwanted = normalizers.Replace(Regex(r"\A (?![A-Za-z])"), "")
    typing.normalizer = normalizers.Sequence([normalizers.Prepend(" "), unwanted])
    return typing


class Stream:
    """Sentences end to end. A row starts where a sentence does."""

    def __init__(self, tokenizer: Tokenizer, texts: list[str]) -> None:
        ids = [e.ids for e in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
        self.ids, self.starts = np.concatenate(ids), np.cumsum([0, *map(len, ids)])

    def row(self, length: int, rng: np.random.Generator) -> IntArray:
        start = self.starts[rng.integers(np.searchsorted(self.starts, len(self.ids) - length))]
        return np.r_[START, self.ids[start : start + length]]


def repeat(row: IntArray, scored: BoolArray, rng: np.random.Generator) -> None:
    """Copies stretches of a row to later places. Half are random tokens, which nothing predicts."""
    for _ in range(max(1, len(row) // 64)):
        size = rng.integers(5, min(len(row) // 2, 24))
        source, gap = np.sort(rng.integers(1, len(row) - 2 * size + 1, 2))
        first, copy = slice(source, source + size), slice(gap + size, gap + 2 * size)
        if rng.random() < 0.5:
            row[first] = np.exp(rng.uniform(np.log(256), np.log(VOCAB), size))
            scored[first.start : first.stop + 1] = False
        row[copy], scored[copy] = row[first], True
        scored[copy.start] = scored[copy.stop : copy.stop + 1] = False


def rivals(by_count: IntArray, size: int, rng: np.random.Generator) -> tuple[IntArray, FloatArray]:
    """The commonest words, a sample of the others, and how many words each of them stands for."""
    common, rare = np.split(by_count, [size // 2])
    words = np.r_[common, rng.choice(rare, size // 2, replace=False)]
    return words, np.repeat(np.array([1, len(rare) / len(common)], np.float32), size // 2)


def stepper(network: TransformerNetwork, steps: int, peak_rate: float) -> Callable[..., Tensor]:
    rate = keras.optimizers.schedules.CosineDecay(0.0, steps - 40, 0.03, "rate", peak_rate, 40)
    optimizer = keras.optimizers.Muon(rate, adam_beta_2=0.99, weight_decay=0.05, adam_lr_ratio=1.5)
    optimizer.build(network.trainable_weights)

    @tf.function(autograph=False)
    def step(rows: Tensor, scored: Tensor, words: Tensor, stand_for: Tensor) -> Tensor:
        with tf.GradientTape() as tape:
            x, wanted = network.outer_norm(network(rows[:, :-1])), rows[:, 1:, None]
            right = tf.reduce_sum(x * network.words(rows[:, 1:]), -1, keepdims=True)
            others = tf.matmul(x, network.words(words), transpose_b=True) + tf.math.log(stand_for)
            logits = tf.concat([right, tf.where(words == wanted, -1e9, others)], -1)
            losses = tf.reduce_logsumexp(logits, -1) - right[..., 0]
            loss = tf.reduce_mean(tf.where(scored[:, 1:], losses, 0))
        gradients = tape.gradient(loss, network.trainable_weights)
        optimizer.apply([tf.convert_to_tensor(g) for g in gradients], network.trainable_weights)
        return loss

    return step


def train(
    network: TransformerNetwork, streams: list[Stream], phases: list[Phase], peak_rate: float
) -> None:
    rng, losses = np.random.default_rng(0), []
    step = stepper(network, sum(phase[0] for phase in phases), peak_rate)
    by_count = np.argsort(-np.bincount(streams[0].ids, minlength=VOCAB))
    for steps, length, repeating, compared in phases:
        for _ in range(steps):
            languages = rng.random(STEP_TOKENS // length) < CHINESE_SHARE
            rows = np.stack([streams[int(chinese)].row(length, rng) for chinese in languages])
            scored = np.ones(rows.shape, bool)
            for i in np.flatnonzero(rng.random(len(rows)) < repeating):
                repeat(rows[i], scored[i], rng)
            losses.append(float(step(rows, scored, *rivals(by_count, compared, rng))))
            if len(losses) % 100 == 0:
                print(f"step {len(losses)}: loss {np.mean(losses[-100:]):.3f}")


def untrained() -> TransformerNetwork:
    keras.utils.set_random_seed(0)
    initializer = keras.initializers.RandomNormal(0, 0.04, keras.random.SeedGenerator(0))
    return TransformerNetwork(blueprint_of(CONFIG), initializer)


def save(network: TransformerNetwork, tokenizer: Tokenizer, folder: Path) -> None:
    tensors = {}
    for _, path, name in FAMILIES["llama"].names(network.blueprint):
        for kind, array in zip(["weight", "bias"], part(network, path).get_weights(), strict=False):
            stored = array if path in TABLES else array.T
            tensors[f"model.{name}.{kind}"] = np.ascontiguousarray(stored, np.float16)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SINGLE).write_bytes(safetensors.numpy.save(tensors, {"format": "pt"}))
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    (folder / "config.json").write_text(json.dumps(CONFIG, indent=2) + "\n")


def report(folder: Path, texts: list[str], seen: Stream) -> dict[str, Any]:
    """How well the saved model guesses the next token in 64-token stretches of unseen reviews."""
    model, rng = load_transformer(folder), np.random.default_rng(1)
    stream = Stream(model.tokenizer.backend, texts)
    rows = np.stack([stream.row(64, rng) for _ in range(200)])
    network = model.forward.network  # type: ignore[attr-defined]
    logits = network.logits(network(rows[:, :-1]))
    losses = keras.losses.sparse_categorical_crossentropy(rows[:, 1:], logits, from_logits=True)
    counts = np.bincount(seen.ids, minlength=VOCAB) + 1
    return {
        "perplexity": float(np.exp(np.mean(losses))),
        "perplexity of token counts": np.exp(-np.log(counts / counts.sum())[rows[:, 1:]].mean()),
        "right first time": np.mean(np.argmax(logits, -1) == rows[:, 1:]),
    }


def main() -> None:
    parser = corpora.arguments(__doc__)
    parser.add_argument("--out", type=Path, default=TINY)
    parser.add_argument("--resume", action="store_true", help="only lengthen the model in --out")
    options = parser.parse_args()
    reviews, held_out = (english(options.data, rows) for rows in corpora.imdb(options.data))
    chinese = [text for text, _ in corpora.training_rows(options.data, "online-shopping")[::6]]
    tokenizer = fit_tokenizer(reviews[::3] + chinese[::5])
    streams = [Stream(tokenizer, reviews), Stream(tokenizer, chinese)]
    if not options.resume:
        train(network := untrained(), streams, PHASES, 3e-3)
        save(network, for_typing(tokenizer), options.out)
    network = load_transformer(options.out).forward.network  # type: ignore[attr-defined]
    train(network, streams, LENGTHENING, 1.5e-3)
    save(network, for_typing(tokenizer), options.out)
    print(json.dumps(report(options.out, held_out, streams[0]), indent=2))


if __name__ == "__main__":
    main()
