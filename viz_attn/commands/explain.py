"""Classify a text, or many, and show what each word did."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from rich.console import Console
from rich.text import Text

from viz_attn.arrays import FloatArray
from viz_attn.charts import terminal
from viz_attn.charts.labels import printable
from viz_attn.charts.text import headline, pieces, top_of
from viz_attn.commands import model, texts
from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.explain.study import MEASURES, Study
from viz_attn.explain.trust import check
from viz_attn.files.texts import Row
from viz_attn.results.trust_check import TrustCheck
from viz_attn.text.tokens import as_one, checked

BAR, TOP_WORDS = 24, 3  # characters, and words
TOP_HEADS = 10
AT_ONCE = 512  # texts
FIELDS = ["text", "prediction", "class_names", "probabilities", "tokens", "spans"]
FIELDS += ["attention", "padding_attention", "contributions", "notes"]
MISSING = 'Give a text, or a file of them: viz-attn explain "What a film!", or --file reviews.txt'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    model.add_arguments(parser, "TEXT")
    parser.add_argument("--second", metavar="TEXT", help="the second text of a pair")
    parser.add_argument("--label", help="which of several independent labels to explain")
    parser.add_argument("--measure", choices=MEASURES, default="attention", help="to colour by")
    parser.add_argument("--check", action="store_true", help="say whether to believe the attention")
    parser.add_argument("--heads", action="store_true", help="list the heads behind the answer")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each text")
    parser.add_argument("--out", metavar="FILE", help="save one text's figure: .svg, .pdf, .html…")
    texts.add_arguments(parser)


@dataclass(frozen=True)
class Answer:
    """What is said of one text. The slow parts are computed only if the options ask for them."""

    study: Study
    options: argparse.Namespace

    @cached_property
    def scores(self) -> FloatArray:
        return self.study.scores(self.options.measure)

    @cached_property
    def trust(self) -> TrustCheck | None:
        return check(self.study) if self.options.check else None

    @property
    def sentences(self) -> list[str]:
        verdict = [self.trust.sentence] if self.trust else []
        return [printable(each) for each in verdict + self.study.explanation.notes]

    def coloured(self) -> Text:
        return terminal.coloured(pieces(self.study.explanation, self.scores), top_of(self.scores))

    def record(self) -> dict[str, Any]:
        record = {name: getattr(self.study.explanation, name) for name in FIELDS}
        if MEASURES[self.options.measure].slow:
            record |= {"words": self.study.explanation.words, self.options.measure: self.scores}
        if self.trust:
            record |= {"verdict": self.trust.verdict, "sentence": self.trust.sentence}
        return record


def run(options: argparse.Namespace) -> None:
    console = Console(soft_wrap=True)
    colours = console if console.color_system and not console.no_color else None
    if hasattr(sys.stdout, "reconfigure"):  # a terminal may have no way to show Chinese
        sys.stdout.reconfigure(errors="backslashreplace")
    spare = options.subject is None and len(options.model) > 1 and not options.file
    if spare and not os.path.lexists(options.model[-1]):
        options.subject = options.model.pop()  # --model took the text for one more file
    try:
        (explain_one if options.subject not in (None, "-") else explain_many)(options, colours)
    except InputError as error:  # it may quote the file
        raise InputError(printable(str(error))) from error


def explain_one(options: argparse.Namespace, colours: Console | None) -> None:
    if options.file:
        raise InputError("Give a text or --file, but not both.")
    text, classifier = model.chosen(options, MISSING)
    given = text if options.second is None else (text, options.second)
    answer = Answer(classifier.study(given, options.label), options)
    if options.out:
        answer.study.figure(options.measure).save(options.out)
    effects = classifier.head_effects(given, options.label) if options.heads else None
    if options.json:
        heads = {} if effects is None else {"head_effects": effects}
        return print(as_json(answer.record() | heads))
    print(printable(headline(answer.study.explanation)), end="\n\n")
    if colours:
        measure = MEASURES[options.measure]
        legend = terminal.legend(measure.title, top_of(answer.scores), measure.signed)
        colours.print(answer.coloured(), legend, sep="\n", end="\n\n")
    print("\n".join([*table(answer), "", *answer.sentences]).rstrip())
    if effects is not None:
        print("\nlayer  head  fall in margin with it off")
        for at in np.argsort(-abs(effects), axis=None)[:TOP_HEADS]:
            layer, head = divmod(at, effects.shape[1])
            print(f"{layer:>5} {head:>5}  {effects[layer, head]:+.3f}")


def table(answer: Answer) -> Iterator[str]:
    study, chosen = answer.study, answer.options.measure
    name = "contribution" if chosen == "attention" else chosen
    result, weights, values = study.explanation, study.scores("attention"), study.scores(name)
    yield f"{'attention':<{BAR + 7}} {name}  word"
    for word, weight, value in zip(result.words, weights, values, strict=True):
        bar = "#" * round(BAR * weight / top_of(weights))
        yield f"{weight:.3f}  {bar:<{BAR}} {value:>+{len(name)}.3f}  {printable(word)}"


def explain_many(options: argparse.Namespace, colours: Console | None) -> None:
    if options.out:
        raise InputError("--out saves the figure of one text. For many, use --json > FILE.")
    if options.second is not None or options.heads:
        raise InputError("--second and --heads take one text. A table has --second-column.")
    classifier = None
    for rows in texts.read(options, MISSING):
        for start in range(0, len(rows), AT_ONCE):
            if not classifier:  # only now, so that a wrong file is refused at once
                options.subject = "-"
                classifier = model.chosen(options, MISSING)[1]
            for (row, text), answer in answers(classifier, rows[start : start + AT_ONCE], options):
                report(row, text, answer, options.json, colours)
            sys.stdout.flush()
    if not classifier:
        raise InputError(f"The input has no text in it. {MISSING}")


def answers(
    classifier: Classifier, rows: list[Row], options: argparse.Namespace
) -> Iterator[tuple[Row, Answer | str]]:
    """A text that can't be explained gets the reason, and the rest go on."""
    refused = {}
    for number, text in rows:
        try:
            checked(as_one(text))
        except InputError as error:
            refused[number] = str(error)
    readable = ["" if number in refused else text for number, text in rows]
    for row, result in zip(rows, classifier.explain_many(readable, options.label), strict=True):
        reason = refused.get(row[0], "The model knows nothing in this text.")
        yield row, Answer(Study(result, classifier.model), options) if result else reason


def report(row: int, text: str, answer: Answer | str, lines: bool, colours: Console | None) -> None:
    if lines:
        record = {"text": text, "error": answer} if isinstance(answer, str) else answer.record()
        print(as_json({"row": row} | record))
    elif isinstance(answer, str):
        print(f"Row {row}: {answer}", file=sys.stderr)
    elif colours:
        start = f"{printable(headline(answer.study.explanation)):<14} "
        notes = (Text(f"\n      {sentence}", "dim") for sentence in answer.sentences)
        colours.print(Text.assemble((f"{row:>4}  ", "dim"), start, answer.coloured(), *notes))
    else:
        result, order = answer.study.explanation, np.argsort(-answer.scores, kind="stable")
        words = " ".join(result.words[i] for i in order[:TOP_WORDS])
        cells = [str(row), result.prediction, f"{result.confidence:.4f}", words, as_one(text)]
        print(*map(printable, cells), " ".join(answer.sentences), sep="\t")


def as_json(record: dict[str, Any]) -> str:
    """In ASCII, so with no control characters."""
    return json.dumps(record, default=lambda array: array.tolist())
