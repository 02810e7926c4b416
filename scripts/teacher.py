"""A sentence encoder, fine-tuned on negative, neutral and positive text, that `english` copies."""

import random
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from scripts.corpora import Targets

NAME = "sentence-transformers/all-mpnet-base-v2"
RATES = 7e-5, 3e-3  # of the encoder, and of its new head
FROZEN = 4  # blocks


def encode(texts: Sequence[str]) -> list[list[int]]:
    return AutoTokenizer.from_pretrained(NAME)(list(texts), truncation=True)["input_ids"]


def equal_lengths(rows: Sequence[list[int]], tokens: int) -> Iterator[tuple[torch.Tensor, ...]]:
    """Batches that need no padding: row numbers (B,) and ids (B, T)."""
    by_length = sorted(range(len(rows)), key=lambda i: len(rows[i]))
    for length, group in groupby(by_length, key=lambda i: len(rows[i])):
        for batch in torch.tensor(list(group)).split(1 + tokens // length):
            yield batch, torch.tensor([rows[i] for i in batch])


def log_odds(model: Any, ids: torch.Tensor) -> torch.Tensor:
    return model.head(model(ids).last_hidden_state[:, 0])[:, 0].float()


def fine_tuned(rows: Targets) -> Any:
    """After one pass over the rows, in bfloat16."""
    torch.manual_seed(0)
    model = AutoModel.from_pretrained(NAME, add_pooling_layer=False).requires_grad_(False)
    model.head = torch.nn.Linear(model.config.hidden_size, 1)
    blocks = model.encoder.layer[FROZEN:].requires_grad_()
    # Only the first token reaches the head, so the last block's feed-forward skips the others.
    blocks[-1].attention.LayerNorm.register_forward_hook(lambda _, __, states: states[:, :1])
    adam = torch.optim.Adam([{"params": p.parameters()} for p in (blocks, model.head)], fused=True)

    texts, targets = zip(*rows, strict=True)
    batches = list(equal_lengths(encode(texts), 576))
    random.Random(0).shuffle(batches)
    for step, (batch, ids) in enumerate(batches, 1):
        for group, rate in zip(adam.param_groups, RATES, strict=True):
            group["lr"] = rate * min(step / 20, 1 - step / len(batches))
        with torch.autocast("cpu"):
            odds, aims = log_odds(model, ids), torch.tensor(targets)[batch]
        loss = torch.nn.functional.binary_cross_entropy_with_logits(odds, aims)
        (loss * ids.numel()).backward()  # a length's last batch may be a small one
        adam.step()
        adam.zero_grad()
        if step % 50 == 0:
            print(f"teacher, step {step} of {len(batches)}: {loss.item():.3f}", flush=True)
    return model.bfloat16()


@torch.inference_mode()
def positive(model: Any, texts: Sequence[str]) -> list[float]:
    """The probability of positive."""
    odds = torch.zeros(len(texts))
    for batch, ids in equal_lengths(encode(texts), 1536):
        odds[batch] = log_odds(model, ids)
    return odds.sigmoid().tolist()
