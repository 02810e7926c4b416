"""A model's files, loose or zipped, as the one folder that the readers take; and back to a zip."""

import json
import re
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, cast

import safetensors.numpy

from viz_attn.errors import InputError
from viz_attn.files import child
from viz_attn.files.contents import Budget, blame
from viz_attn.files.gather import MOST_FILES, check_packing, visible
from viz_attn.files.saved import grows_too_much
from viz_attn.files.writing import scratch, write_whole
from viz_attn.hub.config import small
from viz_attn.hub.families import blueprint_of, family_of
from viz_attn.hub.foreign import is_foreign, read_config
from viz_attn.hub.tensors import INDEX, SINGLE, Tensors, as_saved
from viz_attn.hub.tokenizer import SETTINGS, VOCABULARIES, read_tokenizer
from viz_attn.models.transformer import Transformer
from viz_attn.settings import limit

if TYPE_CHECKING:
    from viz_attn.nn.forward import Forward

FACTS = "viz_attn.json"
SMALL = ("config.json", *SETTINGS, *(name for files in VOCABULARIES for name in files))
WANTED = (*SMALL, FACTS, INDEX, "adapter_config.json")
THEIRS = re.compile(r".*\.safetensors|pytorch_model.*\.bin|tokenizer_config\.json")
KERAS = re.compile(r"(?!tf_model\.h5).*\.(h5|hdf5|keras|index|pb)")


@contextmanager
def listing(paths: Sequence[Path]) -> Iterator[dict[PurePosixPath, tuple[int, Any]]]:
    """Each file under these paths or in their zips, with its size and a function to open it."""
    found: dict[PurePosixPath, tuple[int, Any]] = {}
    with ExitStack() as stack:
        for path in paths:
            if path.is_dir():
                inner = [file for file in islice(path.rglob("*"), MOST_FILES) if file.is_file()]
                found |= {PurePosixPath(f.relative_to(path).as_posix()): on_disk(f) for f in inner}
            elif path.suffix not in (".bin", ".safetensors") and zipfile.is_zipfile(path):
                with blame(path.name):
                    archive = stack.enter_context(zipfile.ZipFile(path))
                check_packing(path.name, members := archive.infolist()[:MOST_FILES])
                for member in members:
                    name = PurePosixPath(member.filename.replace("\\", "/"))
                    found[name] = member.file_size, partial(archive.open, member)
            elif path.is_file():
                found[PurePosixPath(path.name)] = on_disk(path)
        yield {name: file for name, file in found.items() if visible(str(name))}


def on_disk(path: Path) -> tuple[int, Any]:
    return path.stat().st_size, partial(path.open, "rb")


def are_transformers(paths: Sequence[Path]) -> bool:
    """Whether these files are as the transformers library saves them, by their names alone."""
    try:
        with listing(paths) as files:
            names = [name.name for name in files]
    except OSError:
        return False
    return any(map(THEIRS.fullmatch, names)) and not any(map(KERAS.fullmatch, names))


@contextmanager
def as_folder(paths: Sequence[Path]) -> Iterator[Path]:
    """A folder of the user's own is read where it lies. Anything else may be an upload."""
    if len(paths) == 1 and (paths[0] / "config.json").is_file():
        yield paths[0]
        return
    with listing(paths) as files, scratch() as folder:
        homes = [name.parent for name in files if name.name == "config.json"]
        nearest = [home for home in homes if len(home.parts) == min(len(h.parts) for h in homes)]
        if len(nearest) > 1:
            raise InputError(f"There are {len(nearest)} models here. Give one folder's files.")
        budget = Budget()
        for name, (size, opened) in files.items():
            wanted = name.name in WANTED or re.fullmatch(r"[\w.-]+\.safetensors", name.name)
            if wanted and name.parent in (*nearest, PurePosixPath()):
                budget.spend(size, name.name)
                with blame(name.name), opened() as source, (folder / name.name).open("wb") as copy:
                    shutil.copyfileobj(source, copy, 2**20)
        vet(folder)
        yield folder


def vet(folder: Path) -> None:
    """Native code parses these files, so they first meet it in a process of their own."""
    room = 2_000 + 2 * limit("unpacked_mb") + 20 * limit("vocabulary_mb")
    failed = "The reader failed on these files, so one is damaged. Save the model again."
    seconds = limit("reading_seconds")
    child.call(f"{__name__}:try_out", folder, seconds=seconds, megabytes=room, failed=failed)


def try_out(folder: Path) -> str:
    config = read_config(folder)
    if is_foreign(config):
        raise InputError(
            f"This {config['model_type'][:80]!r} model, or its tokenizer, is run by transformers, "
            "so it opens only from its own folder, and not from an upload or a zip. Give that "
            "folder to load_classifier, and then launch."
        )
    Tensors(folder, family_of(config), blueprint_of(config))
    tokenizer = read_tokenizer(folder, config)
    if grows_too_much(tokenizer.definition):
        raise InputError("This tokenizer could make a text far longer. Save it again.")
    tokenizer.encode("A trial: naïve 中文 🙂, 3½.")
    return ""


def small_files(folder: Path) -> dict[str, bytes]:
    """All but the weights, which are kept only in the network."""
    return {name: small(folder / name).read_bytes() for name in SMALL if (folder / name).is_file()}


def write_zip(model: Transformer, path: str | PathLike[str], facts: dict[str, Any]) -> None:
    """A folder's files, with the weights in float32."""
    if not model.files:
        raise InputError("A model that PyTorch runs is not saved here. Use its save_pretrained.")
    if Path(path).suffix != ".zip":
        raise InputError(f"A transformer is saved as a .zip file, not as {Path(path).name}.")
    family = family_of(json.loads(model.files["config.json"]))
    forward = cast("Forward", model.forward)

    def write(draft: Path) -> None:
        weights = draft.with_name(SINGLE)
        safetensors.numpy.save_file(as_saved(family, forward), weights, {"format": "pt"})
        with zipfile.ZipFile(draft, "w") as archive:
            archive.write(weights, SINGLE)
            for name, data in (model.files | {FACTS: json.dumps(facts).encode()}).items():
                archive.writestr(name, data)

    write_whole(path, write)
