"""The graph that a model's files record, with each tensor in its place."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from viz_attn.errors import InputError
from viz_attn.files.contents import Contents, Json, Layer
from viz_attn.graph import Graph, Node, Ref, in_the_way, swapped
from viz_attn.keras_import.built_in import prepared
from viz_attn.keras_import.config import keras_version, leading_to, read_calls
from viz_attn.keras_import.matching import Place, custom_weights, owners

RESHAPES = re.compile(r"(.*\.)?(expand_?dims|squeeze|reshape|flatten|identity)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Wiring:
    graph: Graph
    parts: dict[Place, list[Layer]]  # each layer's tensors, as the file has them
    vectorizer: Node | None = None  # it comes before the graph


def read_wiring(contents: Contents) -> Wiring | None:
    """A subclassed model records none, and neither do weights alone."""
    calls, outputs = read_calls(contents.config)
    if not contents.config or not calls:
        return None
    numbers, nodes = zip(*leading_to(calls, outputs).items(), strict=True)
    parts = owners(contents.config, contents.layers)
    version = keras_version(contents.keras_version, contents.config)
    vectorizer = next((node for node in nodes if node.kind == "TextVectorization"), None)
    if vectorizer and vectorizer.origin == "custom":
        raise in_the_way(vectorizer, "has code of its own")
    first = nodes.index(vectorizer) if vectorizer else 0
    if before := [node for node in nodes[1:first] if not RESHAPES.fullmatch(node.kind)]:
        raise in_the_way(before[0], "works on the text before it is cut into tokens")
    kept, moved = [replace(nodes[0], config={})], dict.fromkeys(numbers[: first + 1], Ref(0))

    def renumbered(ref: Ref) -> Ref:
        return replace(moved[ref.node], output=moved[ref.node].output or ref.output)

    for i, node in zip(numbers[first + 1 :], nodes[first + 1 :], strict=True):
        args, kwargs = swapped((node.args, node.kwargs), Ref, renumbered)
        ready = completed(replace(node, args=args, kwargs=kwargs), parts[node.place], version[0])
        if ready.kind == "Identity" and ready.origin == "layer":
            moved[i] = ready.inputs[0]
        else:
            moved[i] = Ref(len(kept))
            kept.append(ready)
    length = vectorizer.config["output_sequence_length"] if vectorizer else input_length(nodes)
    if length is not None and type(length) is not int:
        raise InputError(f"maxlen must be a whole number, but the config has {length!r:.40}.")
    standalone = bool(re.fullmatch(r"2\.[0-3]\.\d+", contents.keras_version))
    return Wiring(Graph(kept, version, standalone, length), parts, vectorizer)


def completed(node: Node, parts: Sequence[Layer], major: int) -> Node:
    if node.origin == "layer" or (node.ours and node.kind == "BiRNN"):
        return prepared(node, parts, major)
    if node.origin == "operator" and not parts:  # else it is a layer with a sparse config
        return node
    # These three keys are ours to set.
    config = {k: v for k, v in node.config.items() if k not in ("names", "forms", "setting")}
    if node.kind == "Lambda":
        if config.get("mask"):
            raise in_the_way(node, "makes its mask with code of its own")
        config = {"names": names_in(node.config)}
    return replace(node, origin="custom", config=config, weights=custom_weights(parts))


def names_in(config: Json) -> list[str]:
    """The names in a Lambda's bytecode. They are found as bytes, and nothing is unmarshalled."""
    if "names" in config:  # all that we save of it
        return list(map(str, config["names"]))
    function = config.get("function")
    while isinstance(function, dict | list) and function:
        if isinstance(function, list):
            function = function[0]
        else:
            function = function.get("config", function.get("code", function.get("items")))
    if not isinstance(function, str) or function.isidentifier():
        return [function] if isinstance(function, str) else []
    code = base64.b64decode(function[:20_000].encode(errors="ignore") + b"==")
    marks = re.finditer(rb"[\xda\x5a](?=([\x01-\x28]))", code)  # a short name, and its length
    names = [code[mark.end() + 1 :][: mark[1][0]].decode("latin-1") for mark in marks]
    return list(filter(str.isidentifier, names))


def input_length(nodes: Sequence[Node]) -> int | None:
    lengths = []
    for node in nodes[:2]:
        shape = node.config.get("batch_shape") or node.config.get("batch_input_shape") or []
        if len(shape) > 2:
            raise in_the_way(node, "takes sentences or vectors, and not one row of ids")
        lengths += [*shape[1:], node.config.get("input_length")]
    return next(filter(None, lengths), None)


def embedding_rows(graph: Graph) -> int:
    """Of the smallest table that the ids are looked up in."""
    ids, rows = {0}, []
    for i, node in enumerate(graph.nodes):
        if any(ref.node in ids for ref in node.inputs):
            if node.weights and node.weights[0].array.ndim == 2:
                rows += [len(node.weights[0].array)] * (node.kind != "Dense" and node.kind != "RNN")
            elif not node.weights and not re.search("shape|range|equal|lambda", node.kind.lower()):
                ids.add(i)
    if not rows:
        raise in_the_way(graph.nodes[:2][-1], "comes first, and is no embedding of the text's ids")
    return min(rows)
