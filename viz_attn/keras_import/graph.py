"""A Keras config, read as JSON: the layers that a text passes through, in order."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from viz_attn.files.contents import Json


@dataclass(frozen=True)
class Step:
    kind: str  # the class
    config: Json
    arguments: Json = field(default_factory=dict)  # that it was called with, such as mask
    inputs: int = 1
    calls: int = 1
    ours: bool = False  # a layer of viz_attn.nn, so its code is known

    def __str__(self) -> str:
        return f"{self.config.get('name', 'a layer')} ({self.kind})"


def main_path(model: Json | None) -> list[Step]:
    """The longest way from an input to an output. A subclassed model records none."""
    body = (model or {}).get("config") or {}
    layers = body if isinstance(body, list) else body.get("layers")
    if not (isinstance(layers, list) and all(isinstance(layer, dict) for layer in layers)):
        return []
    if isinstance(body, list) or "output_layers" not in body:  # Sequential
        return [step for layer in layers for step in steps(layer, 1)]
    paths: dict[str, list[Step]] = {}
    for layer in layers:  # each comes after those that feed it
        feeding = [name for name in strings(layer["inbound_nodes"][:1]) if name in paths]
        longest = max((paths[name] for name in feeding), key=len, default=[])
        paths[layer["name"]] = [*longest, *steps(layer, len(feeding))]
    return max((paths[name] for name in strings(body["output_layers"])), key=len)


def steps(layer: Json, inputs: int) -> list[Step]:
    if nested := main_path(layer):
        return nested
    nodes = layer.get("inbound_nodes") or [[]]
    keywords = nodes[0].get("kwargs", {}) if isinstance(nodes[0], dict) else {}  # Keras 3
    for node in nodes[0] if isinstance(nodes[0], list) else []:  # Keras 2
        keywords |= node[3] if isinstance(node, list) and len(node) > 3 else {}
    given = {name: value for name, value in keywords.items() if value}
    kind = layer["class_name"].rpartition(">")[2]
    ours = f"viz_attn>{kind}" in (layer["class_name"], layer.get("registered_name"))
    return [Step(kind, layer.get("config") or {}, given, inputs, len(nodes), ours)]


def every_step(model: Json | None) -> list[Step]:
    """Those on side branches too, in the order of the config."""
    body = (model or {}).get("config") or {}
    layers = body if isinstance(body, list) else body.get("layers")
    listed = [x for x in layers if isinstance(x, dict)] if isinstance(layers, list) else []
    return [step for layer in listed for step in every_step(layer) or steps(layer, 1)]


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
