"""From a name or files to a model."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from os.path import exists  # unlike Path.exists, it takes a name of any length
from pathlib import Path
from typing import Any

from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.files.contents import Contents, blame
from viz_attn.files.isolated import read_files
from viz_attn.files.saved import saved_config
from viz_attn.hub.folders import are_transformers
from viz_attn.hub.foreign import is_torch
from viz_attn.hub.loading import as_classifier, load_transformer, read_classifier
from viz_attn.hub.names import full_name, is_id
from viz_attn.keras_import.confirmation import confirm
from viz_attn.keras_import.examples import read_examples
from viz_attn.keras_import.imported import ImportedClassifier, class_names
from viz_attn.keras_import.in_memory import import_model, is_keras
from viz_attn.keras_import.multi_head import ImportedLayer, is_multi_head
from viz_attn.keras_import.restore import confirm_saved, restore
from viz_attn.keras_import.search import advice, find_settings
from viz_attn.keras_import.settings import ask_for
from viz_attn.models.attention_layer import AttentionLayer
from viz_attn.models.birnn import BiRNNModel

BUNDLED = Path(__file__).parent / "bundled"
CLASSIFIERS = {"english": "English", "english-raffel": "English", "chinese": "Chinese"}
# The confidence below which each finds "no clear sentiment".
CLEAR_FROM = {"english": 0.65, "english-raffel": 0.7, "chinese": 0.7}

Source = str | PathLike[str] | Iterable[str | PathLike[str]]
Opened = Classifier | ImportedClassifier | ImportedLayer


def load_classifier(
    source: Source | Any = "english",
    /,
    *,
    tokenizer: Any = None,
    preset: str | None = None,
    examples: Any = None,
    **settings: Any,
) -> Classifier:
    """A bundled classifier by name, a Hugging Face id, or your own files, folder or zip.

    A model in memory comes with its `tokenizer`, unless it holds a TextVectorization.
    `settings` are what the files don't record. A `preset` fills those that its name settles.
    `examples` maps texts to the probabilities that your model gave: any settings that are still
    missing are found from them, and the model is marked `unchecked` unless they confirm them all.
    """
    opened = open_source(source, tokenizer, settings)
    if isinstance(opened, ImportedLayer):
        raise InputError(
            f"{opened.contents.source} holds a multi-head layer, not a classifier. "
            "Open it with load_attention_layer."
        )
    if isinstance(opened, ImportedClassifier):
        return complete(opened, (opened.preset(preset) if preset else {}) | settings, examples)
    if (names := settings.pop("class_names", None)) is not None:
        opened = replace(opened, class_names=class_names(names, len(opened.class_names)))
    if given := [*settings, *(["a preset"] if preset else [])]:
        raise InputError(f"This model records all its settings. Leave out {', '.join(given)}.")
    if examples is None:
        return opened
    cases = read_examples(examples, opened.model.outputs)
    return replace(opened, unchecked=not confirm_saved(opened, cases).complete)


def open_source(source: Any, tokenizer: Any, settings: dict[str, Any]) -> Opened:
    if is_keras(source):
        return import_model(source, tokenizer, settings)
    if is_torch(source):
        return as_classifier(load_transformer(source, tokenizer=tokenizer))
    if tokenizer is not None:
        raise InputError("tokenizer= is for a model in memory. With files, give the vocabulary's.")
    paths = as_paths(source)
    name = str(source if isinstance(source, str) else paths[0]) if len(paths) == 1 else ""
    if name in CLASSIFIERS and not isinstance(source, PathLike):
        classifier = Classifier.restore(*bundled(name))
        return replace(classifier, language=CLASSIFIERS[name], clear_from=CLEAR_FROM[name])
    if not name or any(map(exists, (name, f"{name}.index"))):
        return open_files(paths)
    if is_id(full_name(name)) and not isinstance(source, PathLike):
        return as_classifier(load_transformer(name))
    if name == paths[0].stem:
        raise InputError(
            f"There is no model {name!r}. Choose from {', '.join(CLASSIFIERS)}, or give a path or "
            "a Hugging Face id with its owner."
        )
    return open_files(paths)  # which says that there is no such file


def bundled(name: str) -> tuple[BiRNNModel, dict[str, Any]]:
    from viz_attn.nn.classifier import load_trusted

    return BiRNNModel.restore(load_trusted(BUNDLED / f"{name}.keras"))


def load_attention_layer(source: Source, /, **settings: Any) -> AttentionLayer:
    """A multi-head layer's files. `settings` are `heads`, `scaled`, `causal` and `activation`."""
    contents = read_files(as_paths(source))
    if not is_multi_head(contents):
        raise InputError(
            f"{contents.source} doesn't hold a bare multi-head layer: four projections and nothing "
            "else. If it is a classifier, open it with load_classifier."
        )
    return ImportedLayer.of(contents).build(settings)


def open_files(paths: list[Path]) -> Opened:
    return read_classifier(paths) if are_transformers(paths) else open_contents(read_files(paths))


def open_contents(contents: Contents) -> Opened:
    """A classifier that viz-attn saved is ready. The rest may need settings."""
    if (config := saved_config(contents, "BiRNNAttention")) and config.get("metadata"):
        return restore(contents, config)
    with blame(contents.source):
        return (ImportedLayer if is_multi_head(contents) else ImportedClassifier).of(contents)


def complete(imported: ImportedClassifier, settings: dict[str, Any], examples: Any) -> Classifier:
    if examples is None:
        return imported.build(settings)
    imported.check_vocabulary(settings)
    cases = read_examples(examples, imported.outputs)
    fit = find_settings(imported, cases, settings)
    if fit.undecided:
        reason = "The examples are reproduced, but they can't decide:"
        raise ask_for(reason, fit.undecided, advice(fit.undecided))
    answers = settings | fit.decided
    built = imported.build(answers)
    return replace(built, unchecked=not confirm(imported, answers, cases, fit).complete)


def as_paths(source: Source) -> list[Path]:
    parts = [source] if isinstance(source, str | PathLike) else source
    try:
        paths = [Path(part).expanduser() for part in parts if part != ""]
    except (TypeError, RuntimeError) as error:
        raise InputError("Give a model as a name, a path or a list of paths.") from error
    if not paths or any("\0" in str(path) for path in paths):
        raise InputError("No files were given. Give the weights and the vocabulary.")
    return paths
