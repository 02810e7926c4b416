"""Attention that was saved with `numpy.savez`. Nothing in the file is unpickled."""

import math
import sys
import zipfile
from dataclasses import replace
from os import PathLike
from typing import IO, Any

from numpy.lib import format as npy
from numpy.typing import NDArray

from viz_attn.errors import InputError
from viz_attn.files.gather import check_packing
from viz_attn.files.vectors import header_of, read_header
from viz_attn.results.maps import AttentionMaps
from viz_attn.settings import limit
from viz_attn.text.wording import listed, megabytes

# Each argument of AttentionMaps.from_arrays, and the names that it may be saved under.
NAMES = {
    "weights": ("weights", "attention", "attentions", "arr_0"),
    "tokens": ("tokens", "query_tokens", "arr_1"),
    "key_tokens": ("key_tokens", "arr_2"),
    "visible": ("visible",),
}
RECIPE = "Save it with numpy.savez(path, weights=weights, tokens=tokens)."


def load_maps(file: str | PathLike[str] | IO[bytes]) -> AttentionMaps:
    """An `.npz` of `weights` and, if it has them, `tokens`, `key_tokens` and `visible`.

    The caption names any other arrays.
    """
    try:
        with zipfile.ZipFile(file) as archive:
            check_packing("The file", archive.infolist())
            members = _members(archive)
            arrays = {name: _read(archive, member) for name, member in members.items()}
            others = [member for member in archive.namelist() if member not in members.values()]
            if "key_tokens" not in members:
                _refuse_other_tokens(archive, others, arrays["weights"].shape[-2:])
    except InputError:
        raise
    except Exception as error:  # parsers fail in every way on broken bytes
        raise InputError(f"The file can't be read as an .npz ({error}). {RECIPE}") from error
    maps = AttentionMaps.from_arrays(
        arrays["weights"],
        _tokens("tokens", arrays.get("tokens")),
        key_tokens=_tokens("key_tokens", arrays.get("key_tokens")),
        visible=arrays.get("visible"),
    )
    unread = listed([member.removesuffix(".npy") for member in others])
    return replace(maps, notes=(f"not read from the file: {unread}",)) if others else maps


def _refuse_other_tokens(
    archive: zipfile.ZipFile, others: list[str], sides: tuple[int, ...]
) -> None:
    """Strings that would fit along the map may be its keys, and then it is no self-attention."""
    for member in (member for member in others if member.endswith(".npy")):
        with archive.open(member) as stream:
            shape, _, dtype = header_of(stream)
        if dtype.kind in "USO" and shape and math.prod(shape) in sides:
            raise InputError(
                f"The file has an array {member.removesuffix('.npy')[:60]}, which may hold tokens. "
                "Save the queries' as tokens and the keys' as key_tokens, and leave out any others."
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
