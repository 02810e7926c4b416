"""What the operator has set: the only reader of the `VIZ_ATTN_*` environment variables."""

import os
from collections.abc import Mapping
from pathlib import Path

from viz_attn.errors import InputError

PACKAGE = Path(__file__).parent
APP = PACKAGE / "_app" if (PACKAGE / "_app").is_dir() else PACKAGE.parent  # a wheel has a copy
ON, OFF = ("on", "true", "1", "yes"), ("off", "false", "0", "no")
DEFAULTS = {  # of the limits, each changed by VIZ_ATTN_MAX_<NAME>
    "text_characters": 100_000,
    "classifier_tokens": 2_000,
    "transformer_tokens": 1_024,
    "transformers_mb": 4_000,
    "maps_mb": 1_000,
    "maps_heads": 4_096,
    "maps_tokens": 4_096,
    "upload_mb": 500,
    "unpacked_mb": 2_000,
    "vocabulary_mb": 200,
    "reading_seconds": 120,
    "table_rows": 1_000_000,
    "table_cells": 50_000_000,
    "classes": 1_000,
    "trained_models": 5,
    "export_cells": 1_100_000,
    "export_seconds": 60,
    "store_mb": 2_000,
    "store_percent": 100,
    "results_mb": 500,
    "work_mb": 4_000,
}
PUBLIC = {  # what a server that others can reach starts from
    "training": "off",
    "max_maps_mb": 100,
    "max_upload_mb": 50,
    "max_unpacked_mb": 200,
    "max_vocabulary_mb": 20,
    "max_reading_seconds": 30,
    "max_table_rows": 20_000,
    "max_table_cells": 1_000_000,
    "max_store_percent": 10,
    "max_work_mb": 1_000,
}


def variable(name: str) -> str:
    return f"VIZ_ATTN_{name.upper()}"


def start_from(defaults: Mapping[str, object]) -> None:
    """Set whatever the operator has not. In the environment, so that child processes follow."""
    for name, value in defaults.items():
        os.environ.setdefault(variable(name), str(value))


def check() -> None:
    """So that a server refuses a mistyped setting as it starts, and not at some visitor's click."""
    for name in DEFAULTS:
        limit(name)
    for feature in ("training", "uploads"):
        switched_on(feature)


def limit(name: str) -> int:
    value = os.environ.get(setter := variable(f"max_{name}"), str(DEFAULTS[name]))
    if not value.isdecimal() or int(value) == 0:
        raise InputError(f"{setter} must be a positive whole number, not {value!r}.")
    return int(value)


def setting(name: str, default: str = "") -> str | None:
    """None if it is switched off. To switch it on is to ask for the default."""
    value = os.environ.get(variable(name), "on").strip()
    return None if value.lower() in OFF else default if value.lower() in ON else value


def names_in(name: str, default: str = "") -> list[str]:
    """A setting that is a list, with commas."""
    return [entry.strip() for entry in (setting(name, default) or "").split(",") if entry.strip()]


def switched_on(feature: str) -> bool:
    """`VIZ_ATTN_TRAINING=off`, say, takes a feature out of the app."""
    if (value := setting(feature, "on")) not in ("on", None):
        raise InputError(f"{variable(feature)} must be on or off, not {value!r}.")
    return value == "on"
