"""What every format is read into: plain tensors and JSON, with nothing interpreted yet."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError
from viz_attn.settings import limit
from viz_attn.text.wording import megabytes

Json = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Layer:
    """Tensors that one object created."""

    path: str  # such as "bi_rnn/forward_layer/cell"
    tensors: dict[str, FloatArray]  # by name, in order of creation
    sequence: str = ""  # the file records the order of layers only among those that share this
    label: str = ""  # Keras's own name for it, where the path is made of attributes
    config: Json | None = None  # a class_name and a config, if the file ties them to this layer
    scope: str = ""  # the path in Keras's own names, where a checkpoint has them

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def arrays(self) -> list[FloatArray]:
        return list(self.tensors.values())

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return [array.shape for array in self.tensors.values()]

    def __str__(self) -> str:
        return ", ".join(f"{self.path}/{name} {a.shape}" for name, a in self.tensors.items())


@dataclass(frozen=True, eq=False)
class Vocabulary:
    source: str  # the file's name
    numbers: dict[str, int]  # token → its number, before any offset
    tokenizer: Json | None = None  # the options of a Keras Tokenizer


@dataclass(eq=False)
class Contents:
    source: str  # the name of the file that holds the weights
    format: str
    layers: list[Layer]
    config: Json | None = None  # the model's class_name and config
    keras_version: str = ""
    vocabulary: Vocabulary | None = None
    unused: list[str] = field(default_factory=list)  # why other files of a folder were passed over
    weightless: list[str] = field(default_factory=list)  # the names of layers with no tensors


class Budget:
    """Bytes that may still be unpacked. Spend them before allocating."""

    def __init__(self) -> None:
        self.left = limit("unpacked_mb") * 10**6

    def spend(self, size: int, what: str) -> None:
        self.left -= size
        if self.left < 0:
            raise InputError(
                f"{what} would expand to {megabytes(size / 1e6)}, which passes the limit of "
                f"{limit('unpacked_mb'):,} MB in all. Upload only the weights and the vocabulary, "
                "or raise VIZ_ATTN_MAX_UNPACKED_MB."
            )


def missing_tensor(file: str, tensor: str) -> InputError:
    return InputError(f"The tensor {tensor} is missing from {file}. Save the model again.")


def not_floats(file: str, tensor: str) -> InputError:
    return InputError(
        f"The tensor {tensor} in {file} doesn't hold floating-point numbers of 16, 32 or 64 bits. "
        "If the model was quantised, upload the original."
    )


@contextmanager
def blame(file: str) -> Iterator[None]:
    """Parsers fail in every way on broken bytes. Any such failure is this file's fault."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{file} is damaged or cut off. Copy or save it again. The reader said: "
            f"{type(error).__name__}: {str(error)[:160]}"
        ) from error


def turned(layer: Json | None) -> bool:
    """Whether this is the config of an RNN that reads from the end."""
    options = (layer or {}).get("config")
    return isinstance(options, dict) and bool(options.get("go_backwards"))
