"""A bare multi-head layer, in the bert4keras form or Keras's own, made into ours."""

import math
import re
from dataclasses import dataclass
from typing import Any

from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError
from viz_attn.files.contents import Contents, Layer, blame
from viz_attn.files.saved import FORMAT, check_format, saved_config
from viz_attn.graph import Node
from viz_attn.keras_import.blocks import DIRECTION, ROLES, is_called, lacking, role
from viz_attn.keras_import.config import read_calls
from viz_attn.keras_import.records import ACTIVATION_LAYERS, activation
from viz_attn.keras_import.settings import LAYER_SETTINGS, SETTINGS, Settings, ask_for, checked
from viz_attn.keras_import.structure import listing
from viz_attn.models.attention_layer import AttentionLayer

UNSUPPORTED = ("rotary", "sliding_window", "use_gate")  # they change the result, but no shape
SPELLINGS = {  # of the arguments that Keras's layers, and those in circulation, record
    **dict.fromkeys(["heads", "num_heads", "head_num", "n_heads"], "heads"),
    **dict.fromkeys(["scaled", "attention_scale"], "scaled"),
    **dict.fromkeys(["use_causal_mask", "causal", "history_only"], "causal"),
}
PLAIN: Settings = {"scaled": True, "causal": False, "activation": "linear"}


def is_multi_head(contents: Contents) -> bool:
    """Projections, with no RNN among them."""
    layers = contents.layers
    for layer in layers:
        named = DIRECTION.fullmatch(layer.path) or re.search("emb|cell", layer.path.lower())
        if named or is_called(layer, "birnn|embedding"):
            return False
    plain = len(layers) > 2 and all(len(layer.shapes) <= 2 for layer in layers)
    return plain or sum(role(layer) is not None for layer in layers) > 1


@dataclass(frozen=True, eq=False)
class ImportedLayer:
    contents: Contents
    weights: list[list[FloatArray]]  # for q, k, v and the output: a matrix, and perhaps a bias
    recorded: Settings
    bypassable: Settings  # recorded too, but the owner's code may have done otherwise

    @classmethod
    def of(cls, contents: Contents) -> "ImportedLayer":
        layers = projections(contents)
        for x in layers:
            if x.shapes[1:] and x.shapes[1] != x.shapes[0][-len(x.shapes[1]) :]:
                raise InputError(f"In {contents.source}, {x} is not a kernel and its bias.")
        if unbiased := [layer for layer in layers if len(layer.shapes) == 1]:
            configs = [step.config for step in read_calls(contents.config)[0]]
            if len(unbiased) < 4 or any(config.get("use_bias") for config in configs):
                raise InputError(f"The tensor {lacking(unbiased[0])} is missing. Save it again.")
        kernels = [layer.arrays[0] for layer in layers]
        recorded: Settings = {}
        builtin = {kernel.ndim for kernel in kernels} == {3}  # Keras's own keeps the heads apart
        if builtin and {kernel.shape[1] for kernel in kernels[:3]} == {len(kernels[3])}:
            recorded = {"heads": len(kernels[3]), "scaled": True}
            flat = [kernel.reshape(len(kernel), -1) for kernel in kernels[:3]]
            kernels = [*flat, kernels[3].reshape(-1, kernels[3].shape[2])]
        weights = [
            [kernel, *(bias.reshape(-1) for bias in layer.arrays[1:])]
            for kernel, layer in zip(kernels, layers, strict=True)
        ]
        if not fit_together(weights):
            raise InputError(
                f"In {contents.source}, these are not the query, key, value and output of one "
                f"multi-head layer: {listing(layers)}. Save a model that holds only that layer."
            )
        with blame(f"The config of {contents.source}"):
            found = checked(configured(contents, layers), LAYER_SETTINGS, {})
        if saved_config(contents, "LoneAttention"):
            return cls(contents, weights, found, {})
        loose = {key: value for key, value in found.items() if key not in recorded}
        return cls(contents, weights, recorded, loose)

    def known(self, given: Settings) -> Settings:
        answers = checked(given, LAYER_SETTINGS, self.recorded)
        return PLAIN | self.bypassable | answers | self.recorded

    def missing(self, given: Settings) -> list[str]:
        return [] if "heads" in self.known(given) else ["heads"]

    def choices(self, key: str) -> dict[Any, str]:
        """The numbers of heads that share the columns equally."""
        common = math.gcd(self.weights[0][0].shape[1], self.weights[2][0].shape[1])
        counts = {n: str(n) for n in range(1, common + 1) if common % n == 0}
        return counts if key == "heads" else SETTINGS[key].choices

    def build(self, given: Settings) -> AttentionLayer:
        settings, counts = self.known(given), self.choices("heads")
        if "heads" not in settings:
            reason = "The files don't record this setting, and it changes the result:"
            raise ask_for(reason, {"heads": counts}, "Give the one you trained with.")
        if (heads := settings["heads"]) not in counts:
            allowed = ", ".join(counts.values())
            raise InputError(f"heads is {heads}, but the layer's shapes allow only {allowed}.")
        q, k, v, output = (tensors[0] for tensors in self.weights)
        sizes = {"key_size": q.shape[1] // heads, "head_size": v.shape[1] // heads}
        sizes |= {"out_dim": output.shape[1], "use_bias": len(self.weights[0]) == 2}
        functions = settings["activation"]
        functions = functions if isinstance(functions, list) else [functions] * 4
        if len(functions) != 4:
            raise InputError("activation must be one name, or four: query, key, value and output.")
        options = {"heads": heads, "scaled": settings["scaled"], "activations": functions} | sizes
        from viz_attn.nn.lone_attention import LoneAttention

        network = LoneAttention([len(q), len(k), len(v)], options, FORMAT, settings["causal"])
        for name, tensors in zip("qkvo", self.weights, strict=True):
            getattr(network.attention, f"{name}_dense").set_weights(tensors)
        return AttentionLayer(network)


def projections(contents: Contents) -> list[Layer]:
    """The query, key, value and output: by name, or else in the order that one layer made them."""
    layers = contents.layers
    named = {role(layer): layer for layer in reversed(layers)}
    in_a_graph = sum(step.kind == "Dense" for step in read_calls(contents.config)[0]) > 1
    if named.keys() >= {"query", "key", "value"}:
        chosen = [named.get(name) or named.get(None) for name in ROLES]
    elif named.keys() - {None, "output"}:
        chosen = [named.get(name) for name in ROLES]
    elif len({layer.sequence for layer in layers}) == 1 and not in_a_graph:
        chosen = [*layers, None, None, None][:4]
    else:
        raise InputError(
            f"In {contents.source}, nothing says which of these is the query, key, value and "
            f"output: {listing(layers)}. Name them q_dense, k_dense, v_dense and o_dense."
        )
    if None in chosen:
        absent = list(ROLES)[chosen.index(None)]
        raise InputError(
            f"In {contents.source}, the {absent} projection is missing. A multi-head layer has "
            f"four, and the file holds {listing(layers)}."
        )
    if left := [layer for layer in layers if layer not in chosen or len(layer.shapes) > 2]:
        raise InputError(
            f"In {contents.source}, these tensors are left over: {listing(left)}. "
            "Save a model that holds one multi-head layer and nothing else."
        )
    return [layer for layer in chosen if layer]


def fit_together(weights: list[list[FloatArray]]) -> bool:
    for kernel, *biases in weights:
        if kernel.ndim != 2 or not kernel.size or any(len(b) != kernel.shape[1] for b in biases):
            return False
    q, k, v, output = (tensors[0] for tensors in weights)
    return q.shape[1] == k.shape[1] and v.shape[1] == len(output)


def configured(contents: Contents, layers: list[Layer]) -> Settings:
    """What the config says of the layer, and of how it is called."""
    if config := saved_config(contents, "LoneAttention"):
        check_format(contents, config["format"])
        options = config["options"]
        saved = {"heads": options["heads"], "scaled": options["scaled"]}
        saved["causal"] = config.get("causal", False)
        return saved | {"activation": options.get("activations", "linear")}
    found: Settings = {}
    steps = read_calls(contents.config)[0]
    for step in steps:
        said = step.config | {key: value for key, value in step.kwargs.items() if value}
        odd = [option for option in UNSUPPORTED if said.get(option)]
        odd += ["attention_axes"] * (said.get("attention_axes") not in (None, 1, -2, [1], [-2]))
        if odd:
            raise InputError(f"The layer {step} uses {odd[0]}, so it can't be opened on its own.")
        if step.kind == "Attention" and "use_scale" in said:  # Keras's own
            found["scaled"] = False
        for name, key in SPELLINGS.items():
            if SETTINGS[key].allows(said.get(name)):
                found[key] = said[name]
        if said.get("a_mask") == "history_only":
            found["causal"] = True
    if set(functions := activations(steps, layers)) != {"linear"}:
        found["activation"] = functions
    return found


def activations(steps: list[Node], layers: list[Layer]) -> list[str]:
    """Of the four projections. One that is recorded, but not for any of them, is refused."""
    denses = [step for step in steps if step.kind == "Dense"]
    numbered = {f"layers/dense_{i}".removesuffix("_0"): step for i, step in enumerate(denses)}
    named = {step.config.get("name"): step for step in denses}
    own: list[Node | None] = []
    for layer in layers:
        if "activation" in (config := (layer.config or {}).get("config", {})):
            own.append(Node(str(config.get("name")), "Dense", "layer", config))
        else:
            own.append(numbered.get(layer.path) or named.get(layer.name))
    for step in steps:
        if step.ours and "activations" in step.config:
            return list(step.config["activations"])
        given = step.config.get("activation")
        acts = step.kind in ACTIVATION_LAYERS or given not in (None, "linear")
        softmax = "softmax" in (step.kind.lower(), given)
        placed = any(step.config.get("name") == known.config.get("name") for known in own if known)
        if acts and not (softmax or placed):
            raise InputError(
                f"The layer {step} has an activation, and nothing says on which projections. Save "
                "only the weights, and give `activation`: one name, or one for each of the four."
            )
    return [activation(step) if step else "linear" for step in own]
