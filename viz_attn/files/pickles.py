"""A pickled Tokenizer or word index, read as data.

A pickle runs code only through the names that it looks up. The few that a vocabulary may hold get
stand-ins that do nothing, and any other is refused. Nothing is imported.
"""

import io
import pickle
import re
from typing import Any

from viz_attn.errors import InputError
from viz_attn.files.contents import Vocabulary
from viz_attn.files.gather import File
from viz_attn.files.vocabulary import from_object, read_bytes

SAVE_INSTEAD = 'Save a model with model.save("model.keras"), and a Tokenizer with its to_json().'
NAMES = re.compile(
    r"[\w.]*keras[\w.]*preprocessing\.text\.Tokenizer"  # wherever its Keras kept it
    r"|collections\.(OrderedDict|defaultdict|Counter)"
    r"|(builtins|__builtin__)\.(int|long|object)"
    r"|copy_?reg\._reconstructor"
)


class StandIn(dict[Any, Any]):
    """Takes any arguments, and then the items and attributes that the pickle sets."""

    def __init__(self, *arguments: object) -> None:
        pass


class InertUnpickler(pickle.Unpickler):
    def __init__(self, file: File) -> None:
        super().__init__(io.BytesIO(read_bytes(file)), encoding="utf-8")
        self.name = file.name

    def find_class(self, module: str, name: str) -> type:
        if not NAMES.fullmatch(whole := f"{module}.{name}"):
            raise InputError(
                f"{self.name} holds a {whole[:100]}. A pickle can run code, so only one of a Keras "
                f"Tokenizer, a word index or a list of tokens is read. {SAVE_INSTEAD}"
            )
        return type("StandIn", (StandIn,), {})  # a new one, since a pickle may change a class


def read_pickle(file: File) -> Vocabulary:
    return from_object(file.name, InertUnpickler(file).load())
