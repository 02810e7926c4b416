"""The `viz-attn` command."""

import argparse
import json
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from viz_attn.caveats import caveats
from viz_attn.errors import InputError
from viz_attn.explain import Study
from viz_attn.loading import CLASSIFIERS, load_classifier
from viz_attn.results import TrustCheck, percent
from viz_attn.trust import check

BAR = 24  # characters


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="viz-attn",
        usage="viz-attn [STREAMLIT FLAGS]\n       viz-attn COMMAND ...",
        description="With no command, starts the app. Streamlit gets any flags: --server.port 8600.",
    )
    commands = top.add_subparsers(title="commands", prog="viz-attn", required=True)
    about = "classify a text, and show what each word did"
    command = commands.add_parser("explain", help=about, description=about)
    command.set_defaults(run=explain)
    command.add_argument("text", nargs="?")
    command.add_argument(
        "--model",
        nargs="+",
        action="extend",
        metavar="NAME_OR_FILE",
        help=f"one of {', '.join(CLASSIFIERS)}, or your own weights and vocabulary",
    )
    command.add_argument(
        "--set",
        type=setting,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="something that your model's files don't record",
    )
    command.add_argument("--label", help="which of several independent labels to explain")
    command.add_argument("--check", action="store_true", help="judge the attention too")
    command.add_argument("--json", action="store_true", help="print one JSON object")
    return top


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or (arguments[0].startswith("--") and arguments[0] != "--help"):
        return start_app(arguments)
    options = parser().parse_args(arguments)
    try:
        options.run(options)
    except InputError as error:
        sys.exit(f"viz-attn: {error}")


def start_app(flags: Sequence[str]) -> None:
    """Run the wheel's copy of the app, or else the checkout's."""
    package = Path(__file__).parent
    folder = package / "_app" if (package / "_app").is_dir() else package.parent
    sys.argv = ["streamlit", "run", str(folder / "app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")


def setting(written: str) -> tuple[str, Any]:
    """KEY=VALUE, where the value is JSON or else plain text."""
    key, equals, value = written.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write {written!r} as KEY=VALUE")
    try:
        return key, json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    except ValueError:
        return key, value


def explain(options: argparse.Namespace) -> None:
    if options.text is None and len(options.model or []) > 1:  # --model took the text as a file
        options.text = options.model.pop()
    if options.text is None:
        raise InputError('Give a text: viz-attn explain "What a film!"')
    sources = options.model or ["english"]
    classifier = load_classifier(sources[0] if len(sources) == 1 else sources, **dict(options.set))
    study = classifier.study(options.text, options.label)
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
