"""Attention that was saved with `numpy.savez`. Nothing in the file is unpickled."""

import io
import json
import math
import sys
import zipfile
from dataclasses import replace
from os import PathLike
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from viz_attn.errors import InputError
from viz_attn.files.gather import check_packing
from viz_attn.files.vectors import header_of, read_header
from viz_attn.results.maps import AttentionMaps
from viz_attn.settings import limit
from viz_attn.text.passages import Passage
from viz_attn.text.tokens import checked
from viz_attn.text.wording import listed, megabytes

# Each argument of AttentionMaps.from_arrays, and the names that it may be saved under.
NAMES = {
    "weights": ("weights", "attention", "attentions", "cross", "cross_attentions", "arr_0"),
    "tokens": ("tokens", "query_tokens", "arr_1"),
    "key_tokens": ("key_tokens", "arr_2"),
    "visible": ("visible",),
    # An encoder-decoder's weights are its cross-attention, and these stand beside them.
    "encoder": ("encoder", "encoder_attentions"),
    "decoder": ("decoder", "decoder_attentions"),
    "encoder_visible": ("encoder_visible",),
    "decoder_visible": ("decoder_visible",),
    "passages": ("passages",),  # in our own files: the texts, and the tokens' places in them
}
RECIPE = "Save it with numpy.savez(path, weights=weights, tokens=tokens)."


def load_maps(file: str | PathLike[str] | IO[bytes]) -> AttentionMaps:
    """An `.npz` of `weights` and, if it has them, `tokens`, `key_tokens` and `visible`.

    With `encoder` and `decoder` it is an encoder-decoder's. The caption names any other arrays.
    """
    try:
        with zipfile.ZipFile(file) as archive:
            check_packing("The file", archive.infolist())
            members = _members(archive)
            arrays = {name: _read(archive, member) for name, member in members.items()}
            others = [member for member in archive.namelist() if member not in members.values()]
            if "key_tokens" not in members:
                _refuse_other_tokens(archive, others, arrays["weights"].shape[-2:])
        sides = _passages(arrays["passages"]) if "passages" in arrays else []
    except InputError:
        raise
    except Exception as error:  # parsers fail in every way on broken bytes
        raise InputError(f"The file can't be read as an .npz ({error}). {RECIPE}") from error
    unread = listed([member.removesuffix(".npy") for member in others])
    notes = (f"not read from the file: {unread}",) if others else ()
    tokens, keys = (_tokens(name, arrays.get(name)) for name in ("tokens", "key_tokens"))
    if found := [part for part in ("encoder", "decoder") if part in arrays]:
        if len(found) == 1:
            raise InputError(f"The file has only {found[0]}. Save encoder, decoder and cross.")
        return _encoder_decoder(arrays, tokens, keys, sides, notes)
    weights, visible = arrays["weights"], arrays.get("visible")
    maps = AttentionMaps.from_arrays(weights, tokens, key_tokens=keys, visible=visible)
    return _with(maps, notes, *sides[:2]) if sides else replace(maps, notes=notes)


def to_npz(maps: AttentionMaps) -> bytes:
    """Every head of every part, as `load_maps` reads it."""
    maps = maps.parts.get("cross", maps)
    sides = [side for side in (maps.queries, maps.source) if side]
    passages = json.dumps([[side.text, side.tokens, side.spans] for side in sides]).encode()
    arrays: dict[str, Any] = {"weights": maps.weights, "visible": maps.visible}
    arrays |= dict(zip(("tokens", "key_tokens"), (side.tokens for side in sides), strict=False))
    for other in maps.others:
        arrays |= {other.part: other.weights, f"{other.part}_visible": other.visible}
    np.savez_compressed(stream := io.BytesIO(), passages=np.frombuffer(passages, "u1"), **arrays)
    return stream.getvalue()


def _encoder_decoder(
    arrays: dict[str, NDArray[Any]],
    tokens: list[str] | None,
    keys: list[str] | None,
    sides: list[Passage],
    notes: tuple[str, ...],
) -> AttentionMaps:
    """If `tokens` has one more than the decoder was fed, that last one is left out."""
    cross, encoder, decoder = (
        AttentionMaps.from_arrays(arrays[name], visible=arrays.get(f"{prefix}visible"))
        for name, prefix in (("weights", ""), ("encoder", "encoder_"), ("decoder", "decoder_"))
    )
    rows, columns = cross.weights.shape[2:]
    if tokens and len(tokens) == rows + 1:
        tokens = tokens[:-1]
    if len(sides) != 2:
        sides = [Passage.of(tokens or range(rows)), Passage.of(keys or range(columns))]
    fed, source = sides
    return AttentionMaps.together(
        _with(cross, notes, fed, source), _with(encoder, notes, source), _with(decoder, notes, fed)
    )


def _with(
    maps: AttentionMaps, notes: tuple[str, ...], queries: Passage, source: Passage | None = None
) -> AttentionMaps:
    """On these passages, which must fit."""
    if (counts := (len(queries.tokens), len((source or queries).tokens))) != maps.weights.shape[2:]:
        raise InputError(
            f"Weights of shape {maps.weights.shape} don't fit {counts[0]:,} queries and "
            f"{counts[1]:,} keys. tokens are the queries or the output, and key_tokens the source."
        )
    read = queries.text, queries.tokens, queries.spans
    return AttentionMaps(*read, maps.weights, maps.visible, source=source, notes=notes)


def _passages(array: NDArray[Any]) -> list[Passage]:
    """Tokens that were read once have lost their Ġ and ##, so they can't be read again."""
    sides = []
    for text, tokens, spans in json.loads(array.tobytes()):
        places = np.array(spans, int).reshape(len(tokens), 2).clip(0, len(checked(text))).tolist()
        sides.append(Passage(text, tuple(map(checked, tokens)), tuple(map(tuple, places))))
    return sides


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
    if array.dtype.kind == "S":
        return [item.decode(errors="replace") for item in array.flat]
    return list(map(str, array.flat))
