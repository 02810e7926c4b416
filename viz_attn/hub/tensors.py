"""A checkpoint's safetensors → the arrays of each part of our transformer."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from viz_attn.arrays import FloatArray, usable
from viz_attn.blueprint import Blueprint
from viz_attn.errors import InputError
from viz_attn.hub.config import TABLES, Family, read_json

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


def plain(name: str) -> str:
    """A tensor's name, less what a task head puts before it, and in today's spelling."""
    name = re.sub(r"^((bert|distilbert|roberta|transformer|model)\.)+", "", name)
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


class Tensors:
    """Checks at once that nothing is missing, then reads one part at a time."""

    def __init__(self, folder: Path, family: Family, blueprint: Blueprint) -> None:
        import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16, and is slow to import)

        self.family, self.blueprint = family, blueprint
        self.places: dict[str, tuple[safe_open, str]] = {}
        for name in weight_files(folder):
            if not (folder / name).is_file():
                raise InputError(
                    f"There is no {name}. Only safetensors are read, since pytorch_model.bin can "
                    "run code: load the model in transformers, and call save_pretrained."
                )
            try:
                file = safe_open(folder / name, "numpy")
            except (SafetensorError, OSError) as error:
                raise InputError(f"{name} is damaged or incomplete: {error}.") from error
            self.places |= {plain(key): (file, key) for key in file.keys()}  # noqa: SIM118
        for *_, name in family.names(blueprint):
            self._require(f"{name}.weight")

    def __iter__(self) -> Iterator[tuple[str, list[FloatArray]]]:
        for part, path, name in self.family.names(self.blueprint):
            yield path, [self.family.convert(part, array) for array in self._part(part, name)]

    def _part(self, part: str, name: str) -> list[FloatArray]:
        weight = self._read(f"{name}.weight")
        if part == "segments":
            return [weight[:1]]
        if part == "positions":
            return [weight[-self.blueprint.positions :]]
        if part in TABLES or (part.endswith("norm") and self.blueprint.rms_norm):
            return [weight]
        if self.blueprint.rotary and f"{name}.bias" not in self.places:
            return [weight, np.zeros(len(weight), np.float32)]
        return [weight, self._read(f"{name}.bias")]

    def _require(self, name: str) -> None:
        if name not in self.places:
            raise InputError(
                f"The weights have no {name}, which config.json calls for. Use the config that was "
                "saved with them, and merge any adapter into its base model."
            )

    def _read(self, name: str) -> FloatArray:
        self._require(name)
        file, key = self.places[name]
        if (kind := file.get_slice(key).get_dtype()) not in ("F64", "F32", "F16", "BF16"):
            raise InputError(f"{key} is stored as {kind}. Quantised weights aren't supported.")
        array = np.atleast_1d(file.get_tensor(key)).astype(np.float32, copy=False)
        if not usable(array):
            raise InputError(f"{key} holds NaN or infinity, or nearly. Use an earlier checkpoint.")
        return array
