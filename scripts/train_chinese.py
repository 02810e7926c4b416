"""Trains `chinese` on reviews of products, hotels and takeaways."""

import math
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import jieba
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from scipy.sparse import csr_array
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from scripts import corpora, fitting, score
from viz_attn.arrays import FloatArray, IntArray
from viz_attn.explain.classifier import Classifier
from viz_attn.models.birnn import BiRNNModel
from viz_attn.nn.training import Learner
from viz_attn.text.tokens import Subwords
from viz_attn.training.vectors import SPREAD, WordVectors
from viz_attn.training.vocabulary import words_of

ENCODER = "google-bert/bert-base-chinese"
WORD = r"[一-鿿]{1,4}|[0-9]|[^\w\s]"  # no Latin letters: English must come out as unknown
CORPORA = ("online-shopping", "waimai")
NETWORK: dict[str, Any] = {
    "embedding_dim": 136,
    "embedding_dtype": "float16",
    "units": 96,
    "pooling_options": {"size": 48},
    "classes": 2,
    "dropout": 0.2,
}
PHRASES = 24_000  # pairs of words, such as 不好吃, whose evidence is not that of their parts
MEANING = 128  # of a vector's numbers; the rest are its evidence
EPOCHS, TAKEAWAY_REPEATS, LONGEST, PUSH = 6, 2, 160, 0.5


def segmenter(texts: Sequence[str]) -> Subwords:
    """Cuts a text into its likeliest words and phrases. jieba helps to count them, in training."""
    normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    texts = [normalizer.normalize_str(text) for text in texts]
    cut = [jieba.lcut(text, HMM=False) for text in texts]
    singles = Counter(word for words in cut for word in words)
    pairs = Counter(a + b for words in cut for a, b in pairwise(words) if re.fullmatch(WORD, a + b))
    counts = Counter({word: count for word, count in singles.items() if count >= 3})
    counts.update(dict(pairs.most_common(PHRASES)))
    counts.update(sorted(set("".join(texts))))  # any other word falls back on its characters
    total = counts.total()
    words = [(w, round(math.log(n / total), 2)) for w, n in counts.items() if re.fullmatch(WORD, w)]
    tokenizer = Tokenizer(models.Unigram([("[PAD]", -99.0), ("[UNK]", -99.0), *words], unk_id=1))
    tokenizer.normalizer = normalizer
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r"\p{Han}+|[a-z]+|\S"), "removed", True)
    return Subwords(tokenizer.to_str())


def character_means(words: Sequence[str]) -> FloatArray:
    """For each word, the mean of BERT's embeddings of its characters."""
    table = load_file(hf_hub_download(ENCODER, "model.safetensors"))
    vectors = table["bert.embeddings.word_embeddings.weight"]
    bert = Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json"))
    rows = [bert.encode(word, add_special_tokens=False).ids or [0] for word in words]
    means = np.array([vectors[row].mean(0) for row in rows])
    return means / np.linalg.norm(means, axis=1, keepdims=True)


def lessons(data: Path) -> tuple[list[str], IntArray]:
    """Texts, and for each its group: twice its corpus's number, plus its label."""
    rows = [
        (text, 2 * number + label)
        for number, corpus in enumerate(CORPORA)
        for text, label in corpora.training_rows(data, corpus)
    ]
    return [text for text, _ in rows], np.array([group for _, group in rows])


def epochs(texts: Sequence[str], groups: IntArray) -> Iterator[Classifier]:
    """The model after each pass. It learns as `viz_attn.train` does, with evidence for each group.

    A takeaway review judges a mixed opinion more harshly, so its words are counted apart.
    """
    random, tokenizer = np.random.default_rng(0), segmenter(texts)
    words, rows = words_of(tokenizer), [r[:LONGEST] for r in tokenizer.encode_many(texts).rows]
    members = csr_array(np.eye(2 * len(CORPORA), dtype=np.float32)[groups])
    vectors = WordVectors(words, NETWORK["embedding_dim"], None, rows, members, random)
    vectors.meaning[2:, :MEANING] = SPREAD * fitting.principal(character_means(words[2:]), MEANING)
    learner = Learner(NETWORK | {"vocab_size": len(words)}, 0.003, True, random)
    model = BiRNNModel(learner.network, tokenizer)
    classifier = Classifier(model, corpora.CLASS_NAMES)

    chosen = np.repeat(np.arange(len(rows)), np.where(groups < 2, 1, TAKEAWAY_REPEATS))
    lengths = np.array([len(rows[i]) for i in chosen])
    for _ in range(EPOCHS):
        by_length = chosen[np.argsort((lengths + 8) * random.uniform(1, 1.2, len(chosen)))]
        batches = np.array_split(by_length, len(chosen) // 64)
        for batch in (batches[i] for i in random.permutation(len(batches))):
            ids = model.pad([rows[i] for i in batch])
            x = vectors.look_up(ids.ravel(), members[np.repeat(batch, ids.shape[1])])
            present = (ids != 0) & (random.random(ids.shape) >= 0.1)
            targets = 0.025 + 0.95 * np.eye(2)[groups[batch] % 2]
            _, by_x = learner.step(
                x.reshape(*ids.shape, -1), present, targets, np.ones(len(ids)), PUSH
            )
            vectors.learn(ids.ravel(), by_x.reshape(ids.size, -1))
        learner.network.embedding.set_weights([vectors.table()])
        yield classifier


def main() -> None:
    args = corpora.arguments(__doc__).parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    best = 0.0
    for number, classifier in enumerate(epochs(*lessons(args.data)), 1):
        scores = [score.accuracy(classifier, corpora.read(args.data, c, "dev")) for c in CORPORA]
        print(f"epoch {number}: dev", *(f"{value:.2%}" for value in scores), flush=True)
        if sum(scores) > best:
            best = sum(scores)
            classifier.save(args.cache / "chinese.keras")
    shutil.copy(args.cache / "chinese.keras", corpora.BUNDLED)


if __name__ == "__main__":
    main()
