"""The --model and --set arguments, for the commands that run a classifier."""

import argparse
import json
from typing import Any

from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.loading import CLASSIFIERS, load_classifier


def add_arguments(parser: argparse.ArgumentParser, subject: str) -> None:
    """`subject` names the command's own argument, which may stand before or after --model."""
    parser.add_argument("subject", nargs="?", metavar=subject)
    parser.add_argument(
        "--model",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME_OR_FILE",
        help=f"one of {', '.join(CLASSIFIERS)}, a Hugging Face id, or your own files",
    )
    add_settings(parser, "something that your model's files don't record")


def add_settings(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--set", type=setting, action="append", default=[], metavar="KEY=VALUE", help=meaning
    )


def setting(written: str) -> tuple[str, Any]:
    """KEY=VALUE, where the value is JSON or else plain text."""
    key, equals, value = written.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write {written!r} as KEY=VALUE")
    try:
        return key, json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    except ValueError:
        return key, value


def chosen(options: argparse.Namespace, missing: str) -> tuple[str, Classifier]:
    """The command's own argument, and the classifier. `missing` is the message if there is none."""
    subject, sources = options.subject, options.model or ["english"]
    if subject is None:  # --model may have taken it for one more file
        *sources, subject = sources
    if not sources:
        raise InputError(missing)
    source = sources[0] if len(sources) == 1 else sources
    return subject, load_classifier(source, **dict(options.set))
