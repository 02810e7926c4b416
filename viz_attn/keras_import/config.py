"""A model's config, from Keras 2 or 3, read as JSON into one flat list of calls."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from viz_attn.errors import InputError
from viz_attn.files.contents import Json
from viz_attn.graph import Node, Ref, in_the_way, leaves, swapped
from viz_attn.keras_import.built_in import is_built_in

MOST_CALLS, MOST_NESTING = 1_000, 8
OPERATOR_LAYERS = ("TFOpLambda", "SlicingOpLambda", "TensorFlowOpLayer")  # of Keras 2


class Wire(tuple[str, int, int]):
    """A tensor as a config names it: a layer, which of its calls, and which output."""


def layers_in(model: Any) -> list[Json]:
    """A subclassed model lists none, and neither does a layer."""
    body = model.get("config") if isinstance(model, dict) else None
    layers = body.get("layers") if isinstance(body, dict) else body
    if not isinstance(layers, list):
        return []
    return layers if all(isinstance(each, dict) and "class_name" in each for each in layers) else []


def name_of(layer: Json) -> str:
    config = layer.get("config")
    own = config.get("name") if isinstance(config, dict) else None
    return str(layer.get("name") or own or kind_of(layer))


def kind_of(layer: Json) -> str:
    return str(layer["class_name"]).rpartition(">")[2]


def read_calls(model: Json | None) -> tuple[list[Node], list[Ref]]:
    """Every call, each after those that feed it, and the model's outputs."""
    reader = Reader()
    return reader.nodes, reader.model(model, None, ()) if model and layers_in(model) else []


class Reader:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.calls = 0

    def model(self, model: Json, given: list[Ref] | None, place: tuple[int, ...]) -> list[Ref]:
        """`given` are the tensors that a nested model is called with."""
        layers, body = layers_in(model), model["config"]
        if len(place) > MOST_NESTING or len(layers) > MOST_CALLS:
            raise too_large()
        if isinstance(body, dict) and "output_layers" in body:
            return self.functional(body, given, place)
        first = layers[0].get("config") or {}
        last = given or [self.add(Node("input", "InputLayer", "layer", first))]
        for i, layer in enumerate(layers):
            if kind_of(layer) != "InputLayer":
                made = self.call(layer, last[:1], {}, (*place, i))
                last = made if isinstance(made, list) else [made]
        return last

    def functional(self, body: Json, given: list[Ref] | None, place: tuple[int, ...]) -> list[Ref]:
        layers = body["layers"]
        named = {name_of(layer): layer for layer in layers}
        made: dict[tuple[str, int], Ref | list[Ref]] = {}
        for n, (name, *_) in enumerate(wires(body["input_layers"])):
            source = Node(name, "InputLayer", "layer", named[name]["config"])
            made[name, 0] = given[n] if given else self.add(source)

        def call_of(wire: Wire) -> tuple[str, int]:
            name, number, _ = wire
            if len(named[name].get("inbound_nodes") or []) < 2:
                return name, 0
            # Some versions count the making of a nested model as its first call.
            return name, number - bool(layers_in(named[name]) and name not in from_zero)

        def tensor(wire: Wire) -> Ref:
            found = made[call_of(wire)]
            return found[wire[2]] if isinstance(found, list) else replace(found, output=wire[2])

        waiting = {
            (i, number): arguments(node)
            for i, layer in enumerate(layers)
            for number, node in enumerate(layer.get("inbound_nodes") or [])
        }
        if len(waiting) > MOST_CALLS:
            raise too_large()
        needs = {call: list(leaves(read, Wire)) for call, read in waiting.items()}
        outputs = wires(body["output_layers"])
        from_zero = {name for name, number, _ in leaves([needs, outputs], Wire) if number == 0}
        while waiting:  # a shared layer is listed once, so some calls wait for later ones
            ready = (call for call in waiting if all(call_of(wire) in made for wire in needs[call]))
            if not (call := next(ready, None)):
                raise ValueError(f"{name_of(layers[min(waiting)[0]])} waits for its own result")
            (i, number), (args, kwargs) = call, swapped(waiting.pop(call), Wire, tensor)
            made[name_of(layers[i]), number] = self.call(layers[i], args, kwargs, (*place, i))
        return list(map(tensor, outputs))

    def call(self, layer: Json, args: Any, kwargs: Json, place: tuple[int, ...]) -> Ref | list[Ref]:
        self.calls += 1
        if self.calls > MOST_CALLS:
            raise too_large()
        if layers_in(layer):
            return self.model(layer, list(leaves(args, Ref)), place)
        kind, config = kind_of(layer), dict(layer.get("config") or {})
        ours = f"viz_attn>{kind}" in (layer["class_name"], layer.get("registered_name"))
        node = Node(name_of(layer), kind, "custom", config, args, kwargs, place, ours=ours)
        # An .h5 names no modules. There, only a layer has a dtype or says whether it trains.
        bare = "module" not in layer and node.inputs and not config.keys() & {"trainable", "dtype"}
        bare = bare and "args" in str(layer.get("inbound_nodes"))  # as Keras 3 writes a call
        if kind in OPERATOR_LAYERS:
            node = keras2_operator(node)
        elif bare or str(layer.get("module")).startswith("keras.src.ops"):
            options = {key: value for key, value in config.items() if key != "name"}
            node = replace(node, origin="operator", kwargs=swapped_values(options) | kwargs)
        elif is_built_in(layer):
            used = {k: v for k, v in config.items() if not k.endswith("initializer")}  # maybe huge
            node = replace(node, origin="layer", config=swapped_values(used))
        return self.add(node)

    def add(self, node: Node) -> Ref:
        self.nodes.append(node)
        return Ref(len(self.nodes) - 1)


def too_large() -> InputError:
    return InputError(
        f"The model's config has over {MOST_CALLS:,} layers, or models nested over {MOST_NESTING} "
        "deep, which is more than can be opened from a file."
    )


def keras2_operator(node: Node) -> Node:
    if node.kind != "TensorFlowOpLayer":
        return replace(node, kind=str(node.config["function"]), origin="operator")
    definition, args = node.config["node_def"], list(leaves(node.args, Ref))  # until 2.4
    for place, value in sorted(node.config["constants"].items()):
        args.insert(int(place), value)
    attributes = definition.get("attr", {})
    flags = {name: value["b"] for name, value in attributes.items() if value.get("b")}
    if axes := attributes.get("squeeze_dims", {}).get("list", {}).get("i"):
        flags["axis"] = list(map(int, axes))
    return replace(node, kind=str(definition["op"]), origin="operator", args=args, kwargs=flags)


def arguments(node: Any) -> tuple[Any, Json]:
    """Keras 2 lists only the first argument's tensors, and repeats the keywords after each."""
    if isinstance(node, dict):
        return swapped_values(node["args"]), swapped_values(node.get("kwargs", {}))
    entries = [node] if isinstance(node[0], str) else node
    first = [swapped_values(entry[:3]) for entry in entries]
    keywords = entries[0][3] if len(entries[0]) > 3 else {}
    return [first if len(first) > 1 else first[0]], swapped_values(keywords)


def swapped_values(value: Any) -> Any:
    """JSON, with its stand-ins for tensors, slices and tuples read."""
    match value:
        case ["_CONSTANT_VALUE", -1, constant]:
            return constant
        case [str(name), int(call), int(output)]:
            return Wire((name, call, output))
        case {"class_name": "__keras_tensor__", "config": {"keras_history": history}}:
            return swapped_values(history)
        case {"class_name": "__tensor__" | "__numpy__", "config": {"value": constant}}:
            return np.asarray(constant).tolist()
        case {"class_name": "__tuple__"}:
            return swapped_values(value["items"] if "items" in value else value["config"]["value"])
        case {"class_name": "__ellipsis__"}:
            return ...
        case {"class_name": "__slice__", "config": ends} | ({"start": _, "step": _} as ends):
            return slice(ends["start"], ends["stop"], ends["step"])
        case dict():
            return {key: swapped_values(item) for key, item in value.items()}
        case list():
            return [swapped_values(item) for item in value]
    return value


def wires(listed: Any) -> list[Wire]:
    return list(leaves(swapped_values(listed), Wire))


def leading_to(nodes: list[Node], outputs: list[Ref]) -> dict[int, Node]:
    """The calls that the answer needs, by number. Attention may be an output beside it."""
    from_ids: list[bool] = []  # it comes from the input by no layer with weights, as a mask does
    nodes = list(nodes)
    for i, node in enumerate(nodes):
        others = [ref for ref in node.inputs if not from_ids[ref.node]]
        plain = node.kind in ("InputLayer", "Lambda", "TextVectorization")
        from_ids.append((plain or node.origin == "operator") and not others)
        if node.origin == "custom" and node.kind != "Lambda" and others:
            # What it does with a mask is asked, wherever that comes from.
            kwargs = {k: v for k, v in node.kwargs.items() if not list(leaves(v, Ref))}
            given = [ref for ref in others if ref != node.kwargs.get("mask")]
            nodes[i] = replace(node, args=given, kwargs=kwargs)

    def needed(output: Ref) -> list[int]:
        found = {output.node}
        for i in range(output.node, -1, -1):
            found |= {ref.node for ref in nodes[i].inputs} if i in found else set()
        return sorted(found)

    ways = {output: needed(output) for output in outputs[:MOST_NESTING]}
    answer = max(ways, key=lambda output: len(ways[output]))
    for way in ways.values():
        if extra := [i for i in way if i not in ways[answer] and nodes[i].kind == "Dense"]:
            raise in_the_way(nodes[extra[-1]], "gives a second answer, beside the first")
    if answer.output:
        raise in_the_way(nodes[answer.node], "has several outputs, and the answer is not its first")
    if extra := [i for i in ways[answer][1:] if nodes[i].kind == "InputLayer"]:
        raise in_the_way(nodes[extra[0]], "is a second input, beside the text")
    return {i: nodes[i] for i in ways[answer]}


def keras_version(written: str, model: Json) -> tuple[int, ...]:
    """`to_json` of Keras 3 gives no version, but only Keras 3 says `batch_shape`."""
    if found := re.match(r"(\d{1,3})\.(\d{1,3})", written):
        return int(found[1]), int(found[2])
    return (3,) if "batch_shape" in str(model.get("config")) else (2, 15)
