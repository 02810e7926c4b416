"""The two layouts of Keras weights in HDF5: by name (`.h5`), and by number (`.keras`)."""

import json
import posixpath
import re
from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

import h5py

from viz_attn.errors import InputError
from viz_attn.files.contents import Budget, Contents, Layer, missing_tensor, not_floats
from viz_attn.files.gather import File

NUMBERED = re.compile(r"(^|/)vars/\d+$")
TRAINING_STATE = re.compile(r"(^|/)_?(optimizer|metrics|seed_generator)(/|$)")


def read_hdf5(file: File) -> Contents:
    with h5py.File(file.path, "r", locking=False) as root:
        datasets = own_datasets(file.name, root)
        group = root.get("model_weights", root)
        if names(group, "layer_names"):
            layers = list(by_name(file.name, group, datasets))
            config = json.loads(root.attrs.get("model_config", "null"))
            version = text(root.attrs.get("keras_version", ""))
            contents = Contents(file.name, "Keras .h5", layers, config, version)
        else:
            layers, group = by_number(file.name, root, datasets), root.get("layers", {})
            contents = Contents(file.name, "Keras .weights.h5", layers)
        owners = {part for layer in contents.layers for part in layer.path.split("/")}
        contents.weightless = [name for name in group if name not in owners]
        return contents


def own_datasets(name: str, root: h5py.File) -> dict[str, h5py.Dataset]:
    """The model's tensors, unread, once all are known to lie in this file and to fit the limit."""
    links: list[tuple[str, Any]] = []
    root.visititems_links(lambda path, link: links.append((path, link)))  # follows no soft link
    elsewhere = [path for path, link in links if not isinstance(link, h5py.HardLink)]
    items = {} if elsewhere else {path: root[path] for path, _ in links}
    datasets = {path: item for path, item in items.items() if isinstance(item, h5py.Dataset)}
    elsewhere += [path for path, item in datasets.items() if item.is_virtual or item.external]
    if elsewhere:
        raise InputError(
            f"In {name}, {elsewhere[0]} is a link to another file or place, which is never "
            "followed. Save the model again with Keras, which writes no links."
        )
    listed = names(root.get("model_weights", root), "layer_names")
    if not (listed or any(map(NUMBERED.search, datasets))):
        raise InputError(
            f"{name} is an HDF5 file, but holds no Keras weights. "
            "Upload the one that model.save or model.save_weights wrote."
        )
    # In the layout by name, a layer of the model may itself be called "metrics".
    skip = re.compile("^optimizer_weights/") if listed else TRAINING_STATE
    datasets = {path: item for path, item in datasets.items() if not skip.search(path)}
    budget = Budget()
    for path, dataset in datasets.items():
        budget.spend(dataset.size * max(4, dataset.dtype.itemsize), f"The tensor {path} in {name}")
        if dataset.dtype.kind != "f":
            raise not_floats(name, path)
        if dataset.size and dataset.id.get_space_status() == h5py.h5d.SPACE_STATUS_NOT_ALLOCATED:
            raise missing_tensor(name, path)  # HDF5 would make up zeros
    return datasets


def by_name(name: str, group: h5py.Group, datasets: dict[str, h5py.Dataset]) -> Iterator[Layer]:
    """Attributes list the layers in order, and each layer's tensors."""
    for layer in [*names(group, "layer_names"), "top_level_model_weights"]:
        if layer not in group and layer != "top_level_model_weights":
            raise InputError(f"The layer {layer} is missing from {name}. Save the model again.")
        owners: dict[str, dict[str, Any]] = {}
        for weight in names(group[layer], "weight_names") if layer in group else []:
            path = f"{group[layer].name}/{weight}".lstrip("/")
            if path not in datasets:
                raise missing_tensor(name, weight)
            owner, tensor = posixpath.split(weight.removesuffix(":0"))
            if layer not in owner.split("/"):
                owner = posixpath.join(layer, owner).rstrip("/")
            owners.setdefault(owner, {})[tensor] = datasets.pop(path)[()]
        yield from (Layer(owner, tensors) for owner, tensors in owners.items())
    if datasets:
        raise InputError(
            f"The tensor {next(iter(datasets))} in {name} is left over: no layer lists it. "
            "Save the model again."
        )


def by_number(name: str, root: h5py.File, datasets: dict[str, h5py.Dataset]) -> list[Layer]:
    """Tensors are `<layer>/vars/0`, `1`, ..., and layers are listed alphabetically."""
    placed = []
    for group in dict.fromkeys(map(posixpath.dirname, datasets)):
        found = [path for path in datasets if posixpath.dirname(path) == group]
        if strays := [path for path in found if not NUMBERED.search(path)]:
            raise InputError(
                f"The tensor {strays[0]} in {name} is left over: it belongs to no layer. "
                "Save the model again."
            )
        wanted = [f"{group}/{i}" for i in range(len(found))]
        if gaps := [path for path in wanted if path not in datasets]:
            raise missing_tensor(name, gaps[0])
        owner = posixpath.dirname(group)
        tensors = {f"vars/{i}": datasets[path][()] for i, path in enumerate(wanted)}
        if [array.shape for array in tensors.values()] == [(), ()]:
            continue  # the total and the count of a metric
        sequence, number = place(root, owner)
        label = text(root[group].attrs.get("name", ""))
        placed.append((sequence, number, Layer(owner, tensors, sequence, label)))
    return [layer for _, _, layer in sorted(placed, key=lambda row: row[:2])]


def place(root: h5py.File, owner: str) -> tuple[str, int]:
    """Keras numbers the layers of a list, and those it names itself: dense, dense_1, dense_2."""
    layer = re.sub(r"/(forward|backward)_layer(/.*)?", "", owner)
    parent, label = posixpath.split(layer)
    # A subclassed model puts its attributes from "layers" to "z" in a list of that name.
    subclassed = set(root) - {"layers", "vars", "optimizer", "metrics"}
    parent = "" if parent == "layers" and subclassed else parent
    # An attribute's name says nothing of order, but the layer's own name may.
    if not parent or "vars" in root[parent]:
        label = text(root[layer]["vars"].attrs.get("name", label)) if layer else label
    stem, number = re.findall(r"^(.*?)(?:_(\d+))?\Z", label, re.DOTALL)[0]
    return f"{parent}/{stem}", int(number or 0)


def names(group: h5py.Group, attribute: str) -> list[str]:
    """Keras splits a long list over `attribute0`, `attribute1`, ..."""
    parts = takewhile(group.attrs.__contains__, (f"{attribute}{i}" for i in count()))
    keys = [attribute] if attribute in group.attrs else parts
    return [text(name) for key in keys for name in group.attrs[key]]


def text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)
