"""The saved models of tests/weights, and ways to open and spoil them."""

import json
import shutil
import tempfile
import zipfile
from pathlib import Path

import pytest

from viz_attn import InputError
from viz_attn.files.model_files import read_here
from viz_attn.loading import open_contents

FOLDER = Path(__file__).parent / "weights"
CASES = {
    path.parent.name: json.loads(path.read_text("utf-8"))
    for path in sorted(FOLDER.glob("*/expected.json"))
}
CLASSIFIERS = [name for name, case in CASES.items() if case["kind"] == "classifier"]
LAYERS = [name for name, case in CASES.items() if case["kind"] == "multi_head"]


def files(name):
    return [FOLDER / name / file for file in CASES[name]["files"]]


def copied(name, folder):
    return [Path(shutil.copy(path, folder)) for path in files(name)]


def examples(name):
    return {example["text"]: example["probabilities"] for example in CASES[name]["examples"]}


def read(*paths):
    """In this process, which is quicker."""
    with tempfile.TemporaryDirectory() as scratch:
        return read_here(paths, Path(scratch))


def opened(*paths):
    return open_contents(read(*paths))


def refusal(*paths):
    with pytest.raises(InputError) as caught:
        opened(*paths)
    return str(caught.value)


def zipped(path, members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}


def edit_config(path, edit):
    """Change the config.json of a .keras file."""
    members = unzipped(path)
    edit(config := json.loads(members["config.json"]))
    zipped(path, members | {"config.json": json.dumps(config)})
