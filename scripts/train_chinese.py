"""Trains `chinese` on reviews of products, hotels and takeaways."""

import math
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import jieba
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from scripts import corpora, fitting, score
from viz_attn.arrays import FloatArray, IntArray
from viz_attn.explain.classifier import Classifier
from viz_attn.text.tokens import Subwords
from viz_attn.training.options import Options
from viz_attn.training.rows import Rows, incidence
from viz_attn.training.trainer import Trainer
from viz_attn.training.vectors import SPREAD
from viz_attn.training.vocabulary import words_of

ENCODER = "google-bert/bert-base-chinese"
WORD = r"[一-鿿]{1,4}|[0-9]|[^\w\s]"  # no Latin letters: English must come out as unknown
CORPORA = ("online-shopping", "waimai")
OPTIONS = Options.of(
    {
        "embedding_dim": 136,
        "units": 96,
        "pooling_options": {"size": 48},
        "maxlen": None,
        "pretrained": False,
        "learning_rate": 0.003,
        "adversarial": 0.5,
    }
)
PHRASES = 24_000  # pairs of words, such as 不好吃, whose evidence is not that of their parts
MEANING = 128  # of a vector's numbers; the rest are its evidence
EPOCHS, TAKEAWAY_REPEATS, LONGEST = 6, 2, 160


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


def epochs(texts: list[str], groups: IntArray) -> Iterator[Classifier]:
    """The model after each pass. It learns as `viz_attn.train` does, with evidence for each group.

    A takeaway review judges a mixed opinion more harshly, so its words are counted apart.
    """
    targets = incidence([[group % 2] for group in groups], 2)
    kinds = incidence([[group] for group in groups], 2 * len(CORPORA))
    rows = Rows(texts, targets, corpora.CLASS_NAMES, False, np.arange(len(texts)), [])
    chosen = np.repeat(rows.groups, np.where(groups < 2, 1, TAKEAWAY_REPEATS))
    tokenizer = segmenter(texts)
    trainer = Trainer(rows, chosen, OPTIONS, np.random.default_rng(0), tokenizer, kinds)
    trainer.ids = [ids[:LONGEST] for ids in trainer.ids]  # only in training: the model reads more
    meaning = fitting.principal(character_means(words_of(tokenizer)[2:]), MEANING)
    trainer.vectors.meaning[2:, :MEANING] = SPREAD * meaning
    for _ in range(EPOCHS):
        for batch in trainer.batches(64):
            trainer.step(batch)
        trainer.publish()
        yield trainer.classifier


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
