"""From a name, a folder or a Hugging Face id to a transformer."""

import os
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.hub import folders, foreign
from viz_attn.hub.config import read_json
from viz_attn.hub.families import blueprint_of, family_of
from viz_attn.hub.names import full_name
from viz_attn.hub.tensors import Tensors
from viz_attn.hub.tokenizer import read_tokenizer
from viz_attn.models.fine_tuned import FineTuned
from viz_attn.models.transformer import Transformer
from viz_attn.text.tokens import checked

TINY = Path(__file__).parents[1] / "bundled" / "tiny"


def read_transformer(folder: Path, name: str) -> Transformer:
    """The model in a folder, as transformers saves one. Nothing in it runs as code."""
    config = foreign.read_config(folder)
    if (folder / "adapter_config.json").exists():
        raise InputError(
            "The folder holds an adapter, which we can't apply. Merge it into its base model, or "
            "move adapter_config.json away to see the model without it."
        )
    if foreign.is_foreign(config):
        return foreign.pytorch(config).from_folder(folder, config, name)
    tensors = Tensors(folder, family_of(config), blueprint_of(config))
    blueprint = tensors.blueprint
    tokenizer = read_tokenizer(folder, config)
    from viz_attn.nn.answering import Answering
    from viz_attn.nn.forward import filled

    forward = filled(blueprint, tensors)
    answering = cache(partial(Answering, forward))
    return Transformer(name, blueprint, tokenizer, forward, answering, folders.small_files(folder))


def load_transformer(
    source: str | os.PathLike[str] | Any = "tiny", *, tokenizer: Any = None
) -> Transformer:
    """The bundled "tiny", a folder, or a Hugging Face id, which is downloaded the first time.

    A PyTorch model from transformers comes with its `tokenizer`.
    """
    if foreign.is_torch(source):
        return foreign.pytorch().from_memory(source, tokenizer)
    if tokenizer is not None:
        raise InputError("tokenizer= is for a PyTorch model in memory. Files bring their own.")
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

    name = full_name(source)
    folder = download.on_disk(source) or download.on_disk(name) or download.plan(name).run()
    return read_transformer(folder, name)


def as_classifier(transformer: Transformer, class_names: Sequence[str] | None = None) -> Classifier:
    """The same network, with no copy. `class_names` take the place of those in its config."""
    if transformer.task != "label":
        found = transformer.unused_head or f"{transformer.name} has no classifier's head."
        raise InputError(
            f"{found} Give a model that was fine-tuned and saved as a …ForSequenceClassification, "
            "or see this one's attention on Heads or with load_transformer."
        )
    own = transformer.class_names
    names = own if class_names is None else class_names
    fits = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
    if not fits or len(names) != len(own) or len(set(names)) != len(own):
        raise InputError(f"class_names must be a list of {len(own)} different names.")
    model = FineTuned(transformer, partial(folders.write_zip, transformer))
    return Classifier(model, tuple(map(checked, names)))


def read_classifier(paths: Sequence[Path]) -> Classifier:
    """From a folder, or its files loose or zipped."""
    with folders.as_folder(paths) as folder:
        facts = read_json(folder / folders.FACTS) if (folder / folders.FACTS).exists() else {}
        name = paths[0].resolve().stem if len(paths) == 1 else "Your model"
        transformer = read_transformer(folder, name)
    return as_classifier(transformer, facts.get("class_names"))
