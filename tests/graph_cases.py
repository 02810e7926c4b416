"""The saved models of tests/graphs."""

import json
from pathlib import Path

from tests.uploads import read

FOLDER = Path(__file__).parent / "graphs"
GRAPHS = {
    path.parent.name: json.loads(path.read_text("utf-8"))
    for path in sorted(FOLDER.glob("*/expected.json"))
}


def files(name):
    return [FOLDER / name / file for file in GRAPHS[name]["files"]]


def contents(name):
    return read(*files(name))


def examples(name):
    return {example["text"]: example["probabilities"] for example in GRAPHS[name]["examples"]}


def layer_in(config, kind):
    return next(layer for layer in config["config"]["layers"] if layer["class_name"] == kind)
