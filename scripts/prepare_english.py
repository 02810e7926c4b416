"""Makes what train_english.py starts from: a tokenizer, word vectors and the teacher's labels."""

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

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
VOCABULARY_SIZE = 36_000
SENTENCES = 80_000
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
    bert = AutoTokenizer.from_pretrained(ENCODER).get_vocab()
    pieces = [
        p for p in sorted(bert, key=bert.__getitem__) if re.fullmatch(r"(##)?[a-z0-9]+|[!-~£€]", p)
    ]
    emoji = [word for word in counts if is_emoji(word)]
    words = [word for word, _ in counts.most_common() if word.isascii()]
    return list(dict.fromkeys(["[PAD]", "[UNK]", *pieces, *emoji, *words]))[:VOCABULARY_SIZE]


@torch.inference_mode()
def read_alone(model: Any, vocabulary: list[str], first_only: bool) -> np.ndarray:
    """An encoder's last states for each piece on its own. An emoji is read by its name."""
    bert = AutoTokenizer.from_pretrained(ENCODER)
    known = bert.get_vocab()
    rows = [
        [bert.cls_token_id, known[piece], bert.sep_token_id]
        if piece in known and not is_emoji(piece)
        else bert.encode(unicodedata.name(piece) if is_emoji(piece) else piece)
        for piece in vocabulary
    ]
    vectors = torch.zeros(len(rows), model.config.hidden_size)
    for batch, ids in teacher.equal_lengths(rows):
        states = model(ids).last_hidden_state
        vectors[batch] = states[:, 0] if first_only else states.mean(1)
    return vectors.numpy()


def main() -> None:
    args = corpora.arguments(__doc__).parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    vocabulary = choose_vocabulary(args.data)
    word_pieces(vocabulary).save(str(args.cache / "english-tokenizer.json"), pretty=False)
    np.savez(
        args.cache / "english-vectors.npz",
        meaning=read_alone(AutoModel.from_pretrained(ENCODER), vocabulary, first_only=False),
        sentiment=read_alone(teacher.load(quantised=True).distilbert, vocabulary, first_only=True),
    )
    sentences = list(dict.fromkeys(english_text.review_sentences(args.data)))
    teacher.label(sentences[:SENTENCES], args.cache / "english-labels.jsonl")


if __name__ == "__main__":
    main()
