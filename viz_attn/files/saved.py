"""Our own .keras files: written whole or not at all, and checked like any other upload."""

import base64
import io
import json
import math
import zipfile
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError
from viz_attn.files.contents import Contents, Json, blame
from viz_attn.files.writing import write_whole
from viz_attn.text.learned import LearnedTexts

FORMAT = 2  # 1 knew only tanh cells, three poolings and plain multi-head layers
MOST_GROWTH = 1_000  # how many times longer a tokenizer may make a text


def write_keras(path: str | PathLike[str], write: Callable[[Path], object]) -> None:
    if Path(path).suffix != ".keras":
        raise InputError(f"A model is saved as a .keras file, not as {Path(path).name}.")
    write_whole(path, write)


def write_archive(path: str | PathLike[str], config: Json, arrays: Sequence[FloatArray]) -> None:
    """Laid out as Keras saves our BiRNN, since that is where every version looks for the format."""

    def write(file: Path) -> None:
        import h5py

        with h5py.File(stream := io.BytesIO(), "w") as weights:
            for number, array in enumerate(arrays):
                weights[f"graph/vars/{number}"] = array
        described = {"class_name": "Graph", "registered_name": "viz_attn>BiRNNAttention"}
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("config.json", json.dumps(described | {"config": config}))
            archive.writestr("metadata.json", json.dumps({"keras_version": "3"}))
            archive.writestr("model.weights.h5", stream.getbuffer())

    write_keras(path, write)


def saved_config(contents: Contents, class_name: str) -> Json | None:
    """The config, if viz-attn saved this file as that class."""
    match contents.config:
        case {"registered_name": name, "config": dict(config)} if name == f"viz_attn>{class_name}":
            return config
    return None


def check_format(contents: Contents, version: object) -> None:
    if version not in range(1, FORMAT + 1):
        raise InputError(
            f"{contents.source} has format {str(version)[:20]}, and this version of viz-attn reads "
            f"up to format {FORMAT}. Upgrade viz-attn to open it."
        )


def check_metadata(contents: Contents) -> None:
    """Runs in the reader's process, as a subword tokenizer is parsed by native code."""
    config = saved_config(contents, "BiRNNAttention")
    with blame(contents.source):
        if not config or not config.get("metadata"):
            return
        saved = json.loads(config["metadata"])
        check_format(contents, saved.pop("format"))
        rows = config["vocab_size"]
        [(kind, options)] = saved.pop("tokenizer").items()
        ids = {"KerasWords": word_ids, "Subwords": subword_ids}[kind](options)
        names = saved.pop("class_names")
        "".join(names).encode()  # fails unless they are strings that a page can show
        learned = LearnedTexts(saved.pop("learned", "")).hashes
        problems = {
            "learned": (learned[1:] <= learned[:-1]).any(),
            "tokenizer": not all(type(i) is int and 0 <= i < rows for i in ids),
            "class_names": type(names) is not list or len(names) != max(2, config["classes"]),
            **{side: saved.pop(side) not in ("pre", "post") for side in ("padding", "truncating")},
        } | {flag: not isinstance(value, bool) for flag, value in saved.items()}
        if wrong := [name for name, is_wrong in problems.items() if is_wrong]:
            raise InputError(
                f"In {contents.source}, the record of {wrong[0]} doesn't fit the model. "
                "Save the model again."
            )


def word_ids(options: Json) -> list[Any]:
    from viz_attn.text.keras_words import SPLITS, KerasWords  # slow, and few files need it

    words = KerasWords(**options)
    texts = (words.filters, words.deleted, words.separator)
    if words.split not in SPLITS or not all(isinstance(text, str) for text in texts):
        raise ValueError("the tokenizer's options are not valid")
    if not 0 < len(words.separator) <= 16:
        raise ValueError("the tokenizer's separator is not valid")
    added = [i for i in (words.start_id, words.oov_id) if i is not None]
    return [*words.vocabulary.values(), *added]


def subword_ids(options: Json) -> list[Any]:
    from viz_attn.text.tokens import Subwords

    if grows_too_much(options["definition"]):
        raise ValueError("the tokenizer could make a text far longer")
    words = Subwords(**options)
    tried = words.encode("A trial: naïve 中文 🙂, 3½.").ids.tolist()
    return [*words.backend.get_vocab().values(), *tried]


def grows_too_much(definition: str) -> bool:
    steps = map(json.loads(definition).get, ("normalizer", "pre_tokenizer", "post_processor"))
    return growth(list(steps)) > MOST_GROWTH


def growth(step: Any) -> float:
    """A bound on how many characters or tokens these steps can make out of one."""
    if isinstance(step, list):
        return math.prod(map(growth, step), start=1.0)
    if not isinstance(step, dict):
        return 1
    if step.get("type") == "Precompiled":
        table = base64.b64decode(step["precompiled_charsmap"] or "")  # a trie, then what it writes
        trie = 4 + int.from_bytes(table[:4], "little")
        return max(map(len, table[trie:].split(b"\0"))) or math.inf
    written = step.get("content", step.get("prepend", step.get("single", "")))
    factor = 4 if step.get("type") == "ByteLevel" else 1 + len(written or "")
    return factor * growth(list(step.values()))
