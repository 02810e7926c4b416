"""How much one request may ask for. `VIZ_ATTN_MAX_<NAME>` in the environment changes a limit."""

import os

from viz_attn.errors import InputError

DEFAULTS = {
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
    "export_cells": 1_100_000,
    "export_seconds": 60,
    "store_mb": 2_000,
}


def limit(name: str) -> int:
    variable = f"VIZ_ATTN_MAX_{name.upper()}"
    value = os.environ.get(variable, str(DEFAULTS[name]))
    if not value.isdecimal() or int(value) == 0:
        raise InputError(f"{variable} must be a positive whole number, not {value!r}.")
    return int(value)


def switched_on(feature: str) -> bool:
    """`VIZ_ATTN_TRAINING=off`, say, takes a feature out of the app."""
    variable = f"VIZ_ATTN_{feature.upper()}"
    value = os.environ.get(variable, "on")
    if value.lower() not in ("on", "off"):
        raise InputError(f"{variable} must be on or off, not {value!r}.")
    return value.lower() == "on"
