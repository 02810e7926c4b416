"""Getting a model from Hugging Face: only the files that we read, and only if we can run it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
import huggingface_hub as hf
from huggingface_hub import constants, errors
from huggingface_hub.utils import validate_repo_id
from tqdm import tqdm

from viz_attn.errors import InputError
from viz_attn.hub.config import read_json
from viz_attn.hub.families import blueprint_of
from viz_attn.hub.tensors import INDEX, SINGLE, weight_files
from viz_attn.hub.tokenizer import SETTINGS, vocabulary_files
from viz_attn.settings import limit
from viz_attn.text.wording import megabytes


@dataclass(frozen=True)
class Download:
    model: str
    revision: str
    sizes: dict[str, int]  # bytes by file, with the weights last

    @property
    def size(self) -> int:
        return sum(self.sizes.values())

    def run(self, progress: Callable[[int], None] | None = None) -> Path:
        """The model's folder. `progress` is told the bytes so far, and may raise to stop."""
        done = 0
        if progress:  # Xet reports from its own threads, where raising is no way to stop it
            constants.HF_HUB_DISABLE_XET = True

        class Bar(tqdm):
            def __init__(self, *args: Any, **kwargs: Any) -> None:
                super().__init__(disable=True, initial=kwargs.get("initial", 0))

            def update(self, n: float | None = 1) -> None:
                self.n += n or 0
                if progress:
                    progress(done + int(self.n))

        with explained(self.model):
            for name, size in self.sizes.items():
                path = hf.hf_hub_download(
                    self.model, name, revision=self.revision, tqdm_class=Bar if progress else None
                )
                done += size
        return Path(path).parent


def on_disk(model: str) -> Path | None:
    """The model's folder, if all of it has been downloaded. Never uses the network."""
    with explained(model):
        validate_repo_id(model)
        config = hf.try_to_load_from_cache(model, "config.json")
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    present = [path.name for path in folder.iterdir()]
    try:
        needed = [*vocabulary_files(present), *weight_files(folder)]
    except InputError:
        return None
    return folder if set(needed) <= set(present) else None


def plan(model: str) -> Download:
    """What there is to fetch. A model that we can't run is refused before its weights are."""
    with explained(model):
        present = [file.rfilename for file in hf.model_info(model, timeout=20).siblings or []]
        folder = Path(hf.hf_hub_download(model, "config.json")).parent
        revision = folder.name
        blueprint_of(read_json(folder / "config.json"))
        if SINGLE not in present:
            if INDEX not in present:
                raise InputError(f"{model} has no {SINGLE}. Only safetensors are read.")
            hf.hf_hub_download(model, INDEX, revision=revision)
        settings = [name for name in SETTINGS if name in present]
        sizes = {
            name: hf.hf_hub_download(model, name, revision=revision, dry_run=True).file_size or 0
            for name in [*settings, *vocabulary_files(present), *weight_files(folder)]
        }
    download = Download(model, revision, sizes)
    if (mb := download.size / 1e6) > (most := limit("transformers_mb")):
        raise InputError(f"{model} is a download of {megabytes(mb)}, and the limit is {most:,} MB.")
    return download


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
            raise InputError(f"Hugging Face answered with error {status}. Try later.") from error
        raise InputError(
            f"Hugging Face has no open transformer called {model}. Check the spelling; a private "
            "or gated one needs HF_TOKEN."
        ) from error
    except (httpx2.HTTPError, errors.LocalEntryNotFoundError, ConnectionError) as error:
        raise InputError(
            f"Hugging Face can't be reached, so {model} can't be downloaded: this computer seems "
            "to be offline. The bundled model, tiny, needs no network."
        ) from error
    except RuntimeError as error:  # from hf_xet, whose errors huggingface_hub passes on
        raise InputError(f"The download of {model} broke off. Try again. ({error})") from error
    except OSError as error:
        raise InputError(f"{model} couldn't be saved: {error.strerror or error}") from error
