"""Attention that was saved with `numpy.savez`. Nothing in the file is unpickled."""

import math
import sys
import zipfile
from os import PathLike
from typing import IO, Any

from numpy.lib import format as npy
from numpy.typing import NDArray

from viz_attn.errors import InputError
from viz_attn.files.gather import check_packing
from viz_attn.files.vectors import read_header
from viz_attn.results.maps import AttentionMaps
from viz_attn.settings import limit
from viz_attn.text.wording import megabytes

# Each argument of AttentionMaps.from_arrays, and the names that it may be saved under.
NAMES = {
    "weights": ("weights", "attention", "attentions", "arr_0"),
    "tokens": ("tokens", "query_tokens", "arr_1"),
    "key_tokens": ("key_tokens", "arr_2"),
    "visible": ("visible",),
}
RECIPE = "Save it with numpy.savez(path, weights=weights, tokens=tokens)."


def load_maps(file: str | PathLike[str] | IO[bytes]) -> AttentionMaps:
    """An `.npz` of `weights` and, if it has them, `tokens`, `key_tokens` and `visible`."""
    try:
        with zipfile.ZipFile(file) as archive:
            check_packing("The file", archive.infolist())
            arrays = {name: _read(archive, member) for name, member in _members(archive).items()}
    except InputError:
        raise
    except Exception as error:  # parsers fail in every way on broken bytes
        raise InputError(f"The file can't be read as an .npz ({error}). {RECIPE}") from error
    return AttentionMaps.from_arrays(
        arrays["weights"],
        _tokens("tokens", arrays.get("tokens")),
        key_tokens=_tokens("key_tokens", arrays.get("key_tokens")),
        visible=arrays.get("visible"),
    )


def _members(archive: zipfile.ZipFile) -> dict[str, str]:
    saved = {member.lower().removesuffix(".npy"): member for member in archive.namelist()}
    members = {
        name: saved[alias]
        for name, aliases in NAMES.items()
        for alias in reversed(aliases)  # the first name wins
        if alias in saved
    }
    if "weights" not in members:
        found = ", ".join(list(saved)[:8])[:200] or "nothing"
        raise InputError(f"The file has no array named weights. It holds {found}. {RECIPE}")
    return members


def _read(archive: zipfile.ZipFile, member: str) -> NDArray[Any]:
    """The header is checked first, since a tiny file can declare a huge array."""
    with archive.open(member) as stream:
        shape, _, dtype = read_header(member, stream)
        if (mb := math.prod(shape) * max(dtype.itemsize, 4) / 1e6) > (most := limit("maps_mb")):
            raise InputError(
                f"{member} unpacks to {megabytes(mb)}, past the limit of {most:,} MB. "
                "Save fewer layers or tokens."
            )
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False)


def _tokens(name: str, array: NDArray[Any] | None) -> list[str] | None:
    if array is None:
        return None
    count = array.size
    if not 0 < count <= limit("maps_tokens") or array.shape not in ((count,), (1, count)):
        raise InputError(f"{name} has shape {array.shape}. Give one string for each token.")
    if array.dtype.kind not in "USiu":
        raise InputError(f"{name} holds values of type {array.dtype}. It must hold strings.")
    if array.dtype.kind == "U" and array.view(f"{array.dtype.str[0]}u4").max() > sys.maxunicode:
        raise InputError(f"{name} holds characters that are not Unicode. {RECIPE}")
    items = array.ravel().tolist()
    return [
        item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in items
    ]
