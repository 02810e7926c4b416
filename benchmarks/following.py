"""Typing with DistilBERT, against one forward pass of transformers plus the echo (target 1.5x)."""

import subprocess
from argparse import Namespace

from benchmarks.harness import ECHO, ROOT, chromium, report
from benchmarks.keystrokes import KEYS, START, measure
from viz_attn.hub.names import SST2

FORWARD = """
import statistics, sys, timeit, torch, transformers
name, text = sys.argv[1:]
model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
inputs = transformers.AutoTokenizer.from_pretrained(name)(text, return_tensors="pt")
with torch.inference_mode():
    print(1000 * statistics.median(timeit.repeat(lambda: model(**inputs), number=1, repeat=31)))
"""


def run(options: Namespace) -> None:
    text = START + KEYS[: len(KEYS) // 2]  # halfway through the typing
    forward = float(subprocess.check_output([options.captum, "-c", FORWARD, SST2, text]))
    with chromium() as browser:
        echo = measure(browser, ECHO, '[data-testid="stText"]')
        ours = measure(browser, ROOT / "app.py", ".va-text", f"?model={SST2}")
    for name in ours:
        report(name, ours[name], echo[name] + forward, f"echo + {forward:.0f} ms")
