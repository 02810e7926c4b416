"""Getting a model from Hugging Face: only the files that we read, and only if we can run it."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
import huggingface_hub as hf
from huggingface_hub import errors
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import WeakFileLock, build_hf_headers, validate_repo_id
from tqdm import tqdm

from viz_attn.errors import InputError
from viz_attn.hub.config import read_json
from viz_attn.hub.foreign import is_foreign, megabytes_of, missing, read_config
from viz_attn.hub.tensors import INDEX, SINGLE, weight_files
from viz_attn.hub.tokenizer import SETTINGS, VOCABULARIES, vocabulary_files
from viz_attn.settings import limit
from viz_attn.text.wording import megabytes

OPTIONAL = (*SETTINGS, *VOCABULARIES[0])  # a model may lack these, but they count if it has them
SIGN_IN = "If this network shows a sign-in page in a browser, sign in there and try again."


@dataclass(frozen=True)
class Download:
    model: str
    folder: Path  # in Hugging Face's cache, and named after the revision
    sizes: dict[str, int]  # bytes by file, with the weights last
    absent: tuple[str, ...]  # of OPTIONAL

    @property
    def size(self) -> int:
        return sum(self.sizes.values())

    def run(self, progress: Callable[[int], None] | None = None) -> Path:
        """The model's folder. `progress` is told the bytes so far, and may raise to stop."""
        done = 0

        class Bar(tqdm):
            def __init__(self, *args: Any, **kwargs: Any) -> None:
                super().__init__(disable=True, initial=kwargs.get("initial", 0))

            def update(self, n: float | None = 1) -> None:
                self.n += n or 0
                if progress:
                    progress(done + int(self.n))

        repository, revision = self.folder.parents[1], self.folder.name
        lock = repository.parent / ".locks" / repository.name / "viz-attn.lock"
        with explained(self.model), WeakFileLock(lock):
            (marks := repository / ".no_exist" / revision).mkdir(parents=True, exist_ok=True)
            for name in self.absent:  # as the cache itself records it
                (marks / name).touch()
            for name, size in self.sizes.items():
                if not (self.folder / name).exists():
                    url = hf.hf_hub_url(self.model, name, revision=revision)
                    fetch(url, self.folder / name, size, Bar if progress else None)
                done += size
        return self.folder


def fetch(url: str, path: Path, size: int, bar: Any) -> None:
    """Into a file with no name, which the system takes back even if this process is killed.

    hf_hub_download would leave its pieces, and can be stopped only with Xet off for every caller.
    """
    with tempfile.TemporaryFile(dir=path.parent) as stream:
        shown: dict[str, Any] = {"displayed_filename": path.name, "tqdm_class": bar}
        http_get(url, stream, headers=build_hf_headers(), expected_size=size, **shown)
        stream.seek(0)
        whole = path.parents[2] / "arriving"  # one name, so that the next download replaces it
        try:
            with whole.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            whole.replace(path)
        finally:
            whole.unlink(missing_ok=True)


def on_disk(model: str) -> Path | None:
    """The model's folder, if all of it has been downloaded. Never uses the network."""
    with explained(model):
        validate_repo_id(model)
        config = hf.try_to_load_from_cache(model, "config.json")
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    present = [path.name for path in folder.iterdir()]
    # Another program may have fetched only some files. A tokenizer.json holds the added tokens.
    optional = SETTINGS[:1] if "tokenizer.json" in present else OPTIONAL
    if any(hf.try_to_load_from_cache(model, name) is None for name in optional):
        return None
    try:
        needed = [*vocabulary_files(present, read_config(folder)), *weight_files(folder)]
    except InputError:
        return None
    return folder if set(needed) <= set(present) else None


def plan(model: str) -> Download:
    """What there is to fetch. A model that we can't run is refused before its weights are."""
    with explained(model):
        cached = hf.try_to_load_from_cache(model, "config.json")  # known even when offline
        if isinstance(cached, str) and missing() and is_foreign(read_config(Path(cached).parent)):
            raise InputError(missing())
        present = files_of(model)
        folder = Path(hf.hf_hub_download(model, "config.json")).parent
        revision = folder.name
        megabytes_of(read_json(folder / "config.json"))
        if SINGLE not in present:
            if INDEX not in present:
                raise InputError(f"{model} has no {SINGLE}. Only safetensors are read.")
            hf.hf_hub_download(model, INDEX, revision=revision)
        if SETTINGS[0] in present:  # which names the tokenizer's class, and so its files
            hf.hf_hub_download(model, SETTINGS[0], revision=revision)
        config = read_config(folder)
        wanted = [*SETTINGS, *["generation_config.json"] * is_foreign(config)]
        settings = [name for name in wanted if name in present]
        sizes = {
            name: hf.hf_hub_download(model, name, revision=revision, dry_run=True).file_size or 0
            for name in [*settings, *vocabulary_files(present, config), *weight_files(folder)]
        }
    download = Download(model, folder, sizes, tuple(n for n in OPTIONAL if n not in present))
    if (mb := download.size / 1e6) > (most := limit("transformers_mb")):
        raise InputError(f"{model} is a download of {megabytes(mb)}, and the limit is {most:,} MB.")
    return download


def files_of(model: str) -> list[str]:
    validate_repo_id(model)
    try:
        return [file.rfilename for file in hf.model_info(model, timeout=20).siblings or []]
    except (ValueError, LookupError, TypeError, AttributeError) as error:  # not a model's JSON
        raise InputError(f"Something else answered in place of Hugging Face. {SIGN_IN}") from error


@contextmanager
def explained(model: str) -> Iterator[None]:
    try:
        yield
    except errors.HFValidationError as error:
        raise InputError(
            f"{model!r} is neither a folder nor a Hugging Face id such as distilbert/distilgpt2."
        ) from error
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        if status not in (401, 403, 404):
            advice = SIGN_IN if status in (302, 407, 511) else "Try later."
            raise InputError(f"Hugging Face answered with error {status}. {advice}") from error
        raise InputError(
            f"Hugging Face has no open transformer called {model}. Check the spelling; a private "
            "or gated one needs HF_TOKEN."
        ) from error
    except (httpx2.HTTPError, errors.LocalEntryNotFoundError, ConnectionError) as error:
        raise InputError(
            f"Hugging Face can't be reached, so {model} can't be downloaded: this computer seems "
            f"to be offline. {SIGN_IN} The bundled model, tiny, needs no network."
        ) from error
    except RuntimeError as error:  # from hf_xet, whose errors huggingface_hub passes on
        raise InputError(f"The download of {model} broke off. Try again. ({error})") from error
    except OSError as error:
        if error.errno is None:  # the library's own check of a file's length
            raise InputError(f"What arrived is not the file of {model}. {SIGN_IN}") from error
        raise InputError(f"{model} couldn't be saved: {error.strerror or error}") from error
