"""What the files of a BiRNN record of its settings: in a graph, or layer by layer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from viz_attn.architecture import ACTIVATIONS
from viz_attn.errors import InputError
from viz_attn.files.contents import Contents, Layer
from viz_attn.graph import Node, Ref, in_the_way
from viz_attn.keras_import import blocks
from viz_attn.keras_import.blocks import Block
from viz_attn.keras_import.built_in import is_built_in, prepared
from viz_attn.keras_import.settings import SETTINGS, Settings
from viz_attn.keras_import.structure import Structure
from viz_attn.keras_import.wired import OUR_POOLINGS
from viz_attn.keras_import.wiring import Wiring, input_length

ACTIVATION_LAYERS = ("Activation", "Softmax", "ReLU", "LeakyReLU", "ELU")


def as_birnn(wiring: Wiring) -> tuple[Structure, Settings] | None:
    """If the graph is an embedding, bidirectional RNNs, a pooling and dense layers, and no more."""
    graph, parts = wiring.graph, wiring.parts
    line = straight_line(graph.nodes)
    rnns = [node for node in line if node.kind == "RNN" and node.origin == "layer"]
    if not rnns or line[1 : len(rnns) + 1] != rnns or len(line) < len(rnns) + 3:
        return None
    embedding, pooling, *denses = line[0], *line[len(rnns) + 1 :]
    kinds = [(node.kind, node.origin) for node in (embedding, *denses)]
    if kinds != [("Embedding", "layer"), *[("Dense", "layer")] * len(denses)]:
        return None
    if pooling.origin != "custom" or len(parts[pooling.place]) != 1 or any(map(oddity, rnns)):
        return None
    cells = [blocks.recurrent(parts[node.place])[0] for node in rnns]
    if not all(cells):
        return None
    stack = [laid_out(found[0], node) for found, node in zip(cells, rnns, strict=True)]
    head = [block for node in denses if (block := blocks.dense(with_kernel(parts[node.place][0])))]
    described = replace(parts[pooling.place][0], config={"class_name": pooling.kind})
    poolings = blocks.poolings(described, stack[-1].outputs)
    poolings = [block for block in poolings if head and block.outputs == head[0].inputs]
    masked = bool(embedding.config.get("mask_zero"))
    if not poolings or len(head) < len(denses) or (masked and graph.standalone):
        return None
    formulas = tuple(block.kind for block in poolings)
    structure = Structure(
        parts[embedding.place][0], tuple(stack), poolings[0], tuple(head), formulas
    )
    widths = [embedding.config["output_dim"], *(block.outputs for block in structure.blocks)]
    hidden = [node.config.get("activation", "linear") for node in denses[:-1]]
    last = denses[-1].config.get("activation", "linear")
    if (
        [block.inputs for block in structure.blocks] != widths[:-1]
        or not all(name in ACTIVATIONS for name in hidden)
        or last not in ("linear", "softmax", "sigmoid")
        or (graph.length and structure.positions not in (None, graph.length))
    ):
        return None
    skips: Any = masked and not all(block.cudnn for block in stack)
    if skips and len(rnns) > 1 and not all(node.kwargs.get("mask") for node in rnns[1:]):
        skips = None if len(graph.version) == 1 else graph.version < (3, 16) or "first"
    formula = (
        pooling.config.get("formula", OUR_POOLINGS.get(pooling.kind)) if pooling.ours else None
    )
    found = cell_records(rnns) | {
        "maxlen": structure.positions or graph.length,
        "rnn_skips_padding": skips,
        "pooling": formula or lone(formulas),
        "dense_activation": for_all(hidden),
        "output_activation": None if last == "linear" else last,
    }
    return structure, {key: value for key, value in found.items() if value is not None}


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
        if node.kind in ACTIVATION_LAYERS and node.origin == "layer" and linear:
            line[-1] = replace(line[-1], config=line[-1].config | {"activation": folded(node)})
        elif node.origin != "layer" or not (
            node.kind == "Flatten" and line and line[-1].origin == "custom"
        ):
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


def with_kernel(part: Layer) -> Layer:
    return replace(part, label="dense")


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
    function = forward.get("activation", "tanh")
    return "" if function in ACTIVATIONS else f"has the activation {function!s:.60}"


def laid_out(block: Block, rnn: Node) -> Block:
    """With no bias, only the config tells the two kinds of GRU apart."""
    if block.kind == "gru" and not rnn.config["cells"][0]["reset_after"]:
        return replace(block, kind="gru_reset_before", weights=block.weights[:3])
    return block


def cell_records(rnns: Sequence[Node]) -> Settings:
    cells = [rnn.config["cells"][0] for rnn in rnns]
    return {
        "recurrent_activation": for_all([c.get("recurrent_activation", "sigmoid") for c in cells]),
        "cell_activation": for_all([cell.get("activation", "tanh") for cell in cells]),
    }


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
    found: Settings = {"maxlen": structure.positions, "pooling": lone(structure.formulas)}
    if known := [rnn for rnn in rnns if rnn]:
        if odd := next(filter(oddity, known), None):
            raise in_the_way(odd, oddity(odd))
        pairs = zip(structure.rnns, rnns, strict=True)
        structure = replace(structure, rnns=tuple(laid_out(b, n) if n else b for b, n in pairs))
        found |= cell_records(known) if len(known) == len(rnns) else {}
    if all(block.cudnn for block in structure.rnns):  # its functions are fixed, and it has no mask
        found |= {"recurrent_activation": "sigmoid", "cell_activation": "tanh"}
        found["rnn_skips_padding"] = False
    elif embedding:
        found["rnn_skips_padding"] = bool(embedding.config.get("mask_zero"))
    if embedding and not structure.positions:
        saved = (structure.embedding.config or {})["config"]
        found["maxlen"] = input_length([replace(embedding, config=saved)])
    # What follows a linear layer lies in its author's code.
    *hidden, last = (activation(dense) if dense else "linear" for dense in denses)
    found["dense_activation"] = None if "linear" in hidden else for_all(hidden)
    if last not in ("linear", "softmax", "sigmoid"):
        raise in_the_way(denses[-1], f"comes last, and ends in {last}")
    found["output_activation"] = None if last == "linear" else last
    return structure, {key: value for key, value in found.items() if value is not None}


def activation(node: Node) -> str:
    name = node.config.get("activation", "linear")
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


def lone(formulas: Sequence[str]) -> str | None:
    return formulas[0] if len(formulas) == 1 else None


def for_all(values: list[str]) -> str | list[str] | None:
    """One value for all layers, or one for each."""
    return None if not values else values[0] if len(set(values)) == 1 else values
