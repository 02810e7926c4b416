"""A TensorFlow checkpoint, alone or as the variables of a SavedModel."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from viz_attn.errors import InputError
from viz_attn.files.bundle import INTEGERS, Bundle, short
from viz_attn.files.contents import Contents, Json, Layer, Vocabulary, blame, turned
from viz_attn.files.gather import File
from viz_attn.files.protobuf import Message

GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"
LISTS = re.compile(r"(trainable_|non_trainable_|_all_)?variables|keras_api|signatures")
TRAINING_STATE = re.compile(r"\.OPTIMIZER_SLOT|(^|/)(metrics/|seed_generator_state$|total$|count$)")
STRING, INT64 = 7, 9  # TensorFlow's DataType


def read_checkpoint(index: File, files: Sequence[File]) -> Contents:
    bundle = Bundle(index, files)
    if GRAPH not in bundle.entries:
        raise InputError(
            f"{index.name} is a TensorFlow 1 checkpoint, which doesn't say what layer a tensor "
            'belongs to. Restore it in Keras, and upload what model.save("model.h5") writes.'
        )
    beside = {file.kind: file for file in files if file.kind in ("graph", "metadata")}
    if not re.search(r"(^|/)variables\.index$", index.name):
        beside = {}
    configs = saved_configs(beside)
    layers = list(find_layers(bundle, configs))
    root = configs.get(0, {})
    config = root.get("model_config", root) or None
    form = "SavedModel" if beside else "TensorFlow checkpoint"
    contents = Contents(index.name, form, layers, config, root.get("keras_version", ""))
    contents.vocabulary = table_words(bundle)
    if not contents.vocabulary and "graph" in beside:
        contents.vocabulary = constant_words(beside["graph"])
    return contents


def find_layers(bundle: Bundle, configs: dict[int, Json]) -> Iterator[Layer]:
    """Walk the saved objects in order of creation. A layer is one that has variables."""
    nodes = Message(bundle.strings(GRAPH)[0]).each(1)
    variables = {  # node → its key and its name
        number: (attribute.text(3), attribute.text(2))
        for number, node in enumerate(nodes)
        for attribute in node.each(2)
        if attribute.text(1) == "VARIABLE_VALUE"
    }
    seen, state = {0}, set()

    def set_aside(number: int) -> None:
        """An optimizer's variables have the shapes of real weights."""
        state.add(number)
        for child in nodes[number].each(1):
            if child.number(1) not in state:
                set_aside(child.number(1))

    def is_weight(key: str, name: str) -> bool:
        training = TRAINING_STATE.search(short(key)) or TRAINING_STATE.search(name)
        return not (training or (key in bundle.entries and bundle.is_counter(key)))

    def walk(number: int, path: str, config: Json | None, scope: str) -> Iterator[Layer]:
        children = [(child.text(2), child.number(1)) for child in nodes[number].each(1)]
        if path.endswith("optimizer") or {"iter", "_iterations"} & dict(children).keys():
            set_aside(number)
            return
        tensors, owner = {}, ""
        for name, child in children:
            if child in seen or LISTS.fullmatch(name):
                continue
            seen.add(child)
            if child not in variables:
                # A cell is best described by the layer that gives it its direction.
                wrapped = config and (config.get("class_name") == "Bidirectional" or turned(config))
                own = config if wrapped else configs.get(child)
                called = str(configs.get(child, {}).get("name", ""))
                yield from walk(child, posixpath.join(path, name), own, f"{scope}/{called}")
            elif is_weight(*variables[child]):
                key, full_name = variables[child]
                tensors[name] = bundle.numbers(key)
                owner = posixpath.dirname(full_name)
        if tensors:
            label = posixpath.basename(owner)
            yield Layer(path, tensors, label=label, config=config, scope=scope.strip("/") or owner)

    yield from walk(0, "", None, "")
    # Keras 3's export has no objects for layers, only a list of variables with their names.
    loose = dict(variables[number] for number in sorted(variables.keys() - seen - state))
    unknown = sorted(bundle.entries.keys() - {GRAPH, *(key for key, _ in variables.values())})
    loose |= {key: "" for key in unknown if "/.ATTRIBUTES/" not in short(key)}
    owners: dict[str, dict[str, Any]] = {}
    for key, name in loose.items():
        if is_weight(key, name):
            owner, tensor = posixpath.split(name or short(key))
            tensors, values = owners.setdefault(owner, {}), bundle.numbers(key)
            if not np.array_equal(tensors.setdefault(tensor, values), values, equal_nan=True):
                tensors[short(key)] = values  # the same name twice, and not a mere copy
    yield from (Layer(owner, tensors) for owner, tensors in owners.items())


def saved_configs(beside: dict[str, File]) -> dict[int, Json]:
    """Each layer's config, by node. Until TensorFlow 2.5 they lay in the graph itself."""
    if not beside:
        return {}
    file = beside.get("metadata") or beside["graph"]
    with blame(file.name):
        message = Message(file.path.read_bytes())
        if file.kind == "metadata":
            found = {node.number(2): node.text(5) for node in message.each(1)}
        else:
            nodes = message.each(2)[0].one(7).each(1)  # meta_graphs[0].object_graph_def.nodes
            found = {number: node.one(4).text(3) for number, node in enumerate(nodes)}
        return {n: json.loads(text, object_hook=untuple) for n, text in found.items() if text}


def untuple(value: Json) -> Any:
    return value["items"] if value.get("class_name") in ("__tuple__", "TensorShape") else value


def table_words(bundle: Bundle) -> Vocabulary | None:
    """Early versions of TextVectorization saved their lookup table with the weights."""
    for key in bundle.entries:
        if key.endswith("/_table/.ATTRIBUTES/table-keys"):
            words = [word.decode(errors="replace") for word in bundle.strings(key)]
            numbers = bundle.numbers(key.removesuffix("keys") + "values", INTEGERS).tolist()
            return Vocabulary(bundle.name, dict(zip(words, numbers, strict=True)))
    return None


def constant_words(graph: File) -> Vocabulary | None:
    """Later versions fill it from two constants of one length: the words, and their numbers."""
    with blame(graph.name):
        nodes = Message(graph.path.read_bytes()).each(2)[0].one(2).each(1)  # ...graph_def.node
        attributes = [pair for node in nodes if node.text(2) == "Const" for pair in node.each(5)]
        tensors = [pair.one(2).one(8) for pair in attributes if pair.text(1) == "value"]
        lists = [t.fields[8] for t in tensors if t.number(1) == STRING and len(t.fields[8]) > 1]
        numbers = [np.frombuffer(t.raw(4), "<i8") for t in tensors if t.number(1) == INT64]
        pairs = [(words, ids) for words in lists for ids in numbers if len(words) == len(ids)]
        if len(pairs) != 1:
            return None
        words = [word.decode(errors="replace") for word in pairs[0][0]]
        return Vocabulary(graph.name, dict(zip(words, pairs[0][1].tolist(), strict=True)))
