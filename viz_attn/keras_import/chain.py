"""Weights with no config, read as a chain: by their shapes, their names and their order."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

from viz_attn.errors import InputError
from viz_attn.files.contents import Contents, Json, Layer, turned
from viz_attn.graph import Asked, Graph, Node, Ref, Weight
from viz_attn.keras_import import blocks
from viz_attn.keras_import.blocks import Block
from viz_attn.keras_import.config import keras_version
from viz_attn.keras_import.matching import custom_weights, is_norm
from viz_attn.keras_import.structure import MIXES, in_order, order_names, unsupported

CONTAINERS = re.compile(r"layers|(sequential|functional|model)(_\d+)?")
POOLS = ["mean", "max", "sum", "last", "first"]
POSITIONS = ["same", "plus_alternating", "plus_alternating_scaled", "plus_sines_first"]
POSITIONS += ["plus_sines_first_scaled", "plus_cosines_first"]
MOST_TENSORS = 20  # of one custom layer; more are a list of them


def chains(contents: Contents) -> Iterator[dict[str, Graph]]:
    """Each order of layers: first as they are, then with a pool over the tokens after attention."""
    refuse = partial(unsupported, contents)
    rnns, rest = blocks.recurrent(contents.layers)
    one_way = [part for part in rest if is_cell(part)]
    if any(turned(part.config) for part in one_way):
        raise refuse("an RNN reads backwards, and no file says what is done with its states")
    rnns += map(blocks.cell, one_way)
    denses, custom = [], []
    for name, parts in units([part for part in rest if part not in one_way], 1):
        found = [block for block in map(blocks.dense, parts) if block]
        own = any(is_own(name, part) for part in parts)
        if len(found) == len(parts) and not own:
            denses += found
        elif len(parts) == 1 and not own and (is_norm(parts[0]) or parts[0].shapes[0][2:]):
            raise refuse(f"nothing says where the layer {name:.60} stands")
        else:
            custom.append((name, parts))
    tables = [unit for unit in custom if all(len(p.shapes) == 1 for p in unit[1])]
    tables = [unit for unit in tables if re.search("emb", f"{unit[0]} {unit[1][0].label}".lower())]
    if not tables or len(custom) < 2 or not denses:
        raise refuse("the embedding, the attention or the dense layer after it is missing")
    tables.sort(key=lambda unit: -max(part.shapes[0][0] for part in unit[1]))
    if lacking := [block.lacks for block in [*rnns, *denses] if block.lacks]:
        raise InputError(f"The tensor {lacking[0]} is missing. Save the model again.")
    mixing = list(filter(MIXES.fullmatch, contents.weightless))
    if mixing[1:] or not all(name.startswith("global") for name in mixing):
        raise refuse(f"the layer {mixing[-1]} has no tensors, but changes the result")

    table = tables[0][1][0].arrays[0]
    first = [custom_node(*unit) for unit in tables]
    if len(tables[0][1]) == 1:
        sizes = dict(zip(("input_dim", "output_dim"), table.shape, strict=True))
        first[0] = Node(tables[0][0], "Embedding", "layer", sizes, weights=[Weight(table)])
    if not rnns and sum(len(parts) for _, parts in tables) == 1:  # sines leave no tensor behind
        first.append(Node("positions", "Lambda", "custom", {"forms": POSITIONS}))
    attention = [custom_node(*unit) for unit in custom if unit not in tables]
    stacks = in_order(table.shape[1], rnns, contents)
    heads = [h for w in {b.inputs for b in denses} for h in in_order(w, denses, contents)]
    # The answer is narrower than what leads to it, which rules out a circle begun elsewhere.
    heads = [head for head in heads if head[-1].outputs == min(h[-1].outputs for h in heads)]
    if not (stacks and heads):
        raise refuse("the widths of the layers don't lead from one to the next")
    orders = list(product(stacks, heads))
    names = order_names([stack + head for stack, head in orders])
    version = keras_version(contents.keras_version, {})
    pool = Node("pool", "Lambda", "custom", {"forms": POOLS})
    for middle in [[*attention, pool]] if mixing else [attention, [*attention, pool]]:
        lines = ([*first, *recurrent(stack), *middle, *dense(head)] for stack, head in orders)
        yield {name: linked(line, version) for name, line in zip(names, lines, strict=True)}


def units(parts: Sequence[Layer], depth: int) -> Iterator[tuple[str, list[Layer]]]:
    """The tensors of each outermost layer."""
    groups = defaultdict(list)
    for part in parts:
        steps = [step for step in part.path.split("/") if not CONTAINERS.fullmatch(step)]
        groups["/".join(steps[:depth])].append(part)
    for name, group in groups.items():
        if sum(len(part.tensors) for part in group) > MOST_TENSORS and depth < 4:
            yield from units(group, depth + 1)
        else:
            yield name, group


def is_cell(part: Layer) -> bool:
    named = "recurrent_kernel" in part.tensors or part.path.endswith("/cell")
    return named and len(part.shapes) > 1


def is_own(name: str, part: Layer) -> bool:
    """A custom layer may have the very shapes of a dense one."""
    keras_names = part.tensors.keys() <= {"kernel", "bias", "gamma", "beta", "vars/0", "vars/1"}
    by_class = re.search(r"(^|/)layers/(?!dense|conv|\w*normalization)[^/]*$", part.path)
    by_name = re.search("att|pool", f"{name} {part.label}".lower())
    return bool(not keras_names or by_class or by_name)


def custom_node(name: str, parts: list[Layer]) -> Node:
    label = parts[0].label if len(parts) == 1 and "with_weights" in name else name
    kind = re.sub(r"[_/]\d+$", "", label).rpartition("/")[2]
    return Node(label, kind, "custom", weights=custom_weights(parts))


def recurrent(stack: Sequence[Block]) -> Iterator[Node]:
    for i, block in enumerate(stack):
        both = block.weights[0].ndim == 3
        cell: Json = {"kind": "LSTM" if block.kind == "lstm" else "GRU", "return_sequences": True}
        cell |= {"units": block.outputs // (1 + both)}
        cell |= {} if block.kind == "lstm" else {"reset_after": block.kind == "gru"}
        if block.cudnn:
            cell |= {"cudnn": True}
        else:
            cell |= {"activation": Asked("cell_activation", i, len(stack))}
            cell |= {"recurrent_activation": Asked("recurrent_activation", i, len(stack))}
        sides = [[w[side] for w in block.weights] for side in (0, 1)] if both else [block.weights]
        weights = [
            Weight(array, owner=str(side))
            for side, arrays in enumerate(sides)
            for array in blocks.in_keras_layout(arrays)
        ]
        cells = [cell, cell | {"go_backwards": True}] if both else [cell]
        config: Json = {"cells": cells, "merge_mode": "concat"}
        config |= {} if block.cudnn else {"skips": Asked("rnn_skips_padding", i, len(stack))}
        yield Node(block.name, "RNN", "layer", config, weights=weights)


def dense(head: Sequence[Block]) -> Iterator[Node]:
    for i, block in enumerate(head):
        activation = "linear" if block is head[-1] else Asked("dense_activation", i, len(head) - 1)
        config = {"units": block.outputs, "activation": activation}
        yield Node(block.name, "Dense", "layer", config, weights=list(map(Weight, block.weights)))


def linked(nodes: Sequence[Node], version: tuple[int, ...]) -> Graph:
    chained = [replace(node, args=[Ref(i)]) for i, node in enumerate(nodes)]
    return Graph([Node("input", "InputLayer", "layer"), *chained], version)
