"""A classifier that viz-attn saved, opened from its tensors and JSON with no questions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from viz_attn.architecture import RULES, Architecture
from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.files.contents import Contents, Json, Layer, blame
from viz_attn.keras_import.blocks import Block, poolings
from viz_attn.keras_import.building import SHARED, network
from viz_attn.keras_import.confirmation import Confirmation, confirm
from viz_attn.keras_import.examples import Example
from viz_attn.keras_import.imported import ImportedClassifier
from viz_attn.keras_import.records import misfit
from viz_attn.keras_import.settings import STRIP
from viz_attn.keras_import.structure import Structure, recognise
from viz_attn.keras_import.words import Words
from viz_attn.models.birnn import BiRNNModel
from viz_attn.text.keras_words import KerasWords


def restore(contents: Contents, config: Json) -> Classifier:
    """Sizes come from the tensors. The config only has to agree, and chooses from known lists."""
    structure = max(recognise(contents), key=lambda s: s.denses[-1].name == "classifier")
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


def confirm_saved(classifier: Classifier, examples: Sequence[Example]) -> Confirmation:
    """Nothing says which of its settings were guesses, so examples must confirm them all."""
    predicted = classifier.predict([example.text for example in examples])
    if not all(example.fits(row) for example, row in zip(examples, predicted, strict=True)):
        raise InputError(
            "This model doesn't reproduce the examples. If they are right, it was saved with a "
            "wrong setting: load the original files, with these examples."
        )
    model, cutter = classifier.model, classifier.model.tokenizer
    if not (
        classifier.unchecked and isinstance(model, BiRNNModel) and isinstance(cutter, KerasWords)
    ):
        return Confirmation(True, not classifier.unchecked)
    structure = structure_of(model.network)
    answers = {key: getattr(model.architecture, key) for key in SHARED}
    answers |= {key: getattr(cutter, key) for key in ("split", "lower", "start_id", "oov_id")}
    answers |= {"filters": STRIP if cutter.deleted else cutter.filters, "index_offset": 0}
    answers |= {"padding": model.padding, "truncating": model.truncating}
    answers["output_activation"] = model.activation
    numbers, rows = cutter.vocabulary, structure.embedding.shapes[0][0]
    words = Words("", numbers, len(numbers), rows, {}, separator=cutter.separator)
    fixed = {"maxlen": structure.positions} if structure.positions else {}
    imported = ImportedClassifier(Contents("", "", []), {"": structure}, words, fixed, {})
    return confirm(imported, answers, examples)


def structure_of(model: Any) -> Structure:
    def block(layer: Any, kind: str, outputs: int) -> Block:
        return Block(Layer(layer.name, {}), layer.name, kind, 0, outputs, layer.get_weights())

    rnns = tuple(block(rnn, rnn.cell, 2 * rnn.units) for rnn in model.rnns)
    denses = tuple(
        block(dense, "dense", dense.units) for dense in [*model.hidden, model.classifier]
    )
    tensors = {str(i): array for i, array in enumerate(model.pooling.get_weights())}
    kinds = poolings(Layer("pooling", tensors), rnns[-1].outputs)
    kinds = [kind for kind in kinds if kind.outputs == len(denses[0].weights[0])]
    embedding = Layer("embedding", {"table": model.embedding.get_weights()[0]})
    return Structure(embedding, rnns, kinds[0], denses, tuple(kind.kind for kind in kinds))
