"""Maps from a model in PyTorch, against its own eager forward pass, at 128 tokens."""

import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from statistics import median
from typing import Any

import viz_attn
from benchmarks.harness import ROOT

TOKENS = 128
MODELS = [  # with no task head, whose product over the vocabulary would only flatter us
    "sentence-transformers/all-MiniLM-L6-v2",
    "distilbert/distilgpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "google-t5/t5-small",
]


def milliseconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return 1e3 * (time.perf_counter() - start)


def compare(name: str, runs: int) -> tuple[float, float]:
    """Each run has a new text, so that no encoder's result is reused."""
    import torch
    import transformers

    model = transformers.AutoModel.from_pretrained(
        name, attn_implementation="eager", dtype="float32"
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    ours, words = viz_attn.load_transformer(model, tokenizer=tokenizer), passage()
    times = []
    for first in range(runs + 2):
        tokens = ours.tokenize(" ".join(words[first:]), most=TOKENS)
        text = tokens.text[: max(end for _, end in tokens.spans)]
        given: dict[str, Any] = {"input_ids": torch.tensor(ours.tokenize(text).ids[None]).long()}
        if ours.translates:
            given["decoder_input_ids"] = given["input_ids"]
        target = text if ours.translates else None
        with torch.no_grad():
            forward = milliseconds(partial(model, **given, output_attentions=True, use_cache=False))
        times.append((forward, milliseconds(partial(ours.attend, text, target=target))))
    forward, whole = map(median, zip(*times[2:], strict=True))
    return forward, whole


def passage() -> list[str]:
    return (ROOT / "benchmarks/passage.txt").read_text("utf-8").split()


def run(options: Namespace) -> None:
    if not find_spec("torch"):
        print("Skipped, without PyTorch: ./run --torch")
        return
    print("| Model | Forward pass, ms | Text to maps, ms | Added |\n|---|---|---|---|")
    for name in MODELS:
        forward, whole = compare(name, 5 * options.repeats)
        print(f"| {name} | {forward:.1f} | {whole:.1f} | {whole / forward - 1:+.0%} |", flush=True)
