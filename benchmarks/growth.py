"""Time and memory in Python, at a usual size and at ten times that."""

import tempfile
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import psutil

import viz_attn
from benchmarks.harness import PASSAGE, cost, report, reviews

Job = Callable[[], object]


def jobs(scale: int, folder: Path) -> dict[str, Job]:
    """The usual text has 40 words, and the usual table 2,000 rows."""
    text = " ".join((PASSAGE.split() * 10)[: 40 * scale])
    texts, labels = zip(*reviews(2000 * scale), strict=True)
    table = folder / f"{scale}.tsv"
    table.write_text("text\tlabel\n" + "".join(map("{}\t{}\n".format, texts, labels)))
    classifier, transformer = viz_attn.load_classifier(), viz_attn.load_transformer()
    explanation, maps = classifier.explain(text), transformer.attend(text)
    return {
        "explain": lambda: classifier.explain(text),
        "trust check": lambda: classifier.check(text),
        "attend (maps grow 100x)": lambda: transformer.attend(text),
        "coloured text as PDF": lambda: explanation.figure().save(folder / "text.pdf"),
        "a head as PNG": lambda: maps.figure().save(folder / "head.png"),
        "heads as HTML": lambda: maps.to_html(),
        "read_table": lambda: viz_attn.read_table(table),
        "evaluate": lambda: viz_attn.evaluate(classifier, texts, labels),
    }


def run(options: Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        usual, tenfold = (jobs(scale, Path(folder)) for scale in (1, 10))
        for name in usual:
            costs = []
            for job in usual[name], tenfold[name]:
                _, megabytes = cost(job, psutil.Process())  # the first run, which may compile
                times = (cost(job, psutil.Process())[0] for _ in range(options.repeats))
                costs.append((min(times), megabytes))
            (small, few), (large, many) = costs
            report(f"{name}, ten times the size", large, small, "the usual size")
            print(f"{'':<4}added memory: {many:.0f} MB, against {few:.0f} MB")
