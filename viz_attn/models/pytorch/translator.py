"""An encoder-decoder: from a source to its output, and the attention of all three parts."""

import copy
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import pairwise
from os.path import commonprefix
from typing import Any

import numpy as np
from cachetools import LRUCache
from torch import Tensor

from viz_attn.arrays import BoolArray, FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.models.pytorch.runner import Runner
from viz_attn.models.pytorch.tap import Tap
from viz_attn.models.pytorch.twin import Stack, rows_of
from viz_attn.models.transformer import Transformer
from viz_attn.results.maps import AttentionMaps
from viz_attn.text.tokens import Text, Tokens, TransformerSubwords, failing_as

KEPT_MB, SPARE_TOKENS = 100, 40  # an output may have twice its source's tokens, and these
LACKS = {
    "mask": "An encoder-decoder runs only under its own masks.",
    "off": "An encoder-decoder has three kinds of heads, and they can't be switched off.",
}
LACKS |= dict.fromkeys(
    ["vectors", "output"], "The steps follow one text, and an encoder-decoder has two."
)


@dataclass
class Encoded:
    output: Any  # the encoder's
    weights: FloatArray
    visible: BoolArray
    greedy: IntArray | None = None


@dataclass(eq=False, repr=False)
class Translator(Transformer):
    forward: Runner
    _: KW_ONLY
    encoder: Stack
    decoder: Stack  # the whole model, given the encoder's output
    targets: TransformerSubwords  # which may split and mark a text unlike a source's tokenizer
    start: int
    shift: Callable[[Tensor], Tensor] | None  # the model's own, from labels to what is fed
    encoded: LRUCache[Any, Encoded] = field(
        default_factory=lambda: LRUCache(KEPT_MB * 10**6, size_of)
    )

    translates = True

    def attend(  # type: ignore[override]
        self,
        text: Text | Tokens,
        *masks: Any,
        part: str = "cross",
        target: str | None = None,
        **how: Any,
    ) -> AttentionMaps:
        """The "cross", "encoder" or "decoder" part, which carries the other two.

        The output is the `target`, or else the model's own, token by likeliest token.
        """
        if masks or how:
            raise InputError(f"{LACKS['mask']} It takes only part= and target=.")
        source = text if isinstance(text, Tokens) else self.tokenize(text)
        encoded, notes, start = self.encode(source.ids), [], self.start
        if target is None and not self.decoder.module.can_generate():
            written, start = source, self.start_of(source.ids)
            notes.append("this model writes nothing, so its decoder reads the source again")
        elif target is None:
            written = self.spelled(self.write(source.ids, encoded))
            if len(written) == self.most_written(source.ids):
                notes.append(f"the output was stopped after {len(written):,} tokens")
        else:
            self.need("target")
            rows = rows_of(self.decoder.module.base_model.get_decoder())
            written = self.known(self.targets.encode(target, self.max_tokens), rows)
            if written.spans[-1][0] < written.spans[-1][1]:  # no end token to be left out
                written = self.targets.encode(target, self.max_tokens - 1).padded(0, 1, self.start)
            start = self.start_of(written.ids)
        fed = written.padded(1, 0, start).take(np.arange(len(written)))
        fed = replace(fed, pair=False, labels=(self.name_of(start), *fed.labels[1:]))
        tap = Tap(places := self.decoder.places, until=places[max(places)])
        self.decoder.run(tap, **self.given(source.ids, encoded), decoder_input_ids=fed.ids)
        parts = {"cross": self.decoder.maps(tap, "cross"), "decoder": self.decoder.maps(tap)}
        parts["encoder"] = encoded.weights, encoded.visible
        weights = {name: maps[0] for name, maps in parts.items()}
        visible = {name: maps[1] for name, maps in parts.items()}
        return AttentionMaps.of_parts(part, source, fed, weights, visible, notes)

    def start_of(self, labels: IntArray) -> int:
        """As in training. MBart starts with its output's last token, which is the language."""
        if self.shift is None:
            return self.start
        with self.decoder.turn():
            return int(self.shift(self.decoder.rows(labels))[0, 0])

    def encode(self, ids: IntArray) -> Encoded:
        """Once for each source, unless its owner has trained or moved the model since."""
        tensors = [*self.decoder.module.parameters()]
        state = [(p.data_ptr(), p.is_inference() or p._version, sample(p)) for p in tensors]
        own = self.encoder.words.weight.detach()[ids.tolist()]
        key = ids.tobytes(), hash((*state, sample(own, own.numel())))
        with self.decoder.lock:
            encoded = self.encoded.get(key)
        if encoded is None:
            output = self.encoder.run(tap := Tap(self.encoder.places), **self.encoder.reading(ids))
            encoded = Encoded(output, *self.encoder.maps(tap))
            encoded.weights.flags.writeable = False  # every caller gets the same array
            with self.decoder.lock:
                self.encoded[key] = encoded
        return encoded

    def write(self, ids: IntArray, encoded: Encoded) -> IntArray:
        if encoded.greedy is None:
            plain = {"do_sample": False, "num_beams": 1, "num_return_sequences": 1}
            most = {"max_length": 1 + self.most_written(ids), "max_new_tokens": None}
            settings = copy.deepcopy(self.decoder.module.generation_config)
            settings.update(**plain, **most, return_dict_in_generate=False)
            with self.decoder.turn():
                rows = self.decoder.module.generate(None, settings, **self.given(ids, encoded))
            encoded.greedy = rows[0, 1:].cpu().numpy().astype(np.int32)
        return encoded.greedy

    def most_written(self, source: IntArray) -> int:
        return min(self.max_tokens - 1, 2 * len(source) + SPARE_TOKENS)

    def given(self, ids: IntArray, encoded: Encoded) -> dict[str, Any]:
        """`generate` writes into the encoder's output, so each run has its own."""
        everything = self.encoder.reading(ids)["attention_mask"]
        return {"encoder_outputs": copy.copy(encoded.output), "attention_mask": everything}

    def spelled(self, ids: IntArray) -> Tokens:
        """The ids as they were written, since their text may be split in another way."""
        each, added, found = ids.tolist(), self.targets.special_ids, []
        with failing_as("The tokenizer can't spell what the model wrote"):
            *_, text = texts = [self.targets.backend.decode(each[:n]) for n in range(len(each) + 1)]
        ends = [len(commonprefix([begun, text])) for begun in texts]  # noqa: RUF071
        for i, (start, end) in zip(each, pairwise(ends), strict=True):
            start = end if (name := self.name_of(i)) == "▁" else start  # as when it is typed
            end = min(max(end, start + 1), len(text))  # one that ends no character shares the next
            found.append(((start, end), i in added or start == end, name))
        return self.targets.tied(text, ids, found)

    def name_of(self, token_id: int) -> str:
        return self.targets.backend.id_to_token(token_id) or f"<{token_id}>"


def sample(tensor: Tensor, count: int = 64) -> bytes:
    """Some of its values, since fused optimisers and writes to `data` leave its version alone."""
    step = (tensor.numel() // count) | 1  # odd, or they might all lie in one column
    return tensor.detach().flatten()[::step].float().cpu().numpy().tobytes()


def size_of(encoded: Encoded) -> int:
    """A larger one than all the room still stays, alone."""
    return min(encoded.weights.nbytes + encoded.output[0].nbytes + 10_000, KEPT_MB * 10**6)
