"""The settings that the files themselves record, and whether their configs fit their tensors."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from viz_attn.architecture import ACTIVATIONS
from viz_attn.errors import InputError
from viz_attn.files.contents import Contents, Json, Layer
from viz_attn.keras_import.blocks import Block
from viz_attn.keras_import.graph import Step, main_path
from viz_attn.keras_import.settings import Settings
from viz_attn.keras_import.structure import SUPPORTED, Structure

NO_EFFECT = re.compile(
    r"InputLayer|Identity|Flatten|GaussianNoise|.*Dropout(1D)?|Activity.*|Masking"
)
ACTIVATION_LAYERS = ("Activation", "Softmax", "ReLU", "LeakyReLU", "ELU")
RNNS = ("Bidirectional", "BiRNN")
OUR_POOLINGS = {
    "RaffelPooling": "raffel",
    "KeyQueryPooling": "key_query",
    "ContextPooling": "context",
}
KNOWN = ("TextVectorization", "Embedding", *RNNS, "Dense", *ACTIVATION_LAYERS)


def read_records(contents: Contents, structure: Structure) -> tuple[Structure, Settings]:
    path = main_path(contents.config)
    embedding, rnns, denses = along(path, structure) if path else attached(structure)
    pairs = list(zip(structure.rnns, rnns, strict=True))
    structure = replace(structure, rnns=tuple(checked_rnn(*pair) for pair in pairs))
    for block, step in zip(structure.denses, denses, strict=True):
        check_sizes(block, step.config if step else None, block.outputs)
    found = {
        "maxlen": structure.positions or input_length(path, embedding),
        "rnn_skips_padding": skipping(contents, path, embedding, pairs),
        "recurrent_activation": for_all([gate(*pair, contents.keras_version) for pair in pairs]),
        "cell_activation": for_all([cell_activation(*pair) for pair in pairs]),
        "pooling": formula(path, structure),
        "dense_activation": for_all([activation(step, bool(path)) for step in denses[:-1]]),
        "output_activation": activation(denses[-1], False),
    }
    if found["output_activation"] not in (None, "softmax", "sigmoid"):
        raise unsupported(f"The last layer ends in {found['output_activation']}")
    return structure, {key: value for key, value in found.items() if value is not None}


Steps = tuple[Step | None, Sequence[Step | None], Sequence[Step | None]]


def attached(structure: Structure) -> Steps:
    """A subclassed model has no graph, though a SavedModel keeps each layer's config."""

    def step(layer: Layer, *kinds: str) -> Step | None:
        saved = layer.config or {}
        known = saved.get("class_name") in kinds
        return Step(saved["class_name"], saved["config"]) if known else None

    rnns = [step(block.layer, *RNNS) for block in structure.rnns]
    denses = [step(block.layer, "Dense") for block in structure.denses]
    return step(structure.embedding, "Embedding"), rnns, denses


def along(path: Sequence[Step], structure: Structure) -> Steps:
    """The graph must be what the tensors suggest, with no other layer that has an effect."""
    steps: list[Step] = []
    for step in path:
        if step.calls > 1 or "initial_state" in step.arguments:
            raise unsupported(f"The layer {step} is used twice, or starts from another's state")
        follows_dense = steps and steps[-1].kind == "Dense" and not activation(steps[-1], False)
        if step.kind in ACTIVATION_LAYERS and follows_dense:
            steps[-1] = replace(steps[-1], config=steps[-1].config | {"activation": folded(step)})
        elif not NO_EFFECT.fullmatch(step.kind):
            steps.append(step)
    steps = steps[1:] if steps and steps[0].kind == "TextVectorization" else steps
    others = [step for step in steps if step.kind not in KNOWN or step.kind in ACTIVATION_LAYERS]
    if len(others) > 1:
        names = ", ".join(map(str, others[:5]))
        raise unsupported(f"Of the layers {names}, only one can be the attention pooling")
    rnns = [step for step in steps if step.kind in RNNS]
    denses = [step for step in steps if step.kind == "Dense"]
    for configured, found in (rnns, structure.rnns), (denses, structure.denses):
        if len(found) > len(configured):
            raise InputError(
                f"The tensors {found[-1].layer} are left over: the model's config has no place "
                "for them. Upload weights and a config that were saved together."
            )
        if len(found) < len(configured):
            raise InputError(f"The tensors of {configured[-1]} are missing. Save the model again.")
    if not others or steps[1:] != [*rnns, *others, *denses] or steps[0].kind != "Embedding":
        raise unsupported(f"The layers run in the order {', '.join(s.kind for s in steps[:12])}")
    rows, width = structure.embedding.shapes[0]
    if [steps[0].config["input_dim"], steps[0].config["output_dim"]] != [rows, width]:
        raise misfit(structure.embedding)
    return steps[0], rnns, denses


def folded(step: Step) -> Any:
    """An activation layer, as the `activation` argument that does the same."""
    config = step.config
    slope = config.get("negative_slope", config.get("alpha"))
    shape = step.kind, slope and round(slope, 6), config.get("max_value"), config.get("threshold")
    same = {
        ("ReLU", 0, None, 0): "relu",
        ("LeakyReLU", 0.2, None, None): "leaky_relu",
        ("ELU", 1, None, None): "elu",
        ("Softmax", None, None, None): "softmax",
    }
    return config["activation"] if step.kind == "Activation" else same.get(shape, str(step))


def activation(step: Step | None, linear_is_final: bool) -> str | None:
    """Where no graph shows what follows a linear layer, its author's code may add anything."""
    if step is None:
        return None
    name = function_name(step.config["activation"])
    name = {"swish": "silu", "softmax_v2": "softmax"}.get(name, name)
    if name not in (*ACTIVATIONS, "softmax"):
        raise InputError(
            f"The activation of {step} is {name}, which can't be reproduced here. "
            f"These can: {', '.join(ACTIVATIONS)}, with Keras's default options."
        )
    return None if name == "linear" and not linear_is_final else name


def function_name(value: Any) -> str:
    return str(value["config"] if isinstance(value, dict) else value or "linear")[:60]


def formula(path: Sequence[Step], structure: Structure) -> str | None:
    """The name of somebody's own layer proves nothing about its code."""
    for step in path:
        if step.ours and step.kind in OUR_POOLINGS:
            return str(step.config.get("formula", OUR_POOLINGS[step.kind]))
    return structure.formulas[0] if len(structure.formulas) == 1 else None


def cell_activation(block: Block, step: Step | None) -> str | None:
    if block.cudnn or step is None:
        return "tanh" if block.cudnn else None
    return activation(replace(step, config={"activation": "tanh"} | cell_config(step)), True)


def cell_config(step: Step, direction: str = "layer") -> Json:
    """The options of an RNN's cell, wherever this version of Keras put them."""
    config = step.config.get(direction, {"config": step.config})["config"]
    return config["cell"]["config"] | config if isinstance(config.get("cell"), dict) else config


def checked_rnn(block: Block, step: Step | None) -> Block:
    config = cell_config(step) if step else None
    check_sizes(block, config, block.outputs // 2)
    if not step or not config:
        return block
    usual: Json = {"go_backwards": False, "return_sequences": True}
    usual |= {"stateful": False, "time_major": False, "merge_mode": "concat"}
    for option, value in usual.items():
        found = (step.config | config).get(option, value)
        if found != value:
            raise unsupported(f"The layer {step} has {option}={str(found)[:60]}, not {value}")
    if step.config.get("backward_layer"):
        backward = cell_config(step, "backward_layer")
        if any(backward.get(o) != config.get(o) for o in ("activation", "recurrent_activation")):
            raise unsupported(f"The two directions of {step} have different activations")
    if block.lacks and block.kind == "gru" and not config.get("reset_after"):
        return replace(block, kind="gru_reset_before", weights=block.weights[:3])
    return block


def check_sizes(block: Block, config: Json | None, units: int) -> None:
    if block.lacks and (config or {}).get("use_bias", True):
        raise InputError(
            f"The tensor {block.lacks} is missing. If that layer has use_bias=False, upload a "
            "whole functional or Sequential model, which records that; else save it again."
        )
    if config and (config["units"] != units or not (block.lacks or config.get("use_bias", True))):
        raise misfit(block.layer)


def gate(block: Block, step: Step | None, version: str) -> str | None:
    if block.cudnn or step is None:
        return "sigmoid" if block.cudnn else None
    name = function_name(cell_config(step).get("recurrent_activation", "sigmoid"))
    if name == "hard_sigmoid":  # the same name stands for two functions
        return {"2": "hard_sigmoid_keras2", "3": "hard_sigmoid_keras3"}.get(version[:1])
    if name not in ("sigmoid", "hard_sigmoid_keras2", "hard_sigmoid_keras3"):
        raise unsupported(f"The gates of {step} use {name}, not a sigmoid or a hard sigmoid")
    return name


def skipping(
    contents: Contents,
    path: Sequence[Step],
    embedding: Step | None,
    rnns: Sequence[tuple[Block, Step | None]],
) -> bool | None:
    if all(block.cudnn for block, _ in rnns):
        return False  # CuDNN layers take no mask
    if embedding is None or any(step.kind == "Masking" for step in path):
        return None
    given = [bool(step and ("mask" in step.arguments or step.inputs > 1)) for _, step in rnns]
    if not embedding.config.get("mask_zero"):
        return None if any(given) else False
    # Some versions of Keras 3 don't pass the mask from one RNN to the next.
    return True if all(given[1:]) or contents.keras_version.startswith("2") else None


def input_length(path: Sequence[Step], embedding: Step | None) -> int | None:
    if any(step.kind == "TextVectorization" for step in path):
        return None
    configs = [step.config for step in (*path[:1], embedding) if step]
    shapes = [c.get("batch_shape") or c.get("batch_input_shape") or [] for c in configs]
    lengths = [shape[1] for shape in shapes if len(shape) == 2]
    return next(filter(None, [*lengths, *(c.get("input_length") for c in configs)]), None)


def first_length(contents: Contents) -> int | None:
    """The length of the batch that a subclassed model was built on. Others may have followed."""
    config = contents.config or {}
    shape = (config.get("build_config") or {}).get("input_shape") or []
    return shape[1] if len(shape) == 2 and type(shape[1]) is int and shape[1] > 1 else None


def for_all(values: list[str | None]) -> str | list[str | None] | None:
    """One value for all layers, or one for each, or None if some layer's is unknown."""
    if not values or None in values:
        return None
    return values[0] if len(set(values)) == 1 else values


def unsupported(problem: str) -> InputError:
    return InputError(f"{problem}, so this model can't be opened. {SUPPORTED}")


def misfit(layer: Layer) -> InputError:
    return InputError(
        f"The model's config doesn't fit {layer}. Upload weights and a config that were saved "
        "together."
    )
