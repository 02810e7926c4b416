"""A classifier that viz-attn saved, opened from its tensors and JSON with no questions."""

import json
from collections.abc import Sequence
from dataclasses import replace

from viz_attn.architecture import RULES, Architecture
from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.files.contents import Contents, Json, Layer, blame
from viz_attn.keras_import.built_in import misfit
from viz_attn.keras_import.confirmation import Confirmation, confirm
from viz_attn.keras_import.examples import Example
from viz_attn.keras_import.finding import find_network
from viz_attn.keras_import.imported import ImportedClassifier
from viz_attn.keras_import.network import Network
from viz_attn.keras_import.settings import STRIP, Settings
from viz_attn.keras_import.structure import recognise
from viz_attn.keras_import.template import SHARED, Template, network
from viz_attn.keras_import.words import Words
from viz_attn.keras_import.writing import Writer, original
from viz_attn.models.birnn import BiRNNModel
from viz_attn.text.keras_words import KerasWords

NO_FILES = Contents("", "", [])


def restore(contents: Contents, config: Json) -> Classifier:
    """Sizes come from the tensors. The config only has to agree, and chooses from known lists."""
    if "graph" in config:
        with blame(contents.source):
            return restore_graph(contents, config)
    if not (structures := recognise(contents)):
        raise InputError(f"{contents.source} has lost its bidirectional RNN. Save the model again.")
    structure = max(structures, key=lambda s: s.denses[-1].name == "classifier")
    if lacking := [block.lacks for block in structure.blocks if block.lacks]:
        raise InputError(f"The tensor {lacking[0]} is missing. Save the model again.")
    with blame(f"The config of {contents.source}"):
        a = Architecture(**{key: config[key] for key in RULES if key in config})
        positions = a.maxlen if a.position_bias else None
        if a.pooling not in structure.formulas or positions != structure.positions:
            raise misfit(structure.pooling.layer)
        for key, size in structure.sizes.items():
            claimed = a.each(key) if isinstance(size, list) else getattr(a, key)
            if claimed != size and key != "pooling_options":
                raise InputError(
                    f"In {contents.source}, the config says that {key} is {claimed!s:.60}, "
                    f"but the tensors say {size}. Save the model again."
                )
        model = network(structure, replace(a, **structure.sizes), metadata=config["metadata"])
        return Classifier.restore(*BiRNNModel.restore(model))


def restore_graph(contents: Contents, config: Json) -> Classifier:
    """It is read as the original files were, so it passes all the same checks."""
    answers, facts = config["graph"]["settings"], json.loads(config["metadata"])
    found = find_network(original(contents, config["graph"]), answers)
    if (found.rows, found.outputs) != (config["vocab_size"], config["classes"]):
        raise misfit(contents.layers[0])
    cutter = KerasWords(**facts["tokenizer"]["KerasWords"])
    imported, answers = as_imported(found, cutter, answers)
    if missing := imported.missing(answers | {"pad_id": 0}):
        raise ValueError(f"it doesn't record {missing[0]}")
    model = found.model(imported.filled(imported.known(answers)), cutter)
    own = ("format", "tokenizer", "padding", "truncating")
    return Classifier.restore(model, {k: v for k, v in facts.items() if k not in own})


def as_imported(
    found: Network, cutter: KerasWords, answers: Settings
) -> tuple[ImportedClassifier, Settings]:
    """A saved model as if it had just been uploaded, and every answer that it was given."""
    numbers = cutter.vocabulary
    words = Words("", numbers, len(numbers), found.rows, {}, separator=cutter.separator)
    reading = {key: getattr(cutter, key) for key in ("split", "lower", "start_id", "oov_id")}
    reading |= {"filters": STRIP if cutter.deleted else cutter.filters, "index_offset": 0}
    return ImportedClassifier(NO_FILES, found, words, found.recorded, {}), answers | reading


def confirm_saved(classifier: Classifier, examples: Sequence[Example]) -> Confirmation:
    """Nothing says which of its settings were guesses, so examples must confirm them all."""
    predicted = classifier.predict([example.text for example in examples])
    if not all(example.fits(row) for example, row in zip(examples, predicted, strict=True)):
        raise InputError(
            "This model doesn't reproduce the examples. If they are right, it was saved with a "
            "wrong setting: load the original files, with these examples."
        )
    model, cutter = classifier.model, classifier.model.tokenizer
    writer = getattr(model, "write", None)
    if not (classifier.unchecked and isinstance(cutter, KerasWords)):
        return Confirmation(True, not classifier.unchecked)
    if isinstance(writer, Writer):
        # It was opened with only its own forms, which examples must hold against the others.
        found = find_network(writer.network.contents, {})
        return confirm(*as_imported(found, cutter, writer.answers), examples)
    if not isinstance(model, BiRNNModel):
        return Confirmation(True)
    layers = [Layer(x.name, {w.name: w.numpy() for w in x.weights}) for x in model.network.layers]
    [structure] = recognise(replace(NO_FILES, layers=[layer for layer in layers if layer.tensors]))
    answers = {key: getattr(model.architecture, key) for key in SHARED}
    answers |= {"padding": model.padding, "truncating": model.truncating}
    answers["output_activation"] = model.activation
    fixed = {"maxlen": structure.positions} if structure.positions else {}
    return confirm(*as_imported(Template({"": structure}, fixed), cutter, answers), examples)
