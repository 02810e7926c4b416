"""One multi-head layer, run on vectors that the user supplies."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from viz_attn import masks
from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError
from viz_attn.files.saved import write_keras
from viz_attn.results.maps import AttentionMaps
from viz_attn.settings import limit

if TYPE_CHECKING:
    from viz_attn.nn.lone_attention import LoneAttention


@dataclass(frozen=True, eq=False)
class AttentionLayer:
    network: "LoneAttention"

    @property
    def heads(self) -> int:
        return self.network.attention.heads

    @property
    def causal(self) -> bool:
        """It sees only the past, whatever else is masked."""
        return self.network.causal

    @property
    def widths(self) -> list[int]:
        """Of the vectors that become queries, keys and values."""
        return self.network.get_config()["widths"]

    def attend(
        self,
        x: ArrayLike,
        q_mask: ArrayLike | None = None,
        v_mask: ArrayLike | None = None,
        a_mask: masks.Mask = None,
        *,
        keys: ArrayLike | None = None,
        values: ArrayLike | None = None,
        tokens: Iterable[str] | None = None,
    ) -> AttentionMaps:
        """x (T, D) attends to itself, or to `keys` and `values`. In a mask, 0 hides.

        `q_mask` (T,) zeroes rows of the output, `v_mask` (keys,) hides keys from every query, and
        `a_mask` is "history_only" or a matrix (T, keys).
        """
        q = vectors("x", x, self.widths[0])
        k = vectors("keys", q if keys is None else keys, self.widths[1])
        v = vectors("values", k if values is None else values, self.widths[2])
        if len(k) != len(v):
            raise InputError(f"There are {len(k):,} keys but {len(v):,} values. Give one for each.")
        if (mb := self.heads * len(q) * len(k) * 4 / 1e6) > limit("maps_mb"):
            raise InputError(f"These maps would take {mb:,.0f} MB. Give fewer vectors.")
        visible = masks.visible(len(q), len(k), a_mask, v_mask)
        if self.causal:
            visible = visible & masks.visible(len(q), len(k), "history_only", None)
        rows = masks.checked(q_mask, (len(q),), "q_mask")
        output, weights = self.network.attention(
            q[None], k[None], v[None], q_mask=rows[None], a_mask=visible, return_weights=True
        )
        if not np.isfinite(output).all():
            raise InputError(
                "These vectors are so large that the layer overflows. Scale them down."
            )
        return AttentionMaps.from_arrays(
            weights[0], tokens, visible=visible, output=np.asarray(output[0])
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write one self-contained .keras file."""
        write_keras(path, self.network.save)


def vectors(name: str, given: ArrayLike, width: int) -> FloatArray:
    try:
        array = np.asarray(given)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} must be an array of shape (tokens, {width}).") from error
    rows = array[0] if array.ndim == 3 and len(array) == 1 else array
    if rows.ndim != 2 or rows.shape[1] != width or not len(rows):
        raise InputError(f"{name} has shape {array.shape}, but the layer takes (tokens, {width}).")
    if len(rows) > (most := limit("transformer_tokens")):
        raise InputError(f"{name} has {len(rows):,} vectors. Keep at most {most:,}.")
    if rows.dtype.kind not in "biuf" or not (abs(rows.astype(float)) < 3e38).all():
        raise InputError(f"{name} must hold real numbers, with no NaN or infinity.")
    return rows.astype(np.float32)
