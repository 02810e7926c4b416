"""A graph of plain data, run: by Keras's layers, and by the catalogue where the code was custom."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from viz_attn.errors import InputError
from viz_attn.graph import Graph, Node, Ref, in_the_way, leaves, swapped
from viz_attn.nn.built_in import BuiltIn, Context, Value, each_of
from viz_attn.nn.catalogue import CATALOGUE, SMALL
from viz_attn.nn.forms import Call, arranged, slots
from viz_attn.nn.forward import traced
from viz_attn.nn.operators import operator
from viz_attn.nn.traced import TRACING

Settings = Mapping[str, Any]
Outputs = list[Value]
MOST_NUMBERS = 5e8  # that one text takes on its way through the model
MOST_READINGS = 2_000  # combinations of forms
TEXTS = 3  # in a sketch
READS_MASK = re.compile("RNN|.*Attention|GlobalAveragePooling1D|Multiply|M..imum|Softmax")


@dataclass
class Reading:
    """One form for each custom layer, under which all shapes fit."""

    forms: dict[str, str] = field(default_factory=dict)  # by setting
    asks: set[str] = field(default_factory=set)  # the other settings that it depends on
    shapes: list[tuple[int, ...]] = field(default_factory=list)  # of each node's result, for a text
    numbers: int = 0


def offered(node: Node) -> list[str]:
    """Its possible forms, the likeliest first. A Lambda names the functions that it uses."""
    if "forms" in node.config:
        return list(node.config["forms"])
    if node.kind == "Lambda":
        names = node.config["names"]
        used = [n for n, form in SMALL.items() if any(re.fullmatch(form.uses, w) for w in names)]
        whole = [name for name, form in CATALOGUE.items() if not form.tensors and name not in SMALL]
        attends = "softmax" in names and any(re.search("matmul|dot|sum", name) for name in names)
        return whole * attends + (used or list(SMALL))
    called = re.sub(r"[\W_]", "", node.kind).lower()
    return sorted(CATALOGUE, key=lambda n: not re.search(CATALOGUE[n].called or "^$", called))


class GraphNetwork:
    """Whatever a setting decides is looked up on each run, so one network serves them all."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.nodes = graph, graph.nodes
        self.layers = {i: BuiltIn(n) for i, n in enumerate(self.nodes) if n.origin == "layer"}
        self.tensors: dict[tuple[int, int, tuple[int, ...]], Tensor] = {}
        self.filled: dict[Any, dict[str, Tensor]] = {}  # the tensors under the names of a form
        self.used = [set[int]() for _ in self.nodes]  # which outputs of each
        for node in self.nodes:
            for ref in node.inputs:
                self.used[ref.node].add(ref.output)
        custom = [node for node in self.nodes if node.origin == "custom" and node.kind != "Lambda"]
        self.classes = list(dict.fromkeys(node.kind for node in custom))
        readers = [READS_MASK.fullmatch(n.kind) or n in custom for n in self.nodes]
        self.last_reader = max((i for i, reads in enumerate(readers) if reads), default=0)

    def bound(self, settings: Settings) -> Callable[[Tensor], Tensor]:
        def network(ids: Tensor) -> Tensor:
            values = [[Value(ids)]]
            for i in range(1, len(self.nodes)):
                values.append(self.step(i, values, settings.__getitem__))
            return values[-1][0].tensor

        return network

    def step(self, i: int, values: Any, ask: Callable[[str], Any], sketch: bool = False) -> Outputs:
        """The outputs of one node, given those of the nodes before it."""
        node, graph = self.nodes[i], self.graph

        def version() -> tuple[int, ...]:
            known = len(graph.version) > 1
            return graph.version if known else tuple(map(int, ask("keras_version").split(".")))

        context = Context(values[0][0].tensor, ask, version, graph.standalone, sketch)
        args, kwargs = swapped((node.args, node.kwargs), Ref, lambda r: values[r.node][r.output])
        if node.origin == "layer":
            return self.layers[i](context, *args, **kwargs)
        if node.origin == "custom":
            return self.custom(i, context, list(dict.fromkeys(leaves([args, kwargs], Value))))
        if not (function := operator(node.kind)):
            raise in_the_way(node, "is not among the functions that are known here")
        args, kwargs = swapped((args, kwargs), Value, lambda value: value.tensor)
        return [Value(function(*args, **kwargs))]

    def custom(self, i: int, context: Context, given: Outputs) -> Outputs:
        node = self.nodes[i]
        form = CATALOGUE[context.ask(node.setting)]
        if not (inputs := arranged(form, given)):
            raise ValueError("it takes other inputs")
        shapes = [value.tensor.shape for value in inputs]
        sizes = {"T": shapes[0][1], "d": shapes[0][-1]} if form.takes[0] == "h" else {}
        sizes |= {"q": shapes[1][-1]} if form.takes == "h query" else {}
        if (key := (i, form.tensors, *sizes.values())) not in self.filled:
            if (filled := slots(form, node.weights, sizes)) is None:
                raise ValueError("it has other tensors")
            self.filled[key] = {name: self.tensor(i, *slot) for name, slot in filled.items()}
        weights = self.filled[key]
        result, *attention = each_of(form.compute(Call(node, context, inputs, weights)))
        mask = context.ids != 0 if form.takes == "ids" else inputs[0].mask
        steps = result.shape.rank == 3 and result.shape[1] == shapes[0][1]
        matters = mask is not None and steps and node.kind != "Lambda" and i < self.last_reader
        last = context.ask("mask_passes_through") if matters else None
        passes = last is not None and self.classes.index(node.kind) <= self.classes.index(last)
        outputs = [Value(result, mask if passes else None), *map(Value, attention)]
        # Where one output is used, that is the result, wherever it stands among the others.
        return outputs if len(self.used[i]) > 1 else outputs[:1] * 4

    def tensor(self, i: int, number: int, shape: tuple[int, ...]) -> Tensor:
        if (key := (i, number, shape)) not in self.tensors:
            array = self.nodes[i].weights[number].array
            with tf.init_scope():
                self.tensors[key] = tf.constant(array.astype(np.float32, copy=False).reshape(shape))
        return self.tensors[key]

    def readings(self, length: int, usual: Settings, fixed: Settings) -> list[Reading]:
        """Found on shapes alone, so nothing is computed or allocated."""
        found: list[Reading] = []
        ids = tf.TensorSpec((TEXTS, length), tf.int32)
        with TRACING:
            traced(lambda ids: found.extend(self.sketch(ids, usual, fixed)), ids)
        return found

    def sketch(self, ids: Tensor, usual: Settings, fixed: Settings) -> Iterator[Reading]:
        states = [(Reading(shapes=[tuple(ids.shape[1:])]), [[Value(ids)]])]
        doubted = None  # the latest custom layer
        for i, node in enumerate(self.nodes[1:], 1):
            key = node.setting if node.origin == "custom" else ""
            doubted = node if key else doubted
            forms = [fixed[key]] if key in fixed else offered(node) if key else [""]
            forms = [f for f in forms if not f or slots(CATALOGUE[f], node.weights, {}) is not None]
            tried: dict[Any, Any] = {}
            later = []
            for reading, values in states:
                given = [v for ref in node.inputs for v in values[ref.node][ref.output :][:1]]
                for form in [reading.forms[key]] if key in reading.forms else forms:
                    if (case := (form, *map(signature, given))) not in tried:
                        tried[case] = self.attempt(i, values, {**usual, key: form}, given)
                    if not isinstance(tried[case], Exception):
                        outputs, asks, numbers = tried[case]
                        grown = Reading(
                            reading.forms | ({key: form} if key else {}),
                            reading.asks | asks - {key},
                            [*reading.shapes, tuple(outputs[0].tensor.shape[1:])],
                            reading.numbers + numbers,
                        )
                        later.append((grown, [*values, outputs]))
            if not later:
                raise refusal(node, doubted, next(iter(tried.values()), None))
            if len(later) > MOST_READINGS:
                raise in_the_way(node, "is one of too many custom layers and Lambdas")
            states = [state for state in later if state[0].numbers <= MOST_NUMBERS]
            if not states:
                raise InputError(
                    f"At {ids.shape[1]:,} ids, the layers up to {node} would take gigabytes for "
                    "one text. If texts were shorter, give maxlen."
                )
        for reading, values in states:
            answer = values[-1][0].tensor
            row = answer.shape[:1] == [TEXTS] and answer.shape[1:-1].num_elements() == 1
            if row and answer.dtype.is_floating and answer.shape.rank > 1:
                yield reading

    def attempt(self, i: int, values: Any, settings: Settings, given: Outputs) -> Any:
        """The outputs, the settings that were looked up and the numbers taken, or an exception."""
        asks = set()

        def ask(key: str) -> Any:
            asks.add(key)
            return settings[key]

        try:
            outputs = self.step(i, values, ask, sketch=True)
            results = [value.tensor for value in outputs]
            if not all(x.shape.is_fully_defined() for x in results):
                raise ValueError("the size of its result depends on the text")
            return outputs, asks, numbers_between([value.tensor for value in given], results)
        except InputError:
            raise
        except Exception as error:  # Keras and TensorFlow refuse shapes in every way
            return error


def signature(value: Value) -> Any:
    """What the shapes of later results depend on. Whole numbers may be shapes themselves."""
    x = value.tensor
    return tuple(x.shape), x.dtype, value.mask is None, x.dtype.is_integer and id(x)


def numbers_between(inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> int:
    """For one text. A loop's own tensors are as small as its weights and its result."""
    seen, waiting, total = set(map(id, inputs)), list(outputs), 0
    while waiting:
        if id(tensor := waiting.pop()) not in seen and hasattr(tensor, "graph"):
            seen.add(id(tensor))
            if tensor.op.type not in ("Placeholder", "ReadVariableOp", "NotEqual"):
                total += tensor.shape.num_elements() or 0
                waiting += tensor.op.inputs
    return total // TEXTS


def refusal(node: Node, doubted: Node | None, error: object) -> InputError:
    if node is doubted:
        return in_the_way(node, "has code of its own, and fits none of the forms known here")
    if doubted:
        problem = f"has code of its own, and no form known here gives what {node} takes"
        return in_the_way(doubted, problem)
    reason = re.sub(r"\x1b\[\d+m", "", str(error)).strip().partition("\n")[0][:160]
    return in_the_way(node, f"can't be computed as its config describes it ({reason})")
