"""Fine-tunes bert-base-chinese on the reviews, for `chinese` to learn from.

It is cut down to what one core can do in half an hour: the first eight layers, of which five
learn, and mostly the reviews that a model of character n-grams is unsure of.
"""

import time
from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from transformers import AutoModel, AutoTokenizer

from scripts import corpora
from viz_attn.arrays import FloatArray, IntArray

NAME = "google-bert/bert-base-chinese"
CORPORA = ("online-shopping", "waimai")
LAYERS, FROZEN = 8, 3
HEAD, TAIL = 64, 48  # a longer text loses its middle
BATCH_TOKENS, RATE = 1280, 7e-5
# Of online-shopping, each pass reads the hardest share, and a share of the rest. waimai is whole.
PASSES = ((0.27, 0.15), (0.15, 0.02))


class Teacher(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bert = AutoModel.from_pretrained(NAME, add_pooling_layer=False).eval()  # no dropout
        del self.bert.encoder.layer[LAYERS:]
        for part in (self.bert.embeddings, *self.bert.encoder.layer[:FROZEN]):
            part.requires_grad_(False).bfloat16()
        self.head = torch.nn.Linear(self.bert.config.hidden_size, 1)

    def forward(self, rows: Sequence[list[int]]) -> torch.Tensor:
        """Each text's ids → the log-odds of positive (B,)."""
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True)
        present = ids != 0
        with torch.autocast("cpu", torch.bfloat16):
            states = self.bert(ids, present).last_hidden_state
        means = (states.float() * present[..., None]).sum(1) / present.sum(1, keepdim=True)
        return self.head(means)[:, 0]


@cache
def tokenizer() -> Any:
    return AutoTokenizer.from_pretrained(NAME, do_lower_case=True)


def encode(texts: Sequence[str]) -> list[list[int]]:
    rows = tokenizer()(list(texts), verbose=False)["input_ids"]
    return [ids[:HEAD] + ids[HEAD:][-TAIL:] for ids in rows]


def batches(ids: Sequence[list[int]], chosen: IntArray) -> list[list[int]]:
    """The chosen row numbers, in batches of like length."""
    waiting, made = sorted(chosen.tolist(), key=lambda i: -len(ids[i])), []
    while waiting:
        size = BATCH_TOKENS // len(ids[waiting[0]])
        made.append(waiting[:size])
        del waiting[:size]
    return made


@torch.inference_mode()
def log_odds(teacher: Teacher, texts: Sequence[str]) -> FloatArray:
    ids, odds, teacher = encode(texts), np.zeros(len(texts)), deepcopy(teacher)
    teacher.bert.bfloat16()  # once, and not for each batch
    for batch in batches(ids, np.arange(len(ids))):
        odds[batch] = teacher([ids[i] for i in batch]).numpy()
    return odds


def reviews(data: Path) -> tuple[list[str], IntArray, IntArray]:
    """The training texts, their labels and their corpora's numbers."""
    rows = [
        (text, label, number)
        for number, corpus in enumerate(CORPORA)
        for text, label in corpora.training_rows(data, corpus)
    ]
    texts, labels, sources = zip(*rows, strict=True)
    return list(texts), np.array(labels), np.array(sources)


def ngram_odds(texts: Sequence[str], labels: IntArray, path: Path) -> FloatArray:
    """Each text's log-odds, from a model of characters and their pairs that did not train on it."""
    if not path.exists():
        counts = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), min_df=3, sublinear_tf=True)
        model = LogisticRegression(C=10, solver="liblinear", dual=True, random_state=0)
        features, folds = counts.fit_transform(texts), KFold(5, shuffle=True, random_state=0)
        odds = cross_val_predict(model, features, labels, cv=folds, method="decision_function")
        np.save(path, odds)
    return np.load(path)


def syllabus(ids: Sequence[list[int]], sources: IntArray, odds: FloatArray) -> list[list[int]]:
    """Every batch, in order. Rows are chosen without their labels, or wrong ones would crowd in."""
    rng, sureness, made = np.random.default_rng(0), np.abs(odds), []
    for hardest, others in PASSES:
        hard = sureness < np.quantile(sureness[sources == 0], hardest)
        chosen = np.flatnonzero(hard | (sources == 1) | (rng.random(len(ids)) < others))
        one = batches(ids, rng.permutation(chosen))
        made += [one[i] for i in rng.permutation(len(one))]
    return made


def learn(
    teacher: Teacher,
    ids: Sequence[list[int]],
    targets: FloatArray,
    steps: Sequence[list[int]],
    rate: float,
    checkpoint: Path,
) -> None:
    """Goes on from the checkpoint, so a finished one is only loaded."""
    weights, done = [weight for weight in teacher.parameters() if weight.requires_grad], 0
    adam = torch.optim.AdamW(weights, betas=(0.9, 0.99), fused=True)
    if checkpoint.exists():
        done, learned, moments = torch.load(checkpoint)
        teacher.load_state_dict(learned)
        adam.load_state_dict(moments)
    losses, partial = [], checkpoint.with_suffix(".partial")
    for step, batch in enumerate(steps[done:], done + 1):
        warmth = step / min(60, len(steps) / 10)
        adam.param_groups[0]["lr"] = rate * min(warmth, 1 - (step - 1) / len(steps))
        odds, aims = teacher([ids[i] for i in batch]), torch.tensor(targets[batch])
        loss = torch.nn.functional.binary_cross_entropy_with_logits(odds, aims)
        (loss * (len(batch) / 32) ** 0.5).backward()  # a batch of few texts is a noisy one
        adam.step()
        adam.zero_grad()
        losses.append(loss.item())
        if step % 20 == 0:
            mean, spent = np.mean(losses[-20:]), time.process_time()
            print(f"step {step:,} of {len(steps):,}: {mean:.3f} after {spent:.0f} s", flush=True)
        if step % 200 == 0 or step == len(steps):
            torch.save((step, teacher.state_dict(), adam.state_dict()), partial)
            partial.replace(checkpoint)


def fine_tuned(data: Path, cache: Path) -> Teacher:
    torch.manual_seed(0)
    texts, labels, sources = reviews(data)
    ids, teacher = encode(texts), Teacher()
    steps = syllabus(ids, sources, ngram_odds(texts, labels, cache / "chinese-ngrams.npy"))
    learn(teacher, ids, 0.02 + 0.96 * labels, steps, RATE, cache / "chinese-teacher.pt")
    return teacher


def report(teacher: Teacher, data: Path) -> None:
    for corpus in CORPORA:
        texts, labels = zip(*corpora.read(data, corpus, "dev"), strict=True)
        right = (log_odds(teacher, texts) > 0) == labels
        print(f"{corpus} dev: accuracy {right.mean():.2%} of {len(texts):,}", flush=True)


def main() -> None:
    args = corpora.arguments(__doc__).parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    report(fine_tuned(args.data, args.cache), args.data)


if __name__ == "__main__":
    main()
