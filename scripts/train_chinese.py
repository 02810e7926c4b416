"""Trains `chinese` on reviews of products, hotels and takeaways."""

import math
import random
import re
from collections import Counter
from collections.abc import Sequence

import jieba
import keras
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from tensorflow import Tensor
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from scripts import corpora, fitting
from viz_attn.arrays import FloatArray
from viz_attn.classifier import Classifier
from viz_attn.tokens import Subwords

ENCODER = "google-bert/bert-base-chinese"
WORD = r"[一-鿿]{1,4}|[0-9]|[^\w\s]"  # no Latin letters: English must come out as unknown
CLAUSE = re.compile(r"\w+\W*")


def segmenter(texts: Sequence[str]) -> Subwords:
    """Cuts a text into its likeliest words. jieba supplies their counts, in training only."""
    normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    texts = [normalizer.normalize_str(text) for text in texts]
    counts = Counter(word for text in texts for word in jieba.cut(text, HMM=False))
    counts = Counter({word: count for word, count in counts.items() if count >= 3})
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


def remixed(rows: corpora.Rows, count: int, rng: random.Random) -> list[tuple[str, float]]:
    """New texts made of the clauses of two reviews, labelled by a character n-gram model."""
    texts, labels = zip(*rows, strict=True)
    teacher = make_pipeline(
        TfidfVectorizer(analyzer="char", ngram_range=(1, 3), sublinear_tf=True, min_df=2),
        LogisticRegression(C=10, solver="liblinear"),
    ).fit(texts, labels)
    made: list[str] = []
    while len(made) < count:
        first, second = (CLAUSE.findall(text) for text in rng.sample(texts, 2))
        kept = [c for c in first if rng.random() < 0.7] + [c for c in second if rng.random() < 0.3]
        if kept:
            made.append("".join(kept[:6]))
    return list(zip(made, teacher.predict_proba(made)[:, 1], strict=True))


def main() -> None:
    args = corpora.arguments(__doc__).parse_args()
    keras.utils.set_random_seed(0)
    shopping = corpora.training_rows(args.data, "online-shopping")
    takeaways = corpora.training_rows(args.data, "waimai")
    tokenizer = segmenter([text for text, _ in shopping + takeaways])
    ids = tokenizer.backend.get_vocab()
    words = sorted(ids, key=ids.__getitem__)
    groups = [fitting.encode(tokenizer, rows) for rows in (shopping, takeaways)]
    ratios = [0.5 * fitting.log_count_ratios(lessons, len(words)) for lessons in groups]
    vectors = np.hstack([*ratios, 0.25 * fitting.principal(character_means(words), 158)])

    network = fitting.new_network(vectors)

    def loss(x: Tensor, present: Tensor, targets: Tensor) -> Tensor:
        odds, _ = fitting.run(network, fitting.noisy(x), present)
        return fitting.cross_entropy(targets, odds)

    rng = np.random.default_rng(0)
    epoch = groups[0] + 2 * groups[1]
    batches = [batch for _ in range(2) for batch in fitting.batches(epoch, rng)]
    fitting.fit(network, batches, loss, rate=3e-3, vector_rate=0.03)
    first = network.get_weights()

    # Takeaway reviews are few, and judge a mixed opinion more harshly: they get a second stage.
    extra = corpora.unseen(args.data, remixed(takeaways, 40_000, random.Random(0)))
    epoch = groups[0] + 3 * groups[1] + fitting.encode(tokenizer, extra)
    fitting.fit(network, fitting.batches(epoch, rng), loss, rate=2e-3, vector_rate=0.05)
    network.set_weights([(a + b) / 2 for a, b in zip(first, network.get_weights(), strict=True)])
    classifier = Classifier(fitting.halved(network), tokenizer, corpora.CLASS_NAMES)
    classifier.save(fitting.BUNDLED / "chinese.keras")


if __name__ == "__main__":
    main()
