"""Classify a text, and show what each word did."""

import argparse
import json

from viz_attn.caveats import caveats
from viz_attn.commands import model
from viz_attn.explain import Study
from viz_attn.results import TrustCheck, percent
from viz_attn.trust import check

BAR = 24  # characters


def add_arguments(parser: argparse.ArgumentParser) -> None:
    model.add_arguments(parser, "TEXT")
    parser.add_argument("--label", help="which of several independent labels to explain")
    parser.add_argument("--check", action="store_true", help="say whether to believe the attention")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(options: argparse.Namespace) -> None:
    text, classifier = model.chosen(options, 'Give a text: viz-attn explain "What a film!"')
    study = classifier.study(text, options.label)
    notes = caveats(classifier, study.explanation)
    print(
        (as_json if options.json else as_table)(
            study, check(study) if options.check else None, notes
        )
    )


def as_json(study: Study, trust: TrustCheck | None, notes: list[str]) -> str:
    result = study.explanation
    fields = ["text", "prediction", "class_names", "probabilities", "tokens", "spans"]
    fields += ["attention", "padding_attention", "contributions"]
    record = {name: getattr(result, name) for name in fields}
    record["notes"] = notes
    if trust:
        record |= {"verdict": trust.verdict, "sentence": trust.sentence}
    return json.dumps(record, default=lambda array: array.tolist())


def as_table(study: Study, trust: TrustCheck | None, notes: list[str]) -> str:
    result, weights = study.explanation, study.scores("attention")
    lines = [f"{result.prediction} {percent(result.confidence)}", ""]
    lines.append(f"{'attention':<{BAR + 7}} contribution  word")
    for word, weight, part in zip(result.words, weights, study.scores("contribution"), strict=True):
        bar = "#" * round(BAR * weight / weights.max())
        lines.append(f"{weight:.3f}  {bar:<{BAR}} {part:>+12.3f}  {word}")
    return "\n".join([*lines, "", *([trust.sentence] if trust else []), *notes]).rstrip()
