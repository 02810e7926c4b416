"""Saving a model from memory: its code can't go in a file, so the catalogue has to stand in."""

import tempfile
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.files.isolated import read_files
from viz_attn.keras_import.examples import CLOSEST, Example
from viz_attn.keras_import.finding import find_network
from viz_attn.keras_import.imported import TEXT, ImportedClassifier
from viz_attn.keras_import.search import find_settings
from viz_attn.keras_import.settings import Settings
from viz_attn.keras_import.words import Words
from viz_attn.models.keras_model import KerasModel
from viz_attn.text.keras_words import KerasWords
from viz_attn.text.wording import joined

SOUGHT, TRIED = 12, 24  # texts that the search gets, and further ones that test its answer


def write_by_catalogue(
    source: Any,
    model: KerasModel,
    words: Words,
    settings: Settings,
    path: str | PathLike[str],
    facts: dict[str, Any],
) -> None:
    try:
        twin = twin_of(source, Classifier(model, facts["class_names"]), words, settings)
    except InputError as error:
        reason = "This model can't be saved, since no file may hold code."
        raise InputError(f"{reason} {error.problem}") from error
    twin.model.save(path, facts)


def twin_of(source: Any, live: Classifier, words: Words, settings: Settings) -> Classifier:
    """The model as it would open from Keras's own file, if that gives what the live one does."""
    if type(live.model.tokenizer) is not KerasWords:
        raise InputError("Its TextVectorization has a standardize or split of your own.")
    with tempfile.TemporaryDirectory(prefix="viz-attn-") as folder:
        try:
            source.save(file := Path(folder, "model.keras"))
        except Exception as error:  # from the owner's get_config, or for the lack of one
            raise InputError(f"Keras can't save it either: {str(error).strip()[:300]}") from error
        contents = read_files([file])
    imported = ImportedClassifier.with_words(contents, find_network(contents, {}), words)
    given = {key: settings[key] for key in (*TEXT, "num_words") if key in settings}
    given = {key: value for key, value in given.items() if key not in imported.recorded}
    given |= {"spare_rows": True, "class_names": list(live.class_names)}
    texts = made_up(live.model.tokenizer, settings["maxlen"] or 40)
    pairs = zip(texts[:SOUGHT], live.predict(texts[:SOUGHT]), strict=True)
    try:
        fit = find_settings(imported, [Example(*pair, CLOSEST) for pair in pairs], given)
    except InputError as error:
        raise unmatched(source) from error
    twin = imported.build(given | fit.decided | {k: v[0] for k, v in fit.undecided.items()})
    for ours, theirs in zip(twin.explain_many(texts), live.explain_many(texts), strict=True):
        for name in ("probabilities", "attention") if ours and theirs else ():
            if not np.allclose(getattr(ours, name), getattr(theirs, name), 0, 2 * CLOSEST):
                raise unmatched(source)
    return twin


def made_up(tokenizer: KerasWords, most: int) -> list[str]:
    """Random known words, from one to more than the model takes."""
    random, known = np.random.default_rng(0), np.array(list(tokenizer.vocabulary), object)
    lengths = random.permutation(np.geomspace(1, most + 2, SOUGHT + TRIED).round().astype(int))
    space = "" if tokenizer.split == "every_character" else tokenizer.separator
    return [space.join(random.choice(known, length)) for length in lengths]


def unmatched(source: Any) -> InputError:
    own = [
        f"{layer.name} ({type(layer).__name__})"
        for layer in source.layers
        if type(layer).__name__ == "Lambda" or "keras.src" not in type(layer).__module__
    ]
    culprit = f"the layer {joined(own, 'or', 4)}" if own else f"its class {type(source).__name__}"
    return InputError(f"No form that viz-attn knows gives the numbers of {culprit}.")
