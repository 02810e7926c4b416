"""What the files of a BiRNN record of its settings: in a graph, or layer by layer."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from viz_attn.architecture import ACTIVATIONS
from viz_attn.errors import InputError
from viz_attn.files.contents import Contents, Layer
from viz_attn.graph import Node, Ref, in_the_way
from viz_attn.keras_import.built_in import function, is_built_in, prepared
from viz_attn.keras_import.settings import SETTINGS, Settings
from viz_attn.keras_import.structure import Structure, recognise
from viz_attn.keras_import.template import Template
from viz_attn.keras_import.wired import OUR_POOLINGS
from viz_attn.keras_import.wiring import Wiring, input_length

ACTIVATION_LAYERS = ("Activation", "Softmax", "ReLU", "LeakyReLU", "ELU")
ENDINGS = {"softmax": "softmax", "sigmoid": "sigmoid", "linear": None}  # as output_activation


def as_birnn(wiring: Wiring) -> Template | None:
    """If the graph is an embedding, bidirectional RNNs, a pooling and dense layers, and no more."""
    graph, line = wiring.graph, straight_line(wiring.graph.nodes)
    kinds = " ".join(node.kind if node.origin == "layer" else node.origin for node in line)
    if not re.fullmatch("Embedding( RNN)+ custom( Dense)+", kinds):
        return None
    at = kinds.count("RNN") + 1
    embedding, rnns, pooling, denses = line[0], line[1:at], line[at], line[at + 1 :]
    hidden = [node.config.get("activation", "linear") for node in denses]
    masked, last = bool(embedding.config.get("mask_zero")), hidden.pop()
    usual = all(name in ACTIVATIONS for name in hidden) and str(last) in ENDINGS
    if not usual or any(map(oddity, rnns)) or (masked and graph.standalone):
        return None
    if not (structure := structure_along(line, wiring)):
        return None
    skips: Any = masked and not all(block.cudnn for block in structure.rnns)
    if skips and not all(node.kwargs.get("mask") for node in rnns[1:]):
        skips = None if len(graph.version) == 1 else graph.version < (3, 16) or "first"
    said = {"maxlen": graph.length, "rnn_skips_padding": skips, "dense_activation": for_all(hidden)}
    if pooling.ours:
        said["pooling"] = pooling.config.get("formula", OUR_POOLINGS.get(pooling.kind))
    structure, recorded = with_records(structure, rnns, last, said)
    return Template({"": structure}, recorded)


def structure_along(line: Sequence[Node], wiring: Wiring) -> Structure | None:
    """If the tensors of these nodes make one, in this order and for the graph's length."""
    layers = [
        replace(part, sequence="", config={"class_name": node.kind})
        for node in line
        for part in wiring.parts[node.place]
    ]
    with suppress(InputError):
        for structure in recognise(Contents("", "", layers)):
            places = [layers.index(block.layer) for block in (structure.pooling, *structure.denses)]
            fits = wiring.graph.length is None or structure.positions in (None, wiring.graph.length)
            if fits and places == sorted(places) and len(structure.blocks) == len(line) - 1:
                return structure
    return None


def straight_line(nodes: Sequence[Node]) -> list[Node]:
    """The nodes, if each takes only the one before. An activation joins its dense layer."""
    line: list[Node] = []
    last, masks = Ref(0), []
    for i, node in enumerate(nodes[1:], 1):
        if node.kind == "NotEqual" and list(node.args) == [Ref(0), 0]:  # mask_zero, spelled out
            masks.append(Ref(i))
            continue
        padded = line and line[0].config.get("mask_zero")
        if [ref for ref in node.inputs if not (padded and ref in masks)] != [last]:
            return []
        last = Ref(i)
        linear = line and line[-1].kind == "Dense" and line[-1].config.get("activation") == "linear"
        flat = line and line[-1].origin == "custom" and node.kind == "Flatten"
        if node.origin == "layer" and node.kind in ACTIVATION_LAYERS and linear:
            line[-1] = replace(line[-1], config=line[-1].config | {"activation": folded(node)})
        elif not (node.origin == "layer" and flat):
            line.append(node)
    return line


def folded(node: Node) -> Any:
    """An activation layer, as the `activation` argument that does the same."""
    config = node.config
    slope = config.get("negative_slope", config.get("alpha"))
    shape = node.kind, slope and round(slope, 6), config.get("max_value"), config.get("threshold")
    same = {
        ("ReLU", 0, None, 0): "relu",
        ("LeakyReLU", 0.2, None, None): "leaky_relu",
        ("ELU", 1, None, None): "elu",
        ("Softmax", None, None, None): "softmax",
    }
    return config["activation"] if node.kind == "Activation" else same.get(shape, str(node))


def oddity(rnn: Node) -> str:
    """What our BiRNN can't do of this one."""
    cells = rnn.config["cells"]
    if len(cells) != 2 or rnn.config["merge_mode"] != "concat" or cells[0]["kind"] == "SimpleRNN":
        return "doesn't join two directions of a GRU or an LSTM side by side"
    forward, backward = ({k: v for k, v in cell.items() if v} for cell in cells)
    if forward | {"go_backwards": True} != backward or "go_backwards" in forward:
        return "has directions that differ"
    if not forward.get("return_sequences"):
        return "gives only its last state"
    gates = forward.get("recurrent_activation", "sigmoid")
    if not SETTINGS["recurrent_activation"].allows(gates):
        return f"has gates of {gates!s:.60}"
    squash = forward.get("activation", "tanh")
    return "" if squash in ACTIVATIONS else f"has the activation {squash!s:.60}"


def with_records(
    structure: Structure, rnns: Sequence[Node | None], last: str, others: Settings
) -> tuple[Structure, Settings]:
    """What the tensors, the RNNs' configs and the `last` activation settle. None is not known."""
    stack = list(structure.rnns)
    cells: list[Settings] = [rnn.config["cells"][0] if rnn else {} for rnn in rnns]
    for i, cell in enumerate(cells):  # with no bias, only this tells the two kinds of GRU apart
        if stack[i].kind == "gru" and cell and not cell["reset_after"]:
            stack[i] = replace(stack[i], kind="gru_reset_before", weights=stack[i].weights[:3])
    found: Settings = {"output_activation": ENDINGS[last]}
    if all(cells) or all(block.cudnn for block in stack):  # whose functions are these defaults
        gates = [cell.get("recurrent_activation", "sigmoid") for cell in cells]
        found["recurrent_activation"] = for_all(gates)
        found["cell_activation"] = for_all([cell.get("activation", "tanh") for cell in cells])
    found |= others | {"maxlen": structure.positions or others.get("maxlen")}
    if len(structure.formulas) == 1:
        found["pooling"] = found.get("pooling") or structure.formulas[0]
    known = {key: value for key, value in found.items() if value is not None}
    return replace(structure, rnns=tuple(stack)), known


def read_records(contents: Contents, structure: Structure) -> tuple[Structure, Settings]:
    """A subclassed model has no graph, though a SavedModel keeps each layer's config."""
    major = 3 if contents.keras_version.startswith("3") else 2

    def node(layer: Layer, kind: str, lacks: str = "") -> Node | None:
        if (saved := layer.config or {}).get("class_name") == kind:
            parts = [part for part in contents.layers if part.config == saved]
            name = str(saved["config"].get("name"))
            if not is_built_in(saved):
                raise in_the_way(f"{layer.path} ({kind})", "has code of its own")
            return prepared(Node(name, kind, "layer", saved["config"]), parts, major)
        if lacks:
            raise InputError(
                f"The tensor {lacks} is missing. If that layer has use_bias=False, upload a "
                "whole functional or Sequential model, which records that; else save it again."
            )
        return None

    embedding = node(structure.embedding, "Embedding")
    rnns = [node(block.layer, "Bidirectional", block.lacks) for block in structure.rnns]
    denses = [node(block.layer, "Dense", block.lacks) for block in structure.denses]
    if odd := next(filter(oddity, filter(None, rnns)), None):
        raise in_the_way(odd, oddity(odd))
    found: Settings = {}
    if embedding:
        saved = (structure.embedding.config or {})["config"]
        found["maxlen"] = input_length([replace(embedding, config=saved)])
        found["rnn_skips_padding"] = bool(saved.get("mask_zero"))
    if all(block.cudnn for block in structure.rnns):  # it takes no mask
        found["rnn_skips_padding"] = False
    # What follows a linear layer lies in its author's code.
    *hidden, last = (activation(dense) if dense else "linear" for dense in denses)
    found["dense_activation"] = None if "linear" in hidden else for_all(hidden)
    if last not in ENDINGS:
        raise in_the_way(denses[-1], f"comes last, and ends in {last}")
    return with_records(structure, rnns, last, found)


def activation(node: Node) -> str:
    name = function(node.config.get("activation"), 3)
    if name not in (*ACTIVATIONS, "softmax"):
        raise InputError(
            f"The activation of {node} is {name!s:.60}, which can't be reproduced here. "
            f"These can: {', '.join(ACTIVATIONS)}, with Keras's default options."
        )
    return str(name)


def first_length(contents: Contents) -> int | None:
    """The length of the batch that a subclassed model was built on. Others may have followed."""
    config = contents.config or {}
    shape = (config.get("build_config") or {}).get("input_shape") or []
    return shape[1] if len(shape) == 2 and type(shape[1]) is int and shape[1] > 1 else None


def for_all(values: list[str]) -> str | list[str] | None:
    """One value for all layers, or one for each."""
    return None if not values else values[0] if len(set(values)) == 1 else values
