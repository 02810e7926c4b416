"""A classifier that viz-attn saved, opened from its tensors and JSON with no questions."""

from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.files.contents import Contents, Json, blame
from viz_attn.keras_import.building import network
from viz_attn.keras_import.found_model import QUESTIONS
from viz_attn.keras_import.records import misfit
from viz_attn.keras_import.settings import checked
from viz_attn.keras_import.structure import recognise
from viz_attn.models.birnn import BiRNNModel

SETTINGS = ("maxlen", "rnn_skips_padding", "attention_skips_padding", "recurrent_activation")


def restore(contents: Contents, config: Json) -> Classifier:
    """Sizes come from the tensors. The config only has to agree, and chooses from known lists."""
    structure = max(recognise(contents), key=lambda s: s.denses[-1].name == "classifier")
    if lacking := [block.lacks for block in structure.blocks if block.lacks]:
        raise InputError(f"The tensor {lacking[0]} is missing. Save the model again.")
    with blame(f"The config of {contents.source}"):
        sizes, depth = structure.sizes, len(structure.rnns)
        claimed = {key: config[key] for key in sizes}
        for key in ("units", "cell"):
            claimed[key] = (
                claimed[key] if isinstance(claimed[key], list) else [claimed[key]] * depth
            )
        if bool((claimed["pooling_options"] or {}).get("bias")) != bool(structure.positions):
            raise misfit(structure.pooling.layer)
        if structure.positions and structure.positions != config["maxlen"]:
            raise misfit(structure.pooling.layer)
        if wrong := [k for k in sizes if claimed[k] != sizes[k] and k != "pooling_options"]:
            raise InputError(
                f"In {contents.source}, the config says that {wrong[0]} is "
                f"{str(claimed[wrong[0]])[:60]}, but the tensors say {sizes[wrong[0]]}. "
                "Save the model again."
            )
        given = {key: config[key] for key in SETTINGS}
        given["output_activation"] = config["last_activation"]
        if sizes["dense_size"]:
            given["dense_activation"] = config["dense_activation"]
        settings = checked(given, QUESTIONS, {})
        dropout = min(max(float(config["dropout"]), 0), 0.99)
        model = network(structure, settings, metadata=config["metadata"], dropout=dropout)
        return Classifier.restore(*BiRNNModel.restore(model))
