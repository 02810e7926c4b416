"""The transformers that a server offers its visitors."""

from fnmatch import fnmatchcase
from pathlib import Path

from viz_attn.errors import InputError
from viz_attn.hub.config import read_json
from viz_attn.hub.loading import TINY
from viz_attn.hub.names import HUB_ID, SST2, SUGGESTED_MB
from viz_attn.hub.tasks import tasks_of
from viz_attn.settings import names_in


def entries() -> list[str]:
    """The operator's list: ids, patterns such as my-org/*, and name=folder."""
    return names_in("transformers", ",".join([*SUGGESTED_MB, "*"]))  # a public server sets its own


def folders() -> dict[str, Path]:
    pairs = (entry.split("=", 1) for entry in entries() if "=" in entry)
    return {"tiny": TINY} | {name.strip(): Path(path.strip()).expanduser() for name, path in pairs}


def allowed(name: str) -> bool:
    patterns = [entry.lower() for entry in entries() if "=" not in entry]
    on_hub = HUB_ID.fullmatch(name) and any(fnmatchcase(name.lower(), p) for p in patterns)
    return name in folders() or bool(on_hub)


def offered() -> list[str]:
    """The allowed models that can be listed by name."""
    return list(filter(allowed, dict.fromkeys([*folders(), *entries(), *SUGGESTED_MB])))


def classifiers() -> list[str]:
    """Those offered that have a classifier's head, as far as is known without a download."""
    return [name for name in offered() if name == SST2 or classifies(name)]


def classifies(name: str) -> bool:
    try:
        folder = None if name in SUGGESTED_MB else folder_of(name)
        classes = read_json(folder / "config.json").get("architectures") if folder else None
        return "SequenceClassification" in tasks_of(classes if isinstance(classes, list) else [])
    except InputError:
        return False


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
