"""A checkpoint's safetensors → the arrays of each part of our transformer."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors import SafetensorError, safe_open

from viz_attn.arrays import FloatArray, usable
from viz_attn.blueprint import Blueprint
from viz_attn.errors import InputError
from viz_attn.hub.config import TABLES, Family, read_json
from viz_attn.hub.families import affordable
from viz_attn.hub.tasks import without_task
from viz_attn.text.wording import counted

if TYPE_CHECKING:
    from viz_attn.nn.forward import Forward

SINGLE, INDEX = "model.safetensors", "model.safetensors.index.json"


def weight_files(folder: Path) -> list[str]:
    """The names of the files that hold the weights, whether or not they are there yet."""
    if (folder / SINGLE).exists() or not (folder / INDEX).exists():
        return [SINGLE]
    shards = read_json(folder / INDEX).get("weight_map")
    files = sorted(set(map(str, shards.values()))) if isinstance(shards, dict) else []
    if not files or not all(re.fullmatch(r"[\w.-]+\.safetensors", name) for name in files):
        raise InputError(f"{INDEX} must list .safetensors files that lie beside it.")
    return files


def require_files(folder: Path) -> list[str]:
    for name in (files := weight_files(folder)):
        if not (folder / name).is_file():
            raise InputError(
                f"There is no {name}. Only safetensors are read, since pytorch_model.bin can "
                "run code: load the model in transformers, and call save_pretrained."
            )
    return files


def plain(name: str) -> str:
    """A tensor's name, less what a task head puts before it, and in today's spelling."""
    name = re.sub(r"^((bert|distilbert|roberta|transformer|model)\.)+", "", name)
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


def kinds(part: str, blueprint: Blueprint) -> tuple[str, ...]:
    """The tensors that a checkpoint has for this part."""
    if part == "word_bias":
        return ("bias",)
    rms = part.endswith("norm") and blueprint.rms_norm
    return ("weight",) if rms or part in (*TABLES, *blueprint.unbiased) else ("weight", "bias")


def as_saved(family: Family, forward: "Forward") -> dict[str, FloatArray]:
    """A checkpoint's tensors, from our network. Parts that share a name lie side by side."""
    found: dict[str, list[tuple[str, FloatArray]]] = {}
    blueprint = forward.network.blueprint
    for part, path, name in family.names(blueprint):
        for kind, array in zip(kinds(part, blueprint), forward.arrays(path), strict=False):
            found.setdefault(f"{name}.{kind}", []).append((part, array))

    def joined(parts: list[tuple[str, FloatArray]]) -> FloatArray:
        arrays = [array for _, array in parts]
        return np.concatenate(arrays, -1) if parts[1:] else family.convert(*parts[0])

    return {key: np.ascontiguousarray(joined(parts)) for key, parts in found.items()}


class Tensors:
    """Checks at once that nothing is missing or left over, then reads one part at a time."""

    def __init__(self, folder: Path, family: Family, blueprint: Blueprint) -> None:
        import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16, and is slow to import)

        self.family, left = family, []
        self.places: dict[str, tuple[Path, str]] = {}
        for name in require_files(folder):
            try:
                file = safe_open(folder / name, "numpy")
            except (SafetensorError, OSError) as error:
                raise InputError(f"{name} is damaged or incomplete: {error}.") from error
            for key in file.keys():  # noqa: SIM118
                left += [key] * (plain(key) in self.places)  # as in a pair of encoders
                self.places.setdefault(plain(key), (folder / name, key))
        self.blueprint = self._tie(self._with_head(blueprint))
        used = set(map(self._require, self._keys(self.blueprint)))
        left += [key for name, (_, key) in self.places.items() if name not in used]
        if left := sorted(key for key in left if not re.fullmatch(family.unused, plain(key))):
            raise InputError(
                f"The weights hold {counted(len(left), 'tensor')} that config.json doesn't call "
                f"for, such as {left[0][:200]}, so the model may compute something that we don't. "
                "Use the config saved with them, and merge any adapter into its base model."
            )

    def __iter__(self) -> Iterator[tuple[str, list[FloatArray]]]:
        for part, path, name in self.family.names(self.blueprint):
            arrays = [self._read(f"{name}.{kind}") for kind in kinds(part, self.blueprint)]
            if part in self.blueprint.unbiased:
                arrays.append(np.zeros(len(arrays[0]), np.float32))
            yield path, [self.family.convert(part, array) for array in arrays]

    def _keys(self, b: Blueprint) -> Iterator[str]:
        return (
            f"{name}.{kind}" for part, _, name in self.family.names(b) for kind in kinds(part, b)
        )

    def _with_head(self, b: Blueprint) -> Blueprint:
        """Attention can be read without the head that the config promises."""
        if not (b.labels or b.fills_masks):
            return b
        if b.fills_masks and (own := self.places.get(f"{self.family.unembedding}.bias")):
            self.places[f"{self.family.filler['word_bias']}.bias"] = own  # its twin or successor
        whole, bare = ({*self._keys(replace(each, layers=0))} for each in (b, without_task(b)))
        return b if whole - bare <= self.places.keys() else without_task(b)

    def _tie(self, blueprint: Blueprint) -> Blueprint:
        """Tied tables may be saved under either name. Two that differ aren't tied after all."""
        words, head = f"{self.family.outer['words']}.weight", f"{self.family.unembedding}.weight"
        if blueprint.next_word != "words" or head not in self.places:
            return blueprint
        self.places.setdefault(words, self.places[head])
        tied = np.array_equal(self._read(words), self._read(head))
        return blueprint if tied else affordable(replace(blueprint, next_word="unembedding"))

    def _require(self, name: str) -> str:
        if name not in self.places:
            raise InputError(
                f"The weights have no {name}, which config.json calls for. Use the config that was "
                "saved with them, and merge any adapter into its base model."
            )
        return name

    def _read(self, name: str) -> FloatArray:
        path, key = self.places[name]
        file = safe_open(path, "numpy")  # anew, or all that was read would stay mapped in memory
        if (kind := file.get_slice(key).get_dtype()) not in ("F64", "F32", "F16", "BF16"):
            raise InputError(f"{key} is stored as {kind}. Quantised weights aren't supported.")
        array = np.atleast_1d(file.get_tensor(key)).astype(np.float32, copy=False)
        if not usable(array):
            raise InputError(f"{key} holds NaN or infinity, or nearly. Use an earlier checkpoint.")
        return array
