"""A fine-tuned DistilBERT and GPT-2, against transformers and Captum on the same cores.

    pip install torch transformers captum
    python -m benchmarks.fine_tuned --data DATA [--small] [--cpu] [PART ...]

DATA holds sst2/dev.tsv.gz and imdb/test.tsv.gz. `--cpu` counts processor time, for a busy machine.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import viz_attn
from viz_attn.explain.study import MEASURES
from viz_attn.explain.trust import TESTED_SHARE, how_many
from viz_attn.hub.names import SST2

GPT2 = "openai-community/gpt2"
MARY = "When Mary and John went to the store, John gave a drink to"
PASSAGE = Path(__file__).with_name("passage.txt").read_text("utf-8") * 4
options = argparse.Namespace()


def seconds(work: Callable[[], object], runs: int = 1) -> float:
    """The median. With more than one run, another comes first to warm up."""
    clock, times = time.process_time if options.cpu else time.perf_counter, []
    for _ in range(runs + (runs > 1)):
        start = clock()
        work()
        times.append(clock() - start)
    return statistics.median(times[-runs:])


def compare(title: str, ours: float, theirs: float, target: str) -> None:
    print(
        f"{title}: {ours:.3f} s against {theirs:.3f} s, {theirs / ours:.2f}x (target: {target})",
        flush=True,
    )


@cache
def ours() -> viz_attn.Classifier:
    classifier = viz_attn.load_classifier(SST2)
    classifier.check("This traces every function that is timed below.")
    return classifier


@cache
def theirs() -> tuple[Any, Any]:
    import transformers

    model = transformers.AutoModelForSequenceClassification.from_pretrained(SST2)
    return model.requires_grad_(False), transformers.AutoTokenizer.from_pretrained(SST2)


def texts_in(file: str, count: int) -> list[str]:
    texts = viz_attn.read_table(options.data / file).texts
    return [texts[i] for i in np.random.default_rng(0).permutation(len(texts))[:count]]


def opening(tokens: int) -> str:
    """So many tokens of the passage."""
    return PASSAGE[: ours().model.tokenizer.encode(PASSAGE).spans[tokens - 2][1]]


def captum(text: str) -> Any:
    """Its integrated gradients as they come: 50 steps from [PAD], here of the margin."""
    import torch
    from captum.attr import LayerIntegratedGradients

    model, tokenizer = theirs()
    ids = tokenizer(text, return_tensors="pt").input_ids
    start = ids.clone()
    start[0, 1:-1] = tokenizer.pad_token_id
    toward = torch.tensor([1.0, -1.0]) * (1 - 2 * model(ids).logits.argmax())
    method = LayerIntegratedGradients(
        lambda x: model(x).logits @ toward, model.distilbert.embeddings
    )
    return method.attribute(ids, start).sum(-1)[0].detach().numpy()


def fall(text: str, values: Any) -> float:
    """In margin, without the top fifth of the words by these values of the tokens."""
    study = ours().study(text)
    e, words = study.explanation, study.deletable
    top = words[np.argsort(-e.by_word(values)[words], kind="stable")][
        : how_many(TESTED_SHARE, len(words))
    ]
    return e.margin - float(study.output.margin(study.without([top]), e.direction)[0])


def contributions() -> None:
    texts = texts_in("sst2/dev.tsv.gz", 10 if options.small else 300)
    found: dict[str, Any] = {}
    captum(texts[0]), ours()
    mine = seconds(lambda: found.update(ours=ours().explain_many(texts)))
    peer = seconds(lambda: found.update(captum=[captum(text) for text in texts]))
    compare(f"Contributions of {len(texts)} sentences, against Captum", mine, peer, "20x")
    compare("  one at a time", seconds(lambda: [*map(ours().explain, texts)]), peer, "none")
    values: dict[str, Iterable[Any]] = {
        "contributions": [each.contributions for each in found["ours"] if each],
        "Captum": found["captum"],
    }
    for name, each in values.items():
        print(
            f"  mean fall in margin by {name}: {np.mean([*map(fall, texts, each)]):.2f}", flush=True
        )


def verdict() -> None:
    text, runs = opening(32), 2 if options.small else 5
    assert {*MEASURES} <= ours().check(text).curves.keys()
    mine, peer = seconds(lambda: ours().check(text), runs), seconds(lambda: captum(text), runs)
    compare("The verdict at 32 tokens, against Captum's one measure", mine, peer, "1x")


def typing() -> None:
    model, tokenizer = theirs()
    for tokens in (32, 128):
        text = opening(tokens)
        mine = seconds(partial(ours().glance, text), 9)
        peer = seconds(lambda text=text: model(**tokenizer(text, return_tensors="pt")), 9)  # type: ignore[misc]
        compare(f"A glance at {tokens} tokens, against one forward pass", mine, peer, "0.67x")


def evaluate() -> None:
    import transformers

    model, tokenizer = theirs()
    classify = partial(
        transformers.pipeline("text-classification", model, tokenizer=tokenizer), truncation=True
    )
    sentences = texts_in("sst2/dev.tsv.gz", 100 if options.small else 872)
    reviews = texts_in("imdb/test.tsv.gz", 12 if options.small else 100)
    classify(sentences[:3]), ours()
    for name, texts, sizes, target in (
        ("sentences", sentences, [1], "2.5x"),
        ("reviews", reviews, [1, 4, 16], "1x"),
    ):
        mine = seconds(partial(viz_attn.evaluate, ours(), texts))
        peer = min(seconds(partial(classify, texts, batch_size=size)) for size in sizes)
        compare(f"evaluate on {len(texts)} {name}, against pipeline", mine, peer, target)


def heads() -> None:
    """The peer's time is that of one run, times the number of heads."""
    import torch
    import transformers

    model = viz_attn.load_transformer(GPT2)
    peer = transformers.AutoModelForCausalLM.from_pretrained(GPT2).requires_grad_(False)
    model.head_effects("Warm")
    for tokens, target in (model.tokenize(MARY), "5x"), (model.tokenize(PASSAGE, most=128), "2x"):
        mine = seconds(partial(model.head_effects, tokens, " Mary", " John"))
        once = seconds(partial(peer, torch.tensor(tokens.ids[None]), use_cache=False), 5)
        compare(
            f"head_effects at {len(tokens)} tokens", mine, once * model.layers * model.heads, target
        )


def memory() -> None:
    study = ours().study(opening(512))
    work: dict[str, Callable[[], object]] = {name: partial(study.scores, name) for name in MEASURES}
    if options.small:
        work["leave_one_out"] = partial(study.falls, study.deletable[:8])
    else:
        work["head_effects"] = partial(ours().head_effects, study.explanation.text)
    most = 2 * ours().model.transformer.blueprint.megabytes + 1_000  # type: ignore[attr-defined]
    for name, run in work.items():
        run()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1.024e-3  # Linux counts KiB
        print(
            f"Peak memory at 512 tokens, up to {name}: {peak:,.0f} MB (target: {most:,.0f})",
            flush=True,
        )


PARTS = {part.__name__: part for part in (contributions, verdict, typing, evaluate, heads, memory)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[], help=", ".join(PARTS))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--cpu", action="store_true")
    parser.parse_args(namespace=options)
    for name in options.parts:
        PARTS[name]()
    if not options.parts:  # memory is measured in a process that holds no PyTorch
        for names in [*PARTS][:-1], ["memory"]:
            subprocess.run([sys.executable, "-m", __spec__.name, *sys.argv[1:], *names], check=True)
