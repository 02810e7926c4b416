"""Score a classifier on a table, and show where it goes wrong."""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from viz_attn.commands import model, table
from viz_attn.errors import InputError
from viz_attn.evaluation.predictions import as_csv, prediction_rows
from viz_attn.evaluation.reliance import Reliance, ReliedWord
from viz_attn.evaluation.scores import Evaluation
from viz_attn.evaluation.scoring import Scoring
from viz_attn.evaluation.table_pass import Pass
from viz_attn.evaluation.trust_sample import TrustSample, TrustSummary
from viz_attn.files.writing import write_whole
from viz_attn.text.labels import match_labels
from viz_attn.text.wording import counted, listed

Words = dict[str, list[ReliedWord]]
MATRIX_CLASSES = 12  # more won't fit a terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    model.add_arguments(parser, "TABLE")
    parser.add_argument(
        "--map",
        type=pair,
        action="append",
        default=[],
        metavar="LABEL=CLASS",
        help="the model's class that a label stands for; with no class, it is left out",
    )
    parser.add_argument("--words", action="store_true", help="list the words that it relies on")
    parser.add_argument("--check", action="store_true", help="run the trust check on a sample")
    parser.add_argument("--out", type=Path, metavar="CSV", help="write the table with predictions")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    table.add_arguments(parser)


def pair(written: str) -> tuple[str, str | None]:
    label, equals, name = written.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write {written!r} as LABEL=CLASS")
    return label, name or None


def run(options: argparse.Namespace) -> None:
    path, classifier = model.chosen(options, "Give a table: viz-attn evaluate reviews.csv")
    rows, out = table.read(path, options, unlabelled=True), options.out
    mapping = match_labels(rows.labels or [], classifier.class_names, dict(options.map))
    if mapping and not any(mapping.values()) and classifier.model.activation != "linear":
        raise InputError(
            f"The labels are {listed(list(mapping))}, but the model's classes are "
            f"{listed(classifier.class_names)}. Match them with --map LABEL=CLASS, or get "
            "predictions alone with --label-column ''."
        )
    if out and (out.is_dir() or not out.parent.is_dir() or (out.exists() and out.samefile(path))):
        raise InputError(f"--out can't be {out}. Name a file beside the table, and not the table.")
    result = finish(Scoring(classifier, rows.texts), "Scoring").evaluation(rows.labels, mapping)
    words, trust = {}, None
    if options.words or out:
        reliance = finish(Reliance(classifier, rows.texts), "Weighing words")
        words = reliance.words() if options.words else {}
        if out:
            write_whole(out, as_csv(prediction_rows(rows, result, reliance.top_words)))
    if options.check:
        trust = finish(TrustSample(classifier, rows.texts), "Checking").summary()
    if options.json:
        skipped = {reason: len(numbers) for reason, numbers in rows.skipped.items()}
        record = as_record(result, words, trust) | {"rows": rows.rows, "skipped": skipped}
        print(json.dumps(record | {"table_notes": rows.notes}))
    else:
        print(*as_lines(result, words, trust), sep="\n")


def finish(work: Pass, doing: str) -> Pass:
    with tqdm(desc=doing, total=len(work), unit=" texts", leave=False, disable=None) as bar:
        return work.finish(bar.update)


def notes(result: Evaluation) -> list[str]:
    return [*filter(None, [result.swap_note]), *result.notes]


def as_record(result: Evaluation, words: Words, trust: TrustSummary | None) -> dict[str, Any]:
    names = ["class_names", "judged", "accuracy", "baseline", "unknown_share", "mapping"]
    record = {"texts": len(result.rows)} | {name: getattr(result, name) for name in names}
    if result.judged:
        record["by_class"] = {name: asdict(scores) for name, scores in result.by_class.items()}
        record["confusion"] = result.confusion.tolist()
    record["predictions"] = list(map(result.answer, range(len(result.rows))))
    if result.learned.any():
        record |= {"learned": result.learned.tolist(), "learned_accuracy": result.learned_accuracy}
    if words:
        record["words"] = {
            name: [
                {"word": w.word, "score": w.score, "texts": len(w.rows), "elsewhere": w.elsewhere}
                for w in found
            ]
            for name, found in words.items()
        }
    if trust:
        record["trust"] = {"verdicts": trust.counts, "falls": trust.falls, "tau": trust.tau}
    return record | {"notes": notes(result)}


def as_lines(result: Evaluation, words: Words, trust: TrustSummary | None) -> Iterator[str]:
    names, unknown = result.class_names, f"{result.unknown_share:.1%} of words are unknown."
    if result.judged:
        yield (
            f"Accuracy {result.accuracy:.1%} on {result.subject}; always giving "
            f"the commonest label gets {result.baseline:.1%}. {unknown}\n"
        )
        scores = [
            [name, s.labelled, *("-" if x is None else f"{x:.3f}" for x in s.scores)]
            for name, s in result.by_class.items()
        ]
        yield aligned([["", "texts", "precision", "recall", "F1"], *scores])
        if len(names) <= MATRIX_CLASSES:
            counts = [[name, *row] for name, row in zip(names, result.confusion, strict=True)]
            yield "\n" + aligned([["label \\ prediction", *result.outcomes], *counts])
    else:
        yield f"Predictions for {counted(len(result.rows), 'text')}. {unknown}\n"
        yield aligned([*zip(names, np.bincount(result.predicted, None, len(names)), strict=True)])
        yield "\n--out or --json gives each text's prediction."
    for name, found in words.items():
        yield f"\nFor {name}: " + (", ".join(f"{w.word} ({len(w.rows):,})" for w in found) or "-")
    if last := [*([trust.sentence] if trust else []), *notes(result)]:
        yield from ["", *last]


def aligned(rows: Sequence[Sequence[object]]) -> str:
    cells = [list(map(str, row)) for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join(
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in cells
    )
