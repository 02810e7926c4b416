"""From a name, a folder or a Hugging Face id to a transformer."""

import os
from pathlib import Path

from viz_attn.errors import InputError
from viz_attn.hub.config import read_json
from viz_attn.hub.families import blueprint_of, family_of
from viz_attn.hub.tensors import Tensors
from viz_attn.hub.tokenizer import read_tokenizer
from viz_attn.models.transformer import Transformer

TINY = Path(__file__).parents[1] / "bundled" / "tiny"


def read_transformer(folder: Path, name: str) -> Transformer:
    """The model in a folder, as transformers saves one. Nothing in it runs as code."""
    config = read_json(folder / "config.json")
    if (folder / "adapter_config.json").exists():
        raise InputError(
            "The folder holds an adapter, which we can't apply. Merge it into its base model, or "
            "move adapter_config.json away to see the model without it."
        )
    tensors = Tensors(folder, family_of(config), blueprint_of(config))
    blueprint = tensors.blueprint
    tokenizer = read_tokenizer(folder, config)
    from viz_attn.nn.forward import filled

    return Transformer(name, blueprint, tokenizer, filled(blueprint, tensors))


def load_transformer(source: str | os.PathLike[str] = "tiny") -> Transformer:
    """The bundled "tiny", a folder, or a Hugging Face id, which is downloaded the first time."""
    if source == "tiny":
        return read_transformer(TINY, "tiny")
    if not isinstance(source, str | os.PathLike) or not str(source).strip():
        raise InputError(f'Name "tiny", a folder or a Hugging Face id, not {source!r}.')
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's raises on an unknown user)
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on an overlong name)
        return read_transformer(path, path.resolve().name)
    if not isinstance(source, str) or os.path.isfile(path):  # noqa: PTH113
        raise InputError(f"{path} is not a folder. Name the folder that holds config.json.")
    from viz_attn.hub import download

    return read_transformer(download.on_disk(source) or download.plan(source).run(), source)
