"""From paths, folders and zips to a flat list of files, each known by what it really holds."""

import glob
import re
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path, PurePosixPath

from viz_attn.errors import InputError
from viz_attn.files.contents import Budget, blame
from viz_attn.settings import limit
from viz_attn.text.wording import megabytes

MOST_FILES = 2_000
MOST_NESTING = 3
REFUSALS = {
    "empty": "is empty. Copy or save it again.",
    "pointer": "is a Git LFS pointer, not the file itself. Run `git lfs pull` and try again.",
    "page": "is a web page, not the file itself. Download it again, by its raw link.",
    "pytorch": "is a PyTorch file. Only Keras and TensorFlow models open here: upload one of "
    "those.",
    "foreign": "is in a format for other runtimes. Upload the model as Keras saved it.",
    "archive": "is an archive, but not a zip. Unpack it, or pack the folder as a zip.",
    "broken": "is named like a model, but isn't one: it is damaged or cut off. Save it again.",
    "other": "is neither weights nor a vocabulary. Weights are .keras, .h5, a checkpoint or a "
    "SavedModel; a vocabulary is .json, .txt or a pickled Tokenizer.",
}
BY_CONTENT = {
    "empty": rb"\Z",
    "pointer": rb"version https://git-lfs",
    "page": rb"(?i)\s*<(!doctype )?html",
    "hdf5": rb"\x89HDF\r\n",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "pytorch": rb"\x80\x02\x8a\x0al\xfc\x9cF",
    "pickle": rb"\x80[\x02-\x05]|c\w+(\.\w+)*\n\w+\n(p\d|\()",
    "archive": rb"\x1f\x8b|Rar!|7z\xbc\xaf",
}
BY_NAME = {
    "index": r".*\.index",
    "data": r".*\.data-\d+-of-\d+",
    "graph": r"saved_model.*\.pb",
    "metadata": r"keras_metadata.*\.pb",
    "json": r".*\.json",
    "text": r".*\.(txt|vocab)|vocab(ulary)?",
    "pickle": r".*\.(pkl|pickle|p|joblib)",
    "pytorch": r".*\.(pt|pth)|pytorch_model.*",
    "foreign": r".*\.(onnx|tflite|safetensors|gguf|mlmodel)",
    "broken": r".*\.(h5|hdf5|keras|zip)",
    "beside": r"checkpoint|fingerprint\.pb|.*\.meta",  # TensorFlow writes these; nothing needs them
}


@dataclass(frozen=True)
class File:
    name: str  # as its owner knows it: "export.zip/variables/variables.index"
    path: Path
    kind: str
    chosen: bool  # given by name, not found in a folder or zip

    @property
    def refusal(self) -> str:
        return f"{self.name} {REFUSALS[self.kind]}" if self.kind in REFUSALS else ""


def identify(name: str, path: Path, chosen: bool) -> File:
    with path.open("rb") as stream:
        start = stream.read(64)
    base = PurePosixPath(name).name.lower()
    named = [kind for kind, pattern in BY_NAME.items() if re.fullmatch(pattern, base, re.DOTALL)]
    seen = [kind for kind, pattern in BY_CONTENT.items() if re.match(pattern, start)]
    if named[:1] == ["data"]:  # raw numbers may begin like anything
        seen = [kind for kind in seen if kind in ("empty", "pointer", "page")]
    return File(name, path, [*seen, *named, "other"][0], chosen)


def gather(paths: Sequence[Path], scratch: Path) -> list[File]:
    """Every file under the paths. Zips are unpacked into `scratch`, under names of our own."""
    budget, numbers = Budget(), count()

    def unpacked(file: File, depth: int) -> Iterator[File]:
        if file.kind != "zip":
            yield file
            return
        with blame(file.name), zipfile.ZipFile(file.path) as archive:
            members = [m for m in archive.infolist() if not m.is_dir() and visible(m.filename)]
            if any(re.fullmatch(r"[^/]+/data\.pkl", member.filename) for member in members):
                raise InputError(f"{file.name} {REFUSALS['pytorch']}")
            if depth == MOST_NESTING:
                raise InputError(f"{file.name} is a zip inside too many others. Unpack it first.")
            check_packing(file.name, members)
            budget.spend(sum(member.file_size for member in members), file.name)
            for member in members:
                target = scratch / str(next(numbers))
                with archive.open(member) as packed, target.open("wb") as loose:
                    shutil.copyfileobj(packed, loose, 2**20)
                name = f"{file.name}/{member.filename}".replace("\\", "/")
                yield from unpacked(identify(name, target, False), depth + 1)

    given = few(file for path in dict.fromkeys(paths) for file in files_at(path))
    if (mb := sum(file.path.stat().st_size for file in given) / 1e6) > limit("upload_mb"):
        raise InputError(
            f"These files take {megabytes(mb)}, and the limit is {limit('upload_mb'):,} MB. "
            "Give only the weights and the vocabulary, or raise VIZ_ATTN_MAX_UPLOAD_MB."
        )
    return few(inner for file in given for inner in unpacked(file, 0))


def files_at(path: Path) -> Iterator[File]:
    """A file, all that a folder holds, or both halves of the checkpoint with this prefix."""
    try:
        if path.is_dir():
            for inner in path.rglob("*"):
                name = inner.relative_to(path).as_posix()
                if inner.is_file() and visible(name):
                    yield identify(f"{path.resolve().name}/{name}", inner, False)
        elif path.is_file():
            yield identify(path.name, path, True)
        elif (index := Path(f"{path}.index")).is_file():
            for half in [index, *path.parent.glob(f"{glob.escape(path.name)}.data-*")]:
                yield identify(half.name, half, True)
        else:
            raise InputError(f"There is no file or folder {path}. Check the path.")
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from error


def visible(name: str) -> bool:
    """Not one of the files that macOS, git and notebooks leave about."""
    return not re.search(r"(^|/)(\.[^./]|__MACOSX/)", name)


def few(files: Iterator[File]) -> list[File]:
    found = list(islice(files, MOST_FILES + 1))
    if len(found) > MOST_FILES:
        raise InputError(f"There are over {MOST_FILES:,} files here. Give only the model's.")
    return sorted(found, key=lambda file: file.name)


def check_packing(name: str, members: list[zipfile.ZipInfo]) -> None:
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{name} needs a password. Unpack it, and upload its files.")
    # Python bounds how far these two expand, but not bzip2 or LZMA.
    if {m.compress_type for m in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise InputError(f"{name} uses an unusual compression. Unpack it, and upload its files.")
