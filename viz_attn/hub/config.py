"""What a family of transformers must say of itself, and the means to read its config.json."""

import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from viz_attn.arrays import FloatArray
from viz_attn.blueprint import Blueprint
from viz_attn.errors import InputError
from viz_attn.settings import limit
from viz_attn.text.wording import megabytes

Config = dict[str, Any]

ACTIVATIONS = {
    **dict.fromkeys(["gelu", "gelu_python"], "gelu"),
    **dict.fromkeys(["gelu_new", "gelu_fast", "gelu_pytorch_tanh"], "gelu_tanh"),
    **dict.fromkeys(["silu", "swish"], "silu"),
    "relu": "relu",
}
LANGUAGE_MODELS = ("LMHeadModel", "DoubleHeadsModel", "ForCausalLM", "GPT2Model")
TABLES = ("words", "positions", "segments", "unembedding", "word_bias")


def from_torch(part: str, array: FloatArray) -> FloatArray:
    """Its own inverse, as every conversion is that doesn't split a tensor."""
    if part == "word_bias":
        return array[:, None] if array.ndim == 1 else array[:, 0]
    return array if part in TABLES else array.T


@dataclass(frozen=True)
class TokenizerClass:
    """transformers takes only the vocabulary from a model's files. Its class does the rest."""

    model: type  # WordPiece, BPE or Unigram
    defaults: Config  # for tokenizer_config.json
    assemble: Callable[[Tokenizer, Config], None]  # sets the steps around the model


@dataclass(frozen=True)
class Family:
    blueprint: Callable[[Config], Blueprint]
    outer: dict[str, str]  # our name for a part outside the blocks → a checkpoint's
    blocks: str  # a checkpoint's name for the list of blocks
    block: dict[str, str]  # as `outer`, within one block
    unused: str  # a pattern for the tensors that change no attention: task heads, and buffers
    tokenizer: str  # the tokenizer's class, unless the files name one
    overrules: bool = False  # that class is used whichever they name
    convert: Callable[[str, FloatArray], FloatArray] = from_torch  # a part's tensor → ours
    # As `outer`:
    classifier: dict[str, str] = field(default_factory=lambda: {"classifier": "score"})
    pooler: str | None = None  # the activation of the classifier's first layer, if it has two
    filler: dict[str, str] = field(default_factory=dict)  # the parts that fill in a masked word
    fills_with: str | None = None  # their activation, if it is not that of the blocks

    @property
    def unembedding(self) -> str:
        return self.filler.get("unembedding", "lm_head")

    def names(self, blueprint: Blueprint) -> Iterator[tuple[str, str, str]]:
        """Each part, its path in our network, and its name in a checkpoint."""
        head = self.classifier if blueprint.labels else self.filler if blueprint.fills_masks else {}
        head = head | {"unembedding": self.unembedding}
        if blueprint.next_word != "unembedding":
            del head["unembedding"]
        yield from ((part, part, name) for part, name in (self.outer | head).items())
        for i in range(blueprint.layers):
            for part, name in self.block.items():
                yield part, f"blocks.{i}.{part}", f"{self.blocks}.{i}.{name}"


def small(path: Path) -> Path:
    """The path, if its file may be parsed whole."""
    if path.is_file() and (mb := path.stat().st_size / 1e6) > (most := limit("vocabulary_mb")):
        raise InputError(
            f"{path.name} takes {megabytes(mb)}, and the limit is {most:,} MB. "
            "If it is the right file, raise VIZ_ATTN_MAX_VOCABULARY_MB."
        )
    return path


def read_json(path: Path) -> dict[str, Any]:
    small(path)
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is missing or damaged. Save the model again.") from error
    if not isinstance(found, dict):
        raise InputError(f"{path.name} must hold one JSON object. Save the model again.")
    return found


def aliased(c: Config, **aliases: str) -> Config:
    """transformers also takes these other names for an option, and prefers them."""
    return c | {option: c[alias] for option, alias in aliases.items() if alias in c}


def next_word(c: Config, tied: bool) -> str | None:
    """A model that was fine-tuned for another task no longer guesses words."""
    if not all(name.endswith(LANGUAGE_MODELS) for name in c.get("architectures") or []):
        return None
    return "words" if c.get("tie_word_embeddings", tied) else "unembedding"


def size(c: Config, option: str, default: int | None = None) -> int:
    value = default if c.get(option) is None else c[option]
    if type(value) is not int or not 0 < value < 2**31:
        raise InputError(f"config.json needs a positive whole number for {option}, not {value!r}.")
    return value


def activation(c: Config, option: str, default: str) -> str:
    return ACTIVATIONS[choice(option, c.get(option, default), ACTIVATIONS)]


def choice(option: str, value: Any, supported: Collection[Any]) -> Any:
    if value not in list(supported):
        names = ", ".join(map(str, supported))
        raise InputError(f"The {option} {value!r} isn't supported. These are: {names}.")
    return value
