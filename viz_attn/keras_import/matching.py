"""Which layer of a config each tensor of a file belongs to. Every tensor has a place."""

import re
from collections import defaultdict
from collections.abc import Sequence
from posixpath import dirname
from typing import Any

from viz_attn.errors import InputError
from viz_attn.files.contents import Json, Layer
from viz_attn.graph import Weight
from viz_attn.keras_import import blocks
from viz_attn.keras_import.config import MOST_NESTING, kind_of, layers_in, name_of

Place = tuple[int, ...]
Located = tuple[list[str], Layer]  # what is left of its path
LISTS = ("layers", "_layer_checkpoint_dependencies", "_operations")
ROLES = {  # by a tensor's name
    "bias": re.compile(r"(^|_)(b[ahw]?|b_?\w?\d?|beta)(_\d+)?$|bias", re.IGNORECASE),
    "kernel": re.compile(r"(^|_)([uvw]|context\w*|query|kernel)$", re.IGNORECASE),
}


def owners(model: Json, parts: Sequence[Layer]) -> dict[Place, list[Layer]]:
    numbered = all(name.startswith("vars/") for part in parts for name in part.tensors)
    found: dict[Place, list[Layer]] = defaultdict(list)

    def share(model: Json, located: list[Located], place: Place) -> None:
        layers = layers_in(model)
        if not layers or len(place) > MOST_NESTING:
            found[place] += [part for _, part in located]
            return
        index = by_class(layers, located) if numbered else by_name(layers, located)
        groups = defaultdict(list)
        for path, part in located:
            depth = next((i for i, step in enumerate(path) if step in index), None)
            if depth is None:
                raise InputError(
                    f"The tensors {part!s:.400} are left over: the model's config has no place for "
                    "them. Upload weights and a config that were saved together."
                )
            groups[index[path[depth]]].append((path[depth + 1 :], part))
        for i, group in groups.items():
            share(layers[i], group, (*place, i))

    paths = [re.split(r"[/\\]", part.scope or part.path) for part in parts]
    share(model, list(zip(paths, parts, strict=True)), ())
    return found


def by_name(layers: list[Json], located: list[Located]) -> dict[str, int]:
    """A custom layer's config may lack its name, which Keras then made from its class."""
    index = {name_of(layer): i for i, layer in enumerate(layers)}
    nameless = {i: kind_of(x) for i, x in enumerate(layers) if name_of(x) == kind_of(x)}
    strays = dict.fromkeys(s for path, _ in located if index.keys().isdisjoint(path) for s in path)
    for i, kind in nameless.items():
        made = re.escape(kind.replace("_", "")) + r"\d*"
        alike = (s for s in strays if re.fullmatch(made, s.replace("_", ""), re.IGNORECASE))
        if name := next(alike, None):
            index[name] = i
            del strays[name]
    return index


def by_class(layers: list[Json], located: list[Located]) -> dict[str, int]:
    """A .keras file numbers the layers of each class: dense, dense_1. Keras 2.13 counts in twos."""
    alike = defaultdict(list)
    for i, layer in enumerate(layers):
        if not str(layer.get("module")).startswith("keras.src.ops"):
            alike[re.sub(r"[\W_]", "", kind_of(layer)).lower()].append(i)
    index = {}
    for path, _ in located:
        if len(path) > 1 and path[0] in LISTS:
            stem, number = re.findall(r"^(.*?)(?:_(\d{1,9}))?\Z", path[1], re.DOTALL)[0]
            if (whole := path[1].replace("_", "").lower()) in alike:
                stem, number = whole, 0
            places = alike.get(stem.replace("_", "").lower(), [])
            if (n := int(number or 0) // (2 if path[0] == LISTS[1] else 1)) < len(places):
                index[path[1]] = places[n]
    return index


def custom_weights(parts: Sequence[Layer]) -> list[Weight]:
    """A custom layer's tensors in order of use, as far as their names tell, else of creation."""
    roles = {blocks.role(part): part for part in reversed(parts)}
    if roles.keys() >= {"query", "key", "value"}:
        home = dirname(roles["query"].path)
        beside = [part for part in parts if dirname(part.path) == home and not is_norm(part)]
        parts = sorted(beside, key=blocks.role_order) + [p for p in parts if p not in beside]
    # A .keras file lists layers by name, and a block's first norm is that of its attention.
    parts = sorted(parts, key=lambda p: is_norm(p) and not re.search("att|mha", p.name.lower()))
    parts = sorted(parts, key=lambda part: "pos" in part.name.lower())  # words, then positions
    weights = []
    for part in parts:
        layer = len(parts) > 1 and len(part.tensors) <= 2
        for n, (name, array) in enumerate(part.tensors.items()):
            role: Any = next((role for role, form in ROLES.items() if form.search(name)), "")
            if layer and (is_norm(part) or array.ndim > 1 or n):
                role = "bias" if n else "gain" if is_norm(part) else "kernel"
            weights.append(Weight(array, role, part.path if layer else ""))
    return weights


def is_norm(part: Layer) -> bool:
    return [len(shape) for shape in part.shapes] == [1, 1] and len(set(part.shapes)) == 1
