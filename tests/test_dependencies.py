"""What is installed: the ranges, the exact versions, and the script that installs them."""

import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import requires

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from benchmarks.harness import ROOT

PYTHONS = SpecifierSet(
    tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"]
)
MINORS = [f"3.{minor}" for minor in range(8, 20) if f"3.{minor}" in PYTHONS]


def listed(name):
    lines = (line.partition("#")[0].strip() for line in (ROOT / name).read_text().splitlines())
    return [Requirement(line) for line in lines if line and line != "-r requirements.txt"]


def pins(**environment):
    found = {}
    for pin in listed("constraints.txt"):
        [exact] = pin.specifier
        assert exact.operator == "==", pin
        if not pin.marker or pin.marker.evaluate(environment):
            assert found.setdefault(pin.name, exact.version) == exact.version, pin
    return found


@pytest.mark.parametrize("system", ["linux", "darwin", "win32"])
@pytest.mark.parametrize("python", MINORS)
def test_every_requirement_has_one_exact_version_within_its_range(python, system):
    exact = pins(python_version=python, python_full_version=f"{python}.0", sys_platform=system)
    for wanted in (each for path in ROOT.glob("requirements*.txt") for each in listed(path.name)):
        version = exact.get(canonicalize_name(wanted.name))
        assert version and version in wanted.specifier, f"{wanted}: see docs/setup.md, Versions"


def test_what_the_requirements_need_in_turn_is_pinned_too():
    exact = pins()
    for wanted in listed("requirements.txt"):
        for needed in map(Requirement, requires(wanted.name) or []):
            if not needed.marker or needed.marker.evaluate({"extra": ""}):
                assert canonicalize_name(needed.name) in exact, f"{wanted.name} needs {needed}"


def test_the_exact_versions_name_no_index():
    assert "://" not in (ROOT / "constraints.txt").read_text()


def test_the_fonts_are_not_loaded_before_an_export():
    code = (
        "import sys, viz_attn.charts.export.results\n"
        "assert 'viz_attn.charts.export.fonts' in sys.modules\n"
        "assert not {'manimgx_fonts', 'noto_cjk_sans_otc', 'uharfbuzz'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "a clone"
    (folder / ".venv/bin").mkdir(parents=True)
    for path in [ROOT / "run", ROOT / "pyproject.toml", *ROOT.glob("*.txt")]:
        shutil.copy(path, folder)
    return folder


def program(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def run(clone, *arguments, **environment):
    command = [clone / "run", *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_run_installs_the_exact_versions_in_sight_and_again_only_when_they_change(clone):
    for name in ("pip", "viz-attn"):
        program(clone / ".venv/bin" / name, f'echo {name} "$@"')
    first = run(clone, "explain", "--json")
    assert first.stdout == "viz-attn explain --json\n"
    assert f"--constraint {clone}/constraints.txt" in first.stderr
    assert not run(clone).stderr
    (clone / "constraints.txt").write_text("numpy==2.4.0\n")
    assert "pip install" in run(clone).stderr


def test_run_adds_pytorch_only_with_its_flag(clone):
    for name in ("pip", "viz-attn", "pytest"):
        program(clone / ".venv/bin" / name, f'echo {name} "$@" "${{TEST_TORCH:-}}"')
    assert "torch.txt" not in run(clone).stderr
    first = run(clone, "--torch", "explain")
    assert first.stdout == "viz-attn explain 1\n"
    assert f"requirements-torch.txt --constraint {clone}/constraints.txt" in first.stderr
    again = run(clone, "--torch", "test", "-x")
    assert again.stdout.endswith("-x 1\n") and "torch.txt" not in again.stderr


WITHOUT_TORCH = """
import pathlib, sys, viz_attn
assert not {"torch", "transformers", "tensorflow", "streamlit"} & set(sys.modules)
from importlib.machinery import PathFinder

find, absent = PathFinder.find_spec, ("torch", "transformers")  # as if they were not installed
PathFinder.find_spec = lambda name, *rest: None if name in absent else find(name, *rest)
from tests.tabs import Tab

(folder := pathlib.Path(sys.argv[1]) / "config.json").write_text('{"model_type": "qwen3"}')
try:
    viz_attn.load_transformer(folder.parent)
except viz_attn.InputError as error:
    print(error)
words = Tab("heads", model="google-t5/t5-small").words
assert "./run --torch" in words, words
assert Tab("heads").data("explorer")
"""


@pytest.mark.slow
def test_without_pytorch_the_app_works_and_names_the_flag(tmp_path):
    command = [sys.executable, "-c", WITHOUT_TORCH, tmp_path]
    assert b"./run --torch" in subprocess.check_output(command, cwd=ROOT)


@pytest.mark.parametrize("minor", range(10, 16))
def test_run_makes_no_environment_with_a_python_that_the_package_refuses(clone, minor):
    pretend = f"import sys; sys.version_info = (3, {minor}, 1)"
    script = f'[ "$1" = -c ] && exec "{sys.executable}" -c "{pretend}; $2"; echo "$2"; exit 1'
    program(clone / "python", script)
    done = run(clone, PYTHON=str(clone / "python"))
    if f"3.{minor}" in MINORS:
        assert done.stdout == "venv\n"
    else:
        assert not done.stdout and f"needs Python {MINORS[0]} to {MINORS[-1]}" in done.stderr
