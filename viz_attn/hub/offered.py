"""The transformers that a server offers, and those that it holds in memory for all visitors."""

import gc
import re
import threading
from fnmatch import fnmatchcase
from pathlib import Path

from cachetools import LRUCache

from viz_attn.errors import InputError
from viz_attn.hub.config import blueprint_of, read_json
from viz_attn.hub.loading import TINY, read_transformer
from viz_attn.models.transformer import Transformer
from viz_attn.settings import limit, names_in

SUGGESTED_MB = {  # known sizes, so that offering a download needs no request
    "distilbert/distilgpt2": 354,
    "distilbert/distilbert-base-uncased": 268,
    "sentence-transformers/all-MiniLM-L6-v2": 91,
    "google-bert/bert-base-chinese": 412,
    "FacebookAI/roberta-base": 500,
    "HuggingFaceTB/SmolLM2-135M-Instruct": 271,
}
HUB_ID = re.compile(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)


def entries() -> list[str]:
    """The operator's list: ids, patterns such as my-org/*, and name=folder."""
    return names_in("transformers", ",".join(SUGGESTED_MB))


def folders() -> dict[str, Path]:
    pairs = (entry.split("=", 1) for entry in entries() if "=" in entry)
    return {"tiny": TINY} | {name.strip(): Path(path.strip()).expanduser() for name, path in pairs}


def allowed(name: str) -> bool:
    patterns = [entry.lower() for entry in entries() if "=" not in entry]
    on_hub = HUB_ID.fullmatch(name) and any(fnmatchcase(name.lower(), p) for p in patterns)
    return name in folders() or bool(on_hub)


def offered() -> list[str]:
    """The allowed models that can be listed by name."""
    return [
        name for name in dict.fromkeys([*folders(), *entries(), *SUGGESTED_MB]) if allowed(name)
    ]


def folder_of(name: str) -> Path | None:
    """Where an allowed model is, or None if it has yet to be downloaded."""
    if not allowed(name):
        raise InputError(refusal(name))
    if name in folders():
        return folders()[name]
    from viz_attn.hub.download import on_disk

    return on_disk(name)


def refusal(name: str) -> str:
    if not HUB_ID.fullmatch(name):
        return f"{name[:100]} isn't a Hugging Face id, such as distilbert/distilgpt2."
    return (
        f"This server doesn't offer {name}. If it is yours, start it with "
        "VIZ_ATTN_TRANSFORMERS='*' to allow every Hugging Face model."
    )


class Shelf:
    """Loaded models. Those unused for longest make room before the next one is read."""

    def __init__(self) -> None:
        self.models: LRUCache[str, Transformer] = LRUCache(
            limit("transformers_mb"), lambda model: model.blueprint.megabytes
        )
        self.looking, self.loading = threading.Lock(), threading.Lock()

    def get(self, name: str) -> Transformer | None:
        with self.looking:
            return self.models.get(name)

    def load(self, name: str, folder: Path) -> Transformer:
        with self.loading:
            if loaded := self.get(name):
                return loaded
            self._make_room(blueprint_of(read_json(folder / "config.json")).megabytes)
            model = read_transformer(folder, name)
            model.attend("a b")  # traces its functions, so that no keystroke waits for that
            with self.looking:
                self.models[name] = model
            return model

    def _make_room(self, megabytes: float) -> None:
        while self.models and self.models.currsize + megabytes > self.models.maxsize:
            with self.looking:
                self.models.popitem()
            gc.collect()  # Keras layers refer to one another
