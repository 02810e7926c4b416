"""A checkpoint's safetensors → the arrays of each part of our transformer."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from viz_attn.arrays import FloatArray, usable
from viz_attn.blueprint import Blueprint
from viz_attn.errors import InputError
from viz_attn.hub.config import read_json

SINGLE, INDEX = "model.safetensors", "model.safetensors.index.json"
TABLES = ("words", "positions", "segments", "unembedding")

# Our name for a part → theirs.
GPT2 = {"words": "wte", "positions": "wpe", "outer_norm": "ln_f"}
GPT2_BLOCK = {
    "attention_norm": "h.{}.ln_1",
    "attention.q_dense": "h.{}.attn.c_attn",
    "attention.k_dense": "h.{}.attn.c_attn",
    "attention.v_dense": "h.{}.attn.c_attn",
    "attention.o_dense": "h.{}.attn.c_proj",
    "mlp_norm": "h.{}.ln_2",
    "up": "h.{}.mlp.c_fc",
    "down": "h.{}.mlp.c_proj",
}
DISTILBERT = {
    "words": "embeddings.word_embeddings",
    "positions": "embeddings.position_embeddings",
    "outer_norm": "embeddings.LayerNorm",
}
DISTILBERT_BLOCK = {
    "attention.q_dense": "layer.{}.attention.q_lin",
    "attention.k_dense": "layer.{}.attention.k_lin",
    "attention.v_dense": "layer.{}.attention.v_lin",
    "attention.o_dense": "layer.{}.attention.out_lin",
    "attention_norm": "layer.{}.sa_layer_norm",
    "up": "layer.{}.ffn.lin1",
    "down": "layer.{}.ffn.lin2",
    "mlp_norm": "layer.{}.output_layer_norm",
}
BERT = DISTILBERT | {"segments": "embeddings.token_type_embeddings"}
BERT_BLOCK = {
    "attention.q_dense": "encoder.layer.{}.attention.self.query",
    "attention.k_dense": "encoder.layer.{}.attention.self.key",
    "attention.v_dense": "encoder.layer.{}.attention.self.value",
    "attention.o_dense": "encoder.layer.{}.attention.output.dense",
    "attention_norm": "encoder.layer.{}.attention.output.LayerNorm",
    "up": "encoder.layer.{}.intermediate.dense",
    "down": "encoder.layer.{}.output.dense",
    "mlp_norm": "encoder.layer.{}.output.LayerNorm",
}
LLAMA = {"words": "embed_tokens", "outer_norm": "norm"}
LLAMA_BLOCK = {
    "attention_norm": "layers.{}.input_layernorm",
    "attention.q_dense": "layers.{}.self_attn.q_proj",
    "attention.k_dense": "layers.{}.self_attn.k_proj",
    "attention.v_dense": "layers.{}.self_attn.v_proj",
    "attention.o_dense": "layers.{}.self_attn.o_proj",
    "mlp_norm": "layers.{}.post_attention_layernorm",
    "gate": "layers.{}.mlp.gate_proj",
    "up": "layers.{}.mlp.up_proj",
    "down": "layers.{}.mlp.down_proj",
}
NAMES = {
    "gpt2": (GPT2, GPT2_BLOCK),
    "bert": (BERT, BERT_BLOCK),
    "roberta": (BERT, BERT_BLOCK),
    "distilbert": (DISTILBERT, DISTILBERT_BLOCK),
    "llama": (LLAMA, LLAMA_BLOCK),
}


def names(family: str, blueprint: Blueprint) -> Iterator[tuple[str, str]]:
    """Each part's path in our network, and its name in a checkpoint."""
    outer, block = NAMES[family]
    yield from outer.items()
    for i in range(blueprint.layers):
        yield from ((f"blocks.{i}.{ours}", theirs.format(i)) for ours, theirs in block.items())
    if blueprint.next_word == "unembedding":
        yield "unembedding", "lm_head"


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

    def __init__(self, folder: Path, family: str, blueprint: Blueprint) -> None:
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
        for _, name in names(family, blueprint):
            self._require(f"{name}.weight")

    def __iter__(self) -> Iterator[tuple[str, list[FloatArray]]]:
        for path, name in names(self.family, self.blueprint):
            yield path, self._part(path, name)

    def _part(self, path: str, name: str) -> list[FloatArray]:
        weight = self._read(f"{name}.weight")
        if path == "segments":
            return [weight[:1]]
        if path == "positions" and self.family == "roberta":
            return [weight[-self.blueprint.positions :]]
        if path in TABLES or (path.endswith("norm") and self.blueprint.rms_norm):
            return [weight]
        if self.family == "llama" and f"{name}.bias" not in self.places:
            return [weight.T, np.zeros(len(weight), np.float32)]
        bias = self._read(f"{name}.bias")
        if name.endswith("c_attn"):  # queries, keys and values side by side
            third = "qkv".index(path.rpartition(".")[2][0])
            return [np.array_split(array, 3, axis=-1)[third] for array in (weight, bias)]
        return [weight if self.family == "gpt2" else weight.T, bias]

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
