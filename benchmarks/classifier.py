"""The classifier in Python: `explain` against Keras, and the slower measures against Captum."""

import json
import subprocess
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

import viz_attn
from benchmarks.harness import PASSAGE, median_ms, report
from viz_attn.loading import bundled

HERE = Path(__file__).parent
RUNS = {32: 31, 400: 6}  # by length in tokens


def texts(classifier: viz_attn.Classifier, tokens: int) -> list[str]:
    """Different stretches of one passage, each of exactly this many tokens."""
    words = PASSAGE.split() * 6
    starts = (" ".join(words[5 * i :]) for i in range(RUNS[tokens]))
    return [text[: classifier.model.tokenizer.encode(text).spans[tokens - 1][1]] for text in starts]


def against_keras(classifier: viz_attn.Classifier, network: Any, tokens: int) -> None:
    inputs = texts(classifier, tokens)
    rows = [classifier.model.tokenizer.encode(text).ids[None] for text in inputs]
    keras = median_ms(lambda ids: network.predict(ids, verbose=0), rows)
    report(
        f"explain, {tokens} tokens", median_ms(classifier.explain, inputs), keras, "model.predict"
    )


def against_captum(classifier: viz_attn.Classifier, network: Any, tokens: int, python: str) -> None:
    """Captum gets as many steps as we needed, and as many words to leave out."""
    inputs, a = texts(classifier, tokens), network.architecture
    studies = [classifier.study(text) for text in inputs]
    left_out = median_ms(lambda study: study.scores("leave_one_out"), studies)
    integrated = median_ms(lambda study: study.measured("integrated_gradients"), studies)
    job = {
        "tokens": tokens,
        "words": int(np.median([len(study.deletable) for study in studies])),
        "steps": int(
            np.median([study.measured("integrated_gradients").steps for study in studies])
        ),
        "runs": len(inputs),
        "sizes": [a.vocab_size, a.embedding_dim, a.units, network.pooling.size],
    }
    peer = json.loads(subprocess.check_output([python, HERE / "captum_peer.py", json.dumps(job)]))
    report(f"leave-one-out, {tokens} tokens", left_out, peer["leave_one_out"], "Captum")
    name = f"integrated gradients, {tokens} tokens"
    report(name, integrated, peer["same_steps"], f"Captum, {job['steps']} steps")
    report(name, integrated, peer["default_steps"], "Captum, its default 50")


def run(options: Namespace) -> None:
    model, facts = bundled("english")
    classifier = viz_attn.Classifier.restore(model, facts)
    for tokens in RUNS:
        against_keras(classifier, model.network, tokens)
        if options.captum:
            against_captum(classifier, model.network, tokens, options.captum)
        checking = median_ms(classifier.check, texts(classifier, tokens))
        print(f"{f'trust check, {tokens} tokens':<50}{checking:>9.1f} ms")
