"""Makes the tokenizer of `chinese`, and asks the teacher about reviews, excerpts and words."""

import json
import random
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from scripts import chinese_teacher, chinese_text, chinese_words, corpora
from scripts.chinese_teacher import Teacher, batches, encode, log_odds
from viz_attn.arrays import FloatArray
from viz_attn.text.tokens import Subwords
from viz_attn.training.vocabulary import words_of

HARDEST = 0.22  # of online-shopping: the n-grams and the label between them settle the rest
EXCERPTS, FRAMES = 50_000, 6000
CHUNK = 4000


def label(teacher: Teacher, texts: Sequence[str], path: Path) -> None:
    """Keeps `{text: log-odds}` in a file as it goes, so that a stopped run can go on."""
    odds = json.loads(path.read_text()) if path.exists() else {}
    left = [text for text in dict.fromkeys(texts) if text not in odds]
    for start in range(0, len(left), CHUNK):
        chunk = left[start : start + CHUNK]
        odds |= dict(zip(chunk, log_odds(teacher, chunk).round(3).tolist(), strict=True))
        path.write_text(json.dumps(odds))
        print(f"{path.name}: {start + len(chunk):,} of {len(left):,}", flush=True)


def calm(teacher: Teacher, rows: Sequence[tuple[str, float]], cache: Path) -> None:
    """A short course with facts in it. The teacher has met no text without an opinion so far."""
    texts, targets = zip(*rows, strict=True)
    ids, rng = encode(texts), np.random.default_rng(0)
    steps = batches(ids, rng.permutation(len(ids)))
    steps = [steps[i] for i in rng.permutation(len(steps))]
    chinese_teacher.learn(teacher, ids, np.array(targets), steps, 4e-5, cache / "chinese-calm.pt")


@torch.inference_mode()
def views(teacher: Teacher, words: Sequence[str]) -> dict[str, FloatArray]:
    """Each word read alone: its characters, the last frozen layer, the last layer, the log-odds."""
    ids = encode(words)
    found = torch.zeros(3, len(ids), teacher.head.in_features)
    for batch in batches(ids, np.arange(len(ids))):
        rows = torch.nn.utils.rnn.pad_sequence([torch.tensor(ids[i]) for i in batch], True)
        present, own = rows != 0, ~torch.isin(rows, torch.tensor([0, 101, 102]))  # [CLS], [SEP]
        with torch.autocast("cpu", torch.bfloat16):
            states = teacher.bert(rows, present, output_hidden_states=True).hidden_states
        characters = teacher.bert.embeddings.word_embeddings(rows)
        parts = (characters, own), (states[chinese_teacher.FROZEN], own), (states[-1], present)
        for view, (x, mask) in zip(found, parts, strict=True):
            view[batch] = (x.float() * mask[..., None]).sum(1) / mask.sum(1, True).clamp(min=1)
    arrays = [*found.numpy(), teacher.head(found[-1])[:, 0].numpy()]
    return dict(zip(("characters", "meaning", "sentiment", "odds"), arrays, strict=True))


def main() -> None:
    args = corpora.arguments(__doc__).parse_args()
    data, cache, rng = args.data, args.cache, random.Random(0)
    texts, labels, sources = chinese_teacher.reviews(data)
    ngrams = chinese_teacher.ngram_odds(texts, labels, cache / "chinese-ngrams.npy")

    # Until the teacher can say which words are plain, they are the ones that reviews seldom use.
    common = [word for word, entry in chinese_words.dictionary().items() if entry.uses >= 150]
    pairs = Counter(text[i : i + 2] for text in texts for i in range(len(text)))
    rules = chinese_text.grammar([word for word in common if pairs[word[:2]] < 20], common)
    if not (saved := cache / "chinese-tokenizer.json").exists():
        written = [text for text, _ in chinese_text.everyday(data, rules, 12_000, 6000, rng)]
        pieces = chinese_teacher.tokenizer().get_vocab()
        latin = sorted(piece for piece in pieces if re.fullmatch("[a-z]+", piece))
        tokenizer = chinese_words.segmenter(texts + written, latin)
        saved.write_text(tokenizer.definition, encoding="utf-8")
    words = words_of(Subwords(saved.read_text(encoding="utf-8")))

    teacher = chinese_teacher.fine_tuned(data, cache)
    hard = np.abs(ngrams) < np.quantile(np.abs(ngrams[sources == 0]), HARDEST)
    asked = np.flatnonzero(hard | (sources == 1) | ((ngrams > 0) != labels))
    label(teacher, [texts[i] for i in asked], cache / "chinese-reviews.json")

    rng = random.Random(1)
    short = [i for i, text in enumerate(texts) if len(text) < 40]
    rows = [(texts[i], 0.02 + 0.96 * labels[i]) for i in rng.sample(short, 3000)]
    calm(teacher, rows + chinese_text.everyday(data, rules, 3500, 1200, rng), cache)
    if not (saved := cache / "chinese-vectors.npz").exists():
        np.savez(saved, **views(teacher, words))

    # Takeaways and hard reviews are cut up most often.
    pool = [texts[i] for i in np.repeat(np.arange(len(texts)), 1 + 3 * hard + 5 * sources)]
    rules = chinese_text.grammar([word for word in words if pairs[word[:2]] < 20], words)
    made = [rules.expand("open", 0, rng) for _ in range(FRAMES)]
    made += [chinese_text.excerpt(pool, rng) for _ in range(EXCERPTS)]
    barred = corpora.held_out(data) | set(map(corpora.fingerprint, texts))
    made = [text for text in made if corpora.fingerprint(text) not in barred and len(text) <= 60]
    label(teacher, made, cache / "chinese-taught.json")


if __name__ == "__main__":
    main()
