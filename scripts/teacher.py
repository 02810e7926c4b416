"""DistilBERT's SST-2 model, which the English classifier learns from and is compared with."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

NAME = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


@cache
def load(quantised: bool) -> Any:
    model = AutoModelForSequenceClassification.from_pretrained(NAME).eval()
    # Only the first token reaches the head, so the last block's feed-forward skips the others.
    last_block = model.distilbert.transformer.layer[-1]
    last_block.sa_layer_norm.register_forward_hook(lambda _, __, states: states[:, :1])
    if not quantised:
        return model
    layers = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
    return torch.ao.quantization.quantize_dynamic(model, layers)


def equal_lengths(rows: Sequence[list[int]]) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """Batches that need no padding: row numbers (B,) and ids (B, T)."""
    by_length = sorted(range(len(rows)), key=lambda i: len(rows[i]))
    for length, group in groupby(by_length, key=lambda i: len(rows[i])):
        for batch in torch.tensor(list(group)).split(1 + 512 // length):
            yield batch, torch.tensor([rows[i] for i in batch])


@torch.inference_mode()
def log_odds(texts: Sequence[str], quantised: bool = False) -> list[float]:
    """The positive logit less the negative one. Quantising saves time, and adds noise."""
    ids = AutoTokenizer.from_pretrained(NAME)(list(texts), truncation=True)["input_ids"]
    odds = torch.zeros(len(ids))
    for batch, rows in equal_lengths(ids):
        logits = load(quantised)(rows).logits
        odds[batch] = logits[:, 1] - logits[:, 0]
    return [round(value, 3) for value in odds.tolist()]


def label(texts: Sequence[str], path: Path) -> None:
    """Appends a line of `[text, log-odds]` for each new text, so that a stopped run can go on."""
    path.touch()
    done = {json.loads(line)[0] for line in path.read_text().splitlines()}
    left = [text for text in dict.fromkeys(texts) if text not in done]
    for start in range(0, len(left), 4000):
        chunk = left[start : start + 4000]
        rows = zip(chunk, log_odds(chunk, quantised=True), strict=True)
        with path.open("a") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        print(f"{path.name}: {start + len(chunk):,} of {len(left):,}", flush=True)
