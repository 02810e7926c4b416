"""Which models are left to transformers, and the door to it, since PyTorch is optional."""

import sys
import threading
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from viz_attn.errors import InputError
from viz_attn.hub.config import Config, read_json
from viz_attn.hub.families import FAMILIES, ONLY, TOKENIZERS, blueprint_of, require, tokenizer_of

NO_TORCH = (
    "This model is run by PyTorch and transformers, which aren't installed. Add them with "
    "./run --torch, or with pip install '.[torch]' in a clone."
)
NEVER = ("auto_map", "quantization_config", "transformers_weights")  # code, or other files
IMPORTING = threading.Lock()  # transformers loads its parts lazily, and not safely in two threads


def is_torch(source: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(source, torch.nn.Module)


def read_config(folder: Path) -> Config:
    """config.json, with the tokenizer's class from its own settings, if they name one."""
    config, settings = read_json(folder / "config.json"), folder / "tokenizer_config.json"
    named = settings.exists() and read_json(settings).get("tokenizer_class")
    return config | {"tokenizer_class": named} if named else config


def is_foreign(config: Config) -> bool:
    """Of a family that we don't compute, or with a tokenizer that we don't."""
    if not isinstance(family := config.get("model_type"), str):
        return False
    return family not in FAMILIES or tokenizer_of(config) not in TOKENIZERS


def missing() -> str:
    return "" if find_spec("torch") and find_spec("transformers") else NO_TORCH


def pytorch(config: Config | None = None) -> Any:
    """`hub.pytorch`, unless a model with this config is not to be opened."""
    require(config or {}, {option: ONLY[option] for option in NEVER})
    if problem := missing():
        raise InputError(problem)
    with IMPORTING:
        return import_module("viz_attn.hub.pytorch")


def megabytes_of(config: Config) -> float:
    """A model that can't be opened, by either route, is refused here."""
    if is_foreign(config):
        return pytorch(config).planned(config)[2]
    return blueprint_of(config).megabytes
