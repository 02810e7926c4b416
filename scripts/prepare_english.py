"""Makes what train_english.py starts from: a tokenizer, word vectors and the teacher's labels."""

import json
import random
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from transformers import AutoModel, AutoTokenizer

from scripts import corpora, english_text, teacher

VOCABULARY_SIZE = 36_000
SENTENCES, CHUNK = 100_000, 10_000
LETTER = r"[^\W_\p{Han}]"
# The treebank writes "do n't" and "it 's": splitting the typed forms alike makes them one thing.
TOKEN = rf"n't\b|'(?:s|re|ve|ll|d|m)\b|{LETTER}+?(?=n't\b)|{LETTER}+|[:;]-?[()]|\S"


def word_pieces(vocabulary: list[str]) -> Tokenizer:
    ids = {piece: i for i, piece in enumerate(vocabulary)}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    replacements = {
        r"<br ?/?>": " ",
        "[‘’ʼ`]": "'",
        "[“”]": '"',
        "[–—]": "-",
        "[\U0001f3fb-\U0001f3ff]": "",  # skin tones
        r"(?<=\S)([a-z.!?])(?=\1\1)": "",  # "looooove" is read as "loove"
    }
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.NFKC(),
            normalizers.BertNormalizer(handle_chinese_chars=False),
            *(normalizers.Replace(Regex(old), new) for old, new in replacements.items()),
        ]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(TOKEN), "removed", invert=True)
    return tokenizer


def is_emoji(piece: str) -> bool:
    return len(piece) == 1 and unicodedata.category(piece) == "So"


def choose_vocabulary(data: Path) -> list[str]:
    """BERT's English pieces, and then the commonest words and emoji that it lacks."""
    short = corpora.training_rows(data, "sst2") + corpora.training_rows(data, "tweets")
    short += english_text.everyday(data, 20_000, random.Random(0))
    splitter = word_pieces(["[UNK]"])
    counts: Counter[str] = Counter()
    for text, _ in short + corpora.imdb(data)[0]:
        words = splitter.pre_tokenizer.pre_tokenize_str(splitter.normalizer.normalize_str(text))
        counts.update({word for word, _ in words})
    bert = AutoTokenizer.from_pretrained(teacher.NAME).get_vocab()
    pieces = [
        p for p in sorted(bert, key=bert.__getitem__) if re.fullmatch(r"(##)?[a-z0-9]+|[!-~£€]", p)
    ]
    emoji = [word for word in counts if is_emoji(word)]
    words = [word for word, _ in counts.most_common() if word.isascii()]
    return list(dict.fromkeys(["[PAD]", "[UNK]", *pieces, *emoji, *words]))[:VOCABULARY_SIZE]


@torch.inference_mode()
def read_alone(model: Any, vocabulary: list[str]) -> np.ndarray:
    """An encoder's last states for each piece on its own. An emoji is read by its name."""
    bert = AutoTokenizer.from_pretrained(teacher.NAME)
    known = bert.get_vocab()
    rows = [
        [bert.cls_token_id, known[piece], bert.sep_token_id]
        if piece in known and not is_emoji(piece)
        else bert.encode(unicodedata.name(piece) if is_emoji(piece) else piece)
        for piece in vocabulary
    ]
    vectors = torch.zeros(len(rows), model.config.hidden_size)
    for batch, ids in teacher.equal_lengths(rows, 1536):
        vectors[batch] = model(ids).last_hidden_state.float().mean(1)
    return vectors.numpy()


def main() -> None:
    args = corpora.arguments(__doc__).parse_args()
    data, cache = args.data, args.cache
    cache.mkdir(parents=True, exist_ok=True)
    model = teacher.fine_tuned(english_text.for_teacher(data, random.Random(0)))
    for corpus in ("sst2", "tweets", "yelp-sentences"):
        texts, labels = zip(*corpora.read(data, corpus, "dev"), strict=True)
        right = np.round(teacher.positive(model, texts)) == labels
        print(f"teacher, {corpus} dev: accuracy {right.mean():.2%}", flush=True)

    vocabulary = choose_vocabulary(data)
    word_pieces(vocabulary).save(str(cache / "english-tokenizer.json"), pretty=False)
    meaning = read_alone(AutoModel.from_pretrained(teacher.NAME).bfloat16(), vocabulary)
    np.savez(
        cache / "english-vectors.npz", meaning=meaning, sentiment=read_alone(model, vocabulary)
    )

    sentences, taught = english_text.opinions_first(data), dict[str, float]()
    for start in range(0, SENTENCES, CHUNK):
        chunk = sentences[start : start + CHUNK]
        taught.update(zip(chunk, teacher.positive(model, chunk), strict=True))
        (cache / "english-labels.json").write_text(json.dumps(taught))
        print(f"labelled {len(taught):,} sentences", flush=True)


if __name__ == "__main__":
    main()
