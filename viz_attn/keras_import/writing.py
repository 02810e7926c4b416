"""A model of any shape as one file: its config and tensors as they came, and every answer."""

import json
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from viz_attn.files.contents import Contents, Json, Layer
from viz_attn.files.saved import FORMAT, write_archive
from viz_attn.keras_import.settings import Settings
from viz_attn.keras_import.wiring import names_in
from viz_attn.text.keras_words import KerasWords

if TYPE_CHECKING:
    from viz_attn.keras_import.wired import Wired

PRIVATE = ("compile_config", "vocabulary", "embeddings_initializer")  # may hold paths, or a table


@dataclass(frozen=True, eq=False)
class Writer:
    network: "Wired"
    settings: Settings
    tokenizer: KerasWords

    @property
    def answers(self) -> Settings:
        """Those that the tokenizer doesn't hold."""
        keys = ["maxlen", "padding", "truncating", *self.network.needed(self.settings)]
        return {key: self.settings[key] for key in keys}

    def __call__(self, path: str | PathLike[str], facts: Json) -> None:
        contents, network = self.network.contents, self.network
        own = {"format": FORMAT, "tokenizer": {"KerasWords": self.tokenizer.get_config()}}
        own |= {side: self.settings[side] for side in ("padding", "truncating")}
        graph = {
            "config": without_code(contents.config),
            "keras_version": contents.keras_version,
            "weightless": contents.weightless,
            "layers": [
                vars(layer) | {"tensors": list(layer.tensors), "config": without_code(layer.config)}
                for layer in contents.layers
            ],
            "settings": self.answers,
        }
        config = {"vocab_size": network.rows, "classes": network.outputs, "graph": graph}
        arrays = [array for layer in contents.layers for array in layer.arrays]
        write_archive(path, config | {"metadata": json.dumps(own | facts)}, arrays)


def original(contents: Contents, graph: Json) -> Contents:
    """What the files held, from which this one was written."""
    [stored] = contents.layers
    arrays = iter(stored.arrays)
    layers = [
        Layer(**layer | {"tensors": {name: next(arrays) for name in layer["tensors"]}})
        for layer in graph["layers"]
    ]
    if next(arrays, None) is not None:
        raise ValueError("a tensor is left over")
    recorded = {key: graph[key] for key in ("config", "keras_version", "weightless")}
    return replace(contents, layers=layers, **recorded)


def without_code(value: Any) -> Any:
    """A Lambda's bytecode names its author's files, and has no use once its form is known."""
    if isinstance(value, list):
        return [without_code(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("class_name") == "Lambda":
        config = value["config"]
        value = value | {"config": {"name": config.get("name"), "names": names_in(config)}}
    return {key: without_code(item) for key, item in value.items() if key not in PRIVATE}
