"""Train a classifier on a table of labelled texts."""

import argparse
import json
import os
import signal
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from viz_attn.commands import table
from viz_attn.commands.model import add_settings
from viz_attn.errors import InputError
from viz_attn.training.run import Trained, Training, with_bar

FLAGS = ("epochs", "seed", "drop_rare")
INTERRUPTED = 128 + signal.SIGINT  # the exit status that shells expect


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", metavar="TABLE", help="CSV, TSV, Excel, Parquet or JSON")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a .keras file")
    parser.add_argument("--epochs", type=int, help="at most this many; by default 4 to 30")
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same model")
    parser.add_argument("--drop-rare", action="store_true", help="skip classes of only one text")
    add_settings(parser, "any other option, such as cell=lstm or dense_size=[128,64]")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    table.add_arguments(parser, pairs=False)


def run(options: argparse.Namespace) -> None:
    out = writable(options.out.expanduser())
    rows = table.read(options.table, options)
    chosen = {name: getattr(options, name) for name in FLAGS} | dict(options.set)
    training = Training(rows.texts, rows.labels, **chosen)

    def stop(*_: Any) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C leaves at once
        training.stop()

    usual = signal.signal(signal.SIGINT, stop)
    try:
        for _ in with_bar(training.run()):
            pass
    finally:
        signal.signal(signal.SIGINT, usual)
    model = training.result
    stopped = model.report.ending == "stopped"
    if stopped and out.exists():  # a half-trained model must not replace a finished one
        out = out.with_suffix(".stopped.keras")
    model.save(out)
    lines = [*model.report.notes, model.report.summary, f"Saved as {out}."]
    print(as_json(model, out, rows.notes) if options.json else "\n".join(lines))
    if stopped:
        sys.exit(INTERRUPTED)


def writable(path: Path) -> Path:
    """Refuse before the work what saving would refuse after it."""
    if path.suffix != ".keras":
        raise InputError(f"A model is saved as a .keras file. Try --out {path.stem}.keras.")
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"{path} can't be written. Name a file in a folder that you may change.")
    return path


def as_json(model: Trained, out: Path, notes: tuple[str, ...]) -> str:
    report = model.report
    fields = ["training_rows", "validation_rows", "majority", "learned", "ending", "seconds"]
    return json.dumps(
        {
            "model": str(out),
            "class_names": model.class_names,
            "accuracy": report.best.score.accuracy,
            "balanced_accuracy": report.best.score.balanced_accuracy,
            "baseline_accuracy": report.baseline.accuracy,
            **{name: getattr(report, name) for name in fields},
            "best_epoch": report.best.epoch,
            "notes": [*notes, *report.notes],
            "checks": [asdict(check) for check in report.checks],
        }
    )
