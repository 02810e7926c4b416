"""A combination of masks, from which come both its arrays and the Keras that builds them."""

from dataclasses import dataclass, replace

from viz_attn import masks
from viz_attn.arrays import BoolArray

Edit = tuple[int, int, int]  # query, key, and 1 for visible


@dataclass(frozen=True)
class MaskRecipe:
    tokens: int  # the real ones
    order: str = "causal"  # or "prefix", or "none"
    prefix: int = 0  # real tokens that everyone sees, under that order
    reach: int | None = None  # of a sliding window
    left: int = 0  # padding
    right: int = 0
    hides_keys: bool = True  # whether the padding is passed as v_mask
    silences_queries: bool = True  # and as q_mask
    edits: tuple[Edit, ...] = ()  # counted from the first real token, so they move with the text

    @property
    def length(self) -> int:
        return self.left + self.tokens + self.right

    @property
    def real(self) -> BoolArray:
        return masks.padding(self.tokens, self.left, self.right)

    @property
    def v_mask(self) -> BoolArray | None:
        return self.real if self.hides_keys else None

    @property
    def q_mask(self) -> BoolArray | None:
        return self.real if self.silences_queries else None

    @property
    def cells(self) -> list[Edit]:
        """The edits that fall inside the matrix, by row and column."""
        moved = [(i + self.left, j + self.left, bool(value)) for i, j, value in self.edits]
        return [(i, j, value) for i, j, value in moved if 0 <= min(i, j) <= max(i, j) < self.length]

    @property
    def a_mask(self) -> BoolArray:
        n = self.length
        if self.order == "prefix":
            mask = masks.prefix(n, self.left + self.prefix)
        else:
            mask = masks.visible(n, n, self.order)
        if self.reach is not None:
            mask &= masks.window(n, self.reach)
        for i, j, value in self.cells:
            mask[i, j] = value
        return mask

    def flipped(self, cells: set[tuple[int, int]]) -> tuple[Edit, ...]:
        """The edits that result from flipping these cells of `a_mask`. Flipping back undoes one."""
        mask, unedited = self.a_mask, replace(self, edits=()).a_mask
        edits = {(i, j): int(value) for i, j, value in self.edits}
        for i, j in cells:
            place = (i - self.left, j - self.left)
            if mask[i, j] != unedited[i, j]:
                del edits[place]
            else:
                edits[place] = int(not mask[i, j])
        return tuple((*place, value) for place, value in sorted(edits.items()))

    def keras_code(self, heads: int, head_size: int) -> str:
        n, padded = self.length, self.length > self.tokens
        order = {
            "none": f'ops.ones(({n}, {n}), "bool")  # everyone sees everyone',
            "causal": "key <= query  # causal",
            "prefix": f"(key <= query) | (key < {self.left + self.prefix})  # prefix, then causal",
        }
        lines = [
            "from keras import ops, random",
            "from viz_attn.nn import MultiHeadAttention",
            "",
            f"query, key = ops.arange({n})[:, None], ops.arange({n})[None, :]",
            f"a_mask = {order[self.order]}",
        ]
        if self.reach is not None:
            lines += [f"a_mask &= ops.abs(query - key) <= {self.reach}  # sliding window"]
        if self.cells:
            places, values = [[i, j] for i, j, _ in self.cells], [v for _, _, v in self.cells]
            lines += [f"a_mask = ops.scatter_update(a_mask, {places}, {values})  # your edits"]
        given = {"q_mask=real": self.silences_queries, "v_mask=real": self.hides_keys}
        arguments = [argument for argument, used in given.items() if used and padded]
        if arguments:
            test = f"(key >= {self.left}) & (key < {self.left + self.tokens})"
            lines += [f"real = {test}  # for a batch: ops.not_equal(ids, padding_id)"]
        lines += [
            "",
            f"x = random.normal((1, {n}, {heads * head_size}))  # in place of your token vectors",
            f"layer = MultiHeadAttention(heads={heads}, head_size={head_size})",
            f"output, weights = layer(x, x, x, {', '.join([*arguments, 'a_mask=a_mask'])}, "
            "return_weights=True)",
        ]
        return "\n".join(lines)
