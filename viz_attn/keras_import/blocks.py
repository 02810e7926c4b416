"""Single layers, recognised by their shapes and rearranged as our layers hold them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError
from viz_attn.files.contents import Layer
from viz_attn.formulas import FORMULAS

DIRECTION = re.compile(r"(.*)(?:^|/)(forward|backward)(?:_[^/]*)?(?:/.*)?")
ROLES = {
    "query": r"w?q(w|uery|ueries)?",
    "key": r"w?k(w|eys?)?",
    "value": r"w?v(w|alues?)?",
    "output": r"w?o(w|ut|utput)?|combine|final",
}
CELL_TENSORS = ("kernel", "recurrent_kernel", "bias")


@dataclass(frozen=True, eq=False)
class Block:
    layer: Layer  # where it came from
    name: str
    kind: str  # a cell, a pooling's formula, or "dense"
    inputs: int
    outputs: int
    weights: list[FloatArray]  # in our layer's order and shapes
    cudnn: bool = False
    lacks: str = ""  # a bias that is zeros here: right only if a config says use_bias=False


def is_called(layer: Layer, pattern: str) -> bool:
    """Whether its class, or a name that Keras made from its class, matches."""
    names = [layer.name, layer.label, (layer.config or {}).get("class_name")]
    return any(re.match(pattern, str(name).replace("_", ""), re.IGNORECASE) for name in names)


def role(layer: Layer) -> str | None:
    """Which projection of a multi-head layer it is, by its name."""
    name = layer.label or layer.name if re.fullmatch(r"dense(_\d+)?", layer.name) else layer.name
    words = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name)
    found = [r for r, form in ROLES.items() if any(re.fullmatch(form, w.lower()) for w in words)]
    return found[0] if len(found) == 1 else None


def role_order(layer: Layer) -> int:
    return [*ROLES, None].index(role(layer))


def dense(layer: Layer) -> Block | None:
    match layer.shapes:
        case [(inputs, units), (size,)] if size == units:
            return Block(layer, layer.path, "dense", inputs, units, layer.arrays)
        case [(inputs, units)] if is_called(layer, "dense") or "kernel" in layer.tensors:
            weights = [*layer.arrays, np.zeros(units, np.float32)]
            return Block(layer, layer.path, "dense", inputs, units, weights, lacks=lacking(layer))
    return None


def lacking(layer: Layer) -> str:
    numbered = "vars/0" in layer.tensors
    return f"{layer.path}/" + (f"vars/{len(layer.tensors)} (the bias)" if numbered else "bias")


def poolings(layer: Layer, width: int) -> list[Block]:
    """What this layer can be on states of this width: one block for each formula."""
    if is_called(layer, "dense|timedistributed|.*normalization|embedding"):
        return []
    first = next(iter(layer.tensors))
    if re.fullmatch(r"gamma|bias|(.*_)?b", first) or layer.shapes[0][:1] != (width,):
        return []
    W, *others = layer.arrays
    vectors = [x.reshape(-1) for x in others if x.ndim in (1, 2) and x.size == max(x.shape)]
    if len(vectors) < len(others) or W.ndim > 2:
        return []
    size = W.size // width

    match [len(vector) for vector in vectors]:
        case [] if size == 1:
            projects = False
        case [positions] if size == 1 and positions > 1 and others[0].ndim <= W.ndim:
            projects, others = False, [vectors[0][:, None]]
        case [u] if u == size and re.search(r"(^|_)u$", list(layer.tensors)[1]):
            projects, others = True, [np.zeros(size, np.float32), vectors[0][:, None]]
        case [b, u] if b == u == size:
            projects, others = True, [vectors[0], vectors[1][:, None]]
        case _:
            return []
    weights = [W.reshape(width, -1), *others]
    return [
        Block(layer, layer.path, name, width, size if formula.sums_keys else width, weights)
        for name, formula in FORMULAS.items()
        if formula.projects == projects
    ]


def recurrent(layers: Sequence[Layer]) -> tuple[list[Block], list[Layer]]:
    """The bidirectional RNNs among the layers, and the rest."""
    pairs: dict[str, dict[str, Layer]] = {}
    rest = []
    for layer in layers:
        if (found := DIRECTION.fullmatch(layer.path)) and found[2] not in pairs.get(found[1], {}):
            pairs.setdefault(found[1], {})[found[2]] = layer
        elif is_called(layer, "birnn") and [len(s) for s in layer.shapes[:3]] == [3, 3, 2]:
            pairs[layer.path] = unstack(layer)
        else:
            rest.append(layer)
    return [bidirectional(name, pair) for name, pair in pairs.items()], rest


def unstack(layer: Layer) -> dict[str, Layer]:
    """Our own BiRNN holds both directions in each tensor."""
    if {shape[:1] for shape in layer.shapes} != {(2,)} or len(set(layer.shapes[2:])) != 1:
        raise InputError(f"{layer} is not a bidirectional RNN. Save the model again.")
    kernel, recurrent_kernel, *biases = layer.arrays
    arrays = kernel, recurrent_kernel, np.stack(biases, 1) if len(biases) > 1 else biases[0]
    return {
        side: replace(layer, tensors={n: a[i] for n, a in zip(CELL_TENSORS, arrays, strict=True)})
        for i, side in enumerate(["forward", "backward"])
    }


def bidirectional(name: str, pair: dict[str, Layer]) -> Block:
    if len(pair) == 1:
        [absent] = {"forward", "backward"} - pair.keys()
        raise InputError(f"The {absent} tensors of {name} are missing. Save the model again.")
    forward, backward = cell(pair["forward"]), cell(pair["backward"])
    if bool(forward.lacks) != bool(backward.lacks):
        lacks = forward.lacks or backward.lacks
        raise InputError(f"The tensor {lacks} is missing. Save the model again.")
    if forward.layer.shapes != backward.layer.shapes:
        raise InputError(
            f"The two directions of {name} differ: {forward.layer} against {backward.layer}. "
            "Only an RNN with the same cell in both directions can be opened."
        )
    weights = [np.stack(both) for both in zip(forward.weights, backward.weights, strict=True)]
    return replace(forward, name=name, outputs=2 * forward.outputs, weights=weights)


def cell(layer: Layer) -> Block:
    """One direction. The shape of the bias tells the layouts apart."""
    match layer.shapes:
        case [(inputs, columns), (units, same), *biases] if units and columns == same:
            gates = columns / units
        case _:
            gates = 0
    if gates in (3, 4):
        kernel, recurrent_kernel, *bias = layer.arrays
        cudnn = biases == [(2 * columns,)]
        if cudnn:  # it lays each gate's matrix out transposed, and has two biases
            kernel, recurrent_kernel = (from_cudnn(k, units) for k in (kernel, recurrent_kernel))
            halves = bias[0].reshape(2, -1)
            bias = [halves.sum(0) if gates == 4 else halves]
        values = bias[0] if bias else np.zeros((2, columns) if gates == 3 else columns, np.float32)
        kinds = {(4, columns): "lstm", (3, columns): "gru_reset_before", (3, 2, columns): "gru"}
        if len(bias) < 2 and (kind := kinds.get((int(gates), *values.shape))):
            weights = [kernel, recurrent_kernel, *np.atleast_2d(values)]
            lacks = "" if bias else lacking(layer)
            return Block(layer, layer.path, kind, inputs, units, weights, cudnn, lacks)
    named = bool(layer.tensors.keys() & CELL_TENSORS)
    if named and (absent := [name for name in CELL_TENSORS if name not in layer.tensors]):
        raise InputError(f"The tensor {layer.path}/{absent[0]} is missing. Save the model again.")
    raise InputError(f"{layer} is neither a GRU nor an LSTM, and only those can be opened.")


def in_keras_layout(weights: Sequence[FloatArray]) -> list[FloatArray]:
    """Of one direction. Keras keeps a GRU's two biases in one tensor."""
    kernel, recurrent_kernel, *biases = weights
    return [kernel, recurrent_kernel, np.stack(biases) if biases[1:] else biases[0]]


def from_cudnn(kernel: FloatArray, units: int) -> FloatArray:
    gates = np.hsplit(kernel, kernel.shape[1] // units)
    return np.hstack([gate.reshape(units, -1).T for gate in gates])
