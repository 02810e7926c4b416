"""A tokenizer made for one table, in any script."""

import math
from collections import Counter
from collections.abc import Sequence

import regex
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from viz_attn.text.tokens import Subwords

SPECIAL = ("[PAD]", "[UNK]")
LETTER = r"[^\W_\p{Han}]"
# A run of Chinese, the ending of a contraction, a word, or any other character.
STRETCH = rf"\p{{Han}}+|n't\b|'(?:s|re|ve|ll|d|m)\b|{LETTER}+?(?=n't\b)|{LETTER}+|\S"
NORMALIZER = normalizers.Sequence(
    [
        normalizers.NFKC(),
        normalizers.Lowercase(),
        normalizers.Replace(Regex(r"<br ?/?>"), " "),
        normalizers.Replace("’", "'"),
    ]
)
HAN = regex.compile(r"\p{Han}")
CHUNK = 2_000  # texts at a time: bounds memory, and lets other threads in


def stretches(texts: Sequence[str]) -> Counter[str]:
    """How often each word, run of Chinese or other character occurs."""
    split, counts = regex.compile(STRETCH).findall, Counter[str]()
    for start in range(0, len(texts), CHUNK):
        chunk = " ".join(texts[start : start + CHUNK]).replace("<br /", "<br")
        # Normalising each different string once is several times faster than every text.
        for typed, count in Counter(chunk.split()).items():
            for stretch in split(NORMALIZER.normalize_str(typed)):
                counts[stretch] += count
    return counts


def mostly_chinese(counts: Counter[str]) -> bool:
    chinese = sum(len(s) * n for s, n in counts.items() if HAN.match(s))
    return chinese > sum(n for s, n in counts.items() if s.isalpha() and not HAN.match(s))


def fit_tokenizer(counts: Counter[str], known: Sequence[str], size: int) -> Subwords:
    """The table's characters and repeated words, and as many `known` words as there is room for.

    Any other word is cut into the fewest pieces. Chinese has no spaces: its candidates are the
    pairs of characters that recur, and a run is cut into the likeliest ones.
    """
    found, familiar = Counter[str](), set(known)
    for stretch, count in counts.items():
        if HAN.match(stretch):
            pieces = [stretch[i : i + n] for n in (2, 3, 4) for i in range(len(stretch) - n + 1)]
            pieces = [piece for piece in pieces if len(piece) == 2 or piece in familiar]
        else:
            pieces = [stretch] * (1 < len(stretch) <= 40)
        for piece in (*stretch, *pieces):
            found[piece] += count
    total = found.total()

    def fewest(word: str) -> int:
        return 1 if len(word) == 1 or word in familiar else 3 if HAN.match(word) else 2

    words = [word for word, count in found.most_common() if count >= fewest(word)]
    scores = [
        (word, round(math.log((found[word] + 0.5) / total), 1) if HAN.match(word) else -20.0)
        for word in dict.fromkeys([*words, *known])
    ]
    vocabulary = [*((name, -30.0) for name in SPECIAL), *scores][:size]
    tokenizer = Tokenizer(models.Unigram(vocabulary, unk_id=1))
    tokenizer.normalizer = NORMALIZER
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(STRETCH), "removed", invert=True)
    return Subwords(tokenizer.to_str())


def words_of(tokenizer: Subwords) -> list[str]:
    """In the order of their ids."""
    ids = tokenizer.backend.get_vocab()
    return sorted(ids, key=ids.__getitem__)
