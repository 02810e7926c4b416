"""Everything that a user brought, sorted into one model and one vocabulary."""

import re
from collections.abc import Sequence
from pathlib import Path

from viz_attn.arrays import usable
from viz_attn.errors import InputError
from viz_attn.files import vocabulary
from viz_attn.files.checkpoint import read_checkpoint
from viz_attn.files.contents import Contents, Json, Vocabulary, blame
from viz_attn.files.gather import File, gather
from viz_attn.files.hdf5 import read_hdf5
from viz_attn.files.pickles import SAVE_INSTEAD, read_pickle
from viz_attn.files.saved import check_metadata

ABOUT_WORDS = re.compile(  # which files of a folder may be its vocabulary
    r"(^|/)(?![^/]*(label|class|stop))[^/]*(vocab|word|token|char|dict|index|idx|2id)[^/]*$",
    re.IGNORECASE,
)
ABOUT_WEIGHTS = re.compile(r"\.(h5|hdf5|keras|zip|index|data-[^/]*|pth?|onnx)$", re.IGNORECASE)


def read_here(paths: Sequence[Path], scratch: Path) -> Contents:
    """Read in this process. For a user's files, call `isolated.read_files` instead."""
    files = gather(paths, scratch)
    for file in files:
        if file.refusal and file.chosen:
            raise InputError(file.refusal)
    weights = the_weights(files)
    # Text comes first: parsing it takes memory, which is free again before the tensors arrive.
    contents, vocabularies = Contents(weights.name, "", []), []
    for file in files:
        try:
            if found := read_beside(file, contents):
                vocabularies.append(found)
        except InputError as error:
            if file.chosen or re.search(r"\.keras/(config|metadata)\.json$", file.name):
                raise
            if ABOUT_WORDS.search(file.name):  # it matters only if no other vocabulary turns up
                contents.unused.append(str(error))
    with blame(weights.name):
        inside = read_hdf5(weights) if weights.kind == "hdf5" else read_checkpoint(weights, files)
    contents.layers, contents.weightless = inside.layers, inside.weightless
    contents.format = contents.format or inside.format
    contents.config = inside.config or contents.config
    contents.keras_version = inside.keras_version or contents.keras_version
    contents.vocabulary = the_vocabulary([*filter(None, [inside.vocabulary]), *vocabularies])
    check_finite(contents)
    check_metadata(contents)
    return contents


def the_weights(files: Sequence[File]) -> File:
    found = [file for file in files if file.kind in ("hdf5", "index")]
    if len(found) == 1:
        return found[0]
    if found:
        names = ", ".join(file.name for file in found[:5])
        raise InputError(f"There are {len(found)} sets of weights here: {names}. Keep only one.")
    for file in files:
        if file.refusal and (ABOUT_WEIGHTS.search(file.name) or file.kind == "foreign"):
            raise InputError(file.refusal)
    for file in files:
        if file.kind == "data":
            index = re.sub(r"\.data-[^.]*$", ".index", file.name, flags=re.IGNORECASE)
            raise InputError(f"{file.name} is half of a checkpoint. Add {index} beside it.")
        if file.kind == "pickle" and ABOUT_WEIGHTS.search(file.name):
            raise InputError(f"{file.name} is a pickle, not weights. {SAVE_INSTEAD}")
        if file.kind == "graph":
            raise InputError(
                f"{file.name} holds no weights. Add its variables folder, or zip the whole folder."
            )
    names = ", ".join(file.name for file in files[:5]) or "what was given"
    raise InputError(
        f"There are no weights in {names}. Add a .keras or .h5 file, both halves of a checkpoint, "
        "or a SavedModel."
    )


def read_beside(file: File, contents: Contents) -> Vocabulary | None:
    """A file other than the weights: a vocabulary is returned, and a config goes in `contents`."""
    if file.refusal:
        raise InputError(file.refusal)
    wanted = file.chosen or bool(ABOUT_WORDS.search(file.name))
    with blame(file.name):
        if file.kind == "text" and wanted:
            return vocabulary.from_text(file.name, vocabulary.read_text(file))
        if file.kind == "pickle" and wanted:
            return read_pickle(file)
        if file.kind != "json":
            return None
        value = vocabulary.read_json(file)
        described: Json = value if isinstance(value, dict) else {}
        if described.get("class_name") == "Tokenizer":
            return vocabulary.from_json(file.name, value)
        has_config = isinstance(described.get("config"), dict | list) and "class_name" in described
        if has_config and not contents.config:
            contents.config = described
        if is_versioned := isinstance(described.get("keras_version"), str):
            contents.keras_version = contents.keras_version or described["keras_version"]
        if is_versioned and not has_config:  # the metadata.json of a .keras file
            contents.source = contents.source.removesuffix("/model.weights.h5")
            contents.format = "Keras .keras"
        if has_config or is_versioned:
            return None
        # In a folder, a small mapping with another name is more likely the labels.
        return vocabulary.from_json(file.name, value) if wanted or len(described) > 50 else None


def the_vocabulary(found: Sequence[Vocabulary]) -> Vocabulary | None:
    """Copies are fine. Of a Tokenizer and its word index, the Tokenizer records more."""
    best = max(found, key=lambda words: bool(words.tokenizer), default=None)
    for other in found:
        if best and other is not best and real_words(other) != real_words(best):
            raise InputError(
                f"{best.source} and {other.source} are different vocabularies. "
                "Keep only the one that the model was trained with."
            )
    return best


def real_words(words: Vocabulary) -> dict[str, int]:
    return {token: n for token, n in words.numbers.items() if token not in ("", "[UNK]")}


def check_finite(contents: Contents) -> None:
    for layer in contents.layers:
        for name, array in layer.tensors.items():
            if not usable(array):
                raise InputError(
                    f"The tensor {layer.path}/{name} in {contents.source} holds NaN or infinite "
                    "values, or nearly, so it is damaged or its training diverged. Upload an "
                    "earlier checkpoint."
                )
