"""What a transformer's task head reads, for many texts at once, with its gradients.

Texts are packed end to end, so only attention itself meets any padding. The last block goes on
with just the token that the head reads, and no parameter gets a gradient.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import tensorflow as tf
from tensorflow import Tensor

from viz_attn.arrays import BoolArray, FloatArray, IntArray
from viz_attn.nn.attention import split
from viz_attn.nn.forward import Forward, in_turn, traced
from viz_attn.runs import NEARLY_SHUT, STEEPNESS, Found, Question, gated_parts

HIDDEN = -1e30
BATCH_TOKENS, BATCH_CELLS = 2_048, 2 * 512**2
# Tokens × layers × width. Past it, a block is run again for its gradient, and not held.
HELD = 512 * 4 * 768


class Batch:
    def __init__(self, questions: Sequence[Question]) -> None:
        self.texts = texts = [question.inputs for question in questions]
        self.lengths = lengths = np.array([len(text.ids) for text in texts], np.int32)
        self.real = np.arange(lengths.max()) < lengths[:, None]  # (B, T)
        self.read = np.array([question.read for question in questions], np.int32)
        self.positions = texts[lengths.argmax()].positions  # rotary ones are alike in every text
        self.spread = (self.real.cumsum().reshape(self.real.shape) - 1).astype(np.int32)  # (B, T)
        self.packed = np.flatnonzero(self.real).astype(np.int32)  # (N,) places in B × T
        self.hiding = np.full((len(texts), 1, lengths.max(), lengths.max()), HIDDEN, np.float32)
        for hiding, text, n in zip(self.hiding[:, 0], texts, lengths, strict=True):
            hiding[:n, :n][text.visible] = 0
        heads = np.stack([text.head_mask for text in texts], 1)
        self.on = heads[..., None, None].astype(np.float32)  # (layers, B, heads, 1, 1)

    def each(self, name: str) -> IntArray:
        return np.concatenate([getattr(text, name) for text in self.texts], dtype=np.int32)

    def found(
        self, logits: FloatArray, weights: list[Tensor], slopes: Tensor = None
    ) -> list[Found]:
        rows = np.stack(weights, 1)
        by = None if slopes is None else np.asarray(slopes)
        return [
            Found(logits[b], rows[b, ..., :n], None if by is None else by[b, :n])
            for b, n in enumerate(self.lengths)
        ]


class Answering:
    """With `even`, every query spreads its weight evenly over what it sees."""

    def __init__(self, forward: Forward, even: bool = False) -> None:
        self.forward, self.even, b = forward, even, forward.network.blueprint
        self.layers, self.held = b.layers, HELD // (b.layers * b.width)
        x, whole = tf.TensorSpec([None, b.width]), tf.TensorSpec([None], tf.int32)
        places = tf.TensorSpec([None, None], tf.int32), whole, whole, whole
        changes = tf.TensorSpec([None, 1, None, None]), tf.TensorSpec([None, b.heads, None, 1])
        self._embed = traced(forward.network.embed, whole, whole, whole, tf.TensorSpec([None, 1]))
        self._features = traced(forward.network.features, x)
        self._blocks = [
            forward.for_any_block(partial(self._block, last), x, *changes, *places)
            for last in (False, True)
        ]

    def logits(self, question: Question) -> FloatArray:
        if question.inputs.all_speak:
            return next(self.read([question])).logits
        return self.forward.logits(self.forward.features(*question))[0]

    def read(self, questions: Sequence[Question]) -> Iterator[Found]:
        for batch in batches(questions, BATCH_TOKENS):
            with in_turn(batch.lengths.max()):
                features, weights = self._rise(batch, self._start(batch), batch.hiding)
            yield from batch.found(self.forward.logits(features.numpy()), weights)

    def contributions(
        self, questions: Sequence[Question], aim: Callable[[FloatArray], FloatArray]
    ) -> Iterator[Found]:
        for batch in batches(questions, self.held):
            flow = tf.ones(batch.real.shape)
            with in_turn(batch.lengths.max()):
                with tf.GradientTape(watch_accessed_variables=False) as tape:
                    tape.watch(flow)
                    features, weights = self._rise(batch, self._start(batch), batch.hiding, flow)
                logits = self.forward.logits(features.numpy())
                toward = np.array([self.forward.toward(aim(each)) for each in logits])
                slopes = tape.gradient(features, flow, tf.constant(toward))
            yield from batch.found(logits, weights, slopes)

    def gated(
        self, question: Question, words: BoolArray, scales: FloatArray, direction: FloatArray
    ) -> Iterator[Found]:
        n, done, toward = len(words), 0, self.forward.toward(direction)
        others, fading = gated_parts(question, words)
        for batch in batches([question] * len(scales), self.held):
            some, done = scales[done : done + len(batch.texts)], done + len(batch.texts)
            own = tf.constant(np.repeat(some[:, None], n, 1), tf.float32)  # (B, T)
            with in_turn(n):
                with tf.GradientTape(watch_accessed_variables=False) as tape:
                    tape.watch(own)
                    gates = tf.where(words, gate(own), 1)
                    bias = batch.hiding + tf.math.log(gates)[:, None, None] * others
                    x = self._start(batch, tf.reshape(tf.where(fading, own, 1), (-1, 1)))
                    features, weights = self._rise(batch, x, bias)
                    margins = features * toward
                slopes = tape.gradient(margins, own)
            yield from batch.found(self.forward.logits(features.numpy()), weights, slopes)

    def head_effects(self, question: Question, direction: FloatArray) -> Iterator[FloatArray]:
        """A layer's variants share all that is below it."""
        inputs, alone = question.inputs, Batch([question])
        x, toward = self._start(alone), self.forward.toward(direction)
        before = self._rise(alone, x, alone.hiding)[0].numpy()
        for layer in range(self.layers):
            variants = [Question(each, question.read) for each in inputs.without_each_head(layer)]
            found = []
            with in_turn(len(inputs.ids)):
                for batch in batches(variants, BATCH_TOKENS):
                    copies = tf.tile(x, (len(batch.texts), 1))
                    found.append(self._rise(batch, copies, batch.hiding, first=layer)[0])
                x = self._step(alone, layer, x, alone.hiding, alone.on[layer])[0]
            yield (before - np.concatenate(found)) @ toward

    def _start(self, batch: Batch, scales: Tensor = None) -> Tensor:
        scales = tf.ones((1, 1)) if scales is None else scales
        return self._embed(*map(batch.each, ("ids", "positions", "segments")), scales)

    def _rise(
        self, batch: Batch, x: Tensor, bias: Tensor, flow: Tensor = None, first: int = 0
    ) -> tuple[Tensor, list[Tensor]]:
        """From the stream below one layer to the features, and each layer's weights."""
        weights, bias = [], tf.convert_to_tensor(bias)
        for layer in range(first, self.layers):
            step = partial(self._step, batch, layer)
            step = tf.recompute_grad(step) if len(batch.packed) > self.held else step
            on = tf.constant(batch.on[layer])
            x, row = step(x, bias, on if flow is None else on * flow[:, None, :, None])
            weights.append(row)
        return self._features(x), weights

    def _step(self, batch: Batch, layer: int, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        block, parameters = self._blocks[layer == self.layers - 1], self.forward.parameters[layer]
        return block(parameters, *inputs, batch.spread, batch.packed, batch.read, batch.positions)

    def _block(
        self,
        last: bool,
        x: Tensor,  # (N, width)
        bias: Tensor,  # (B, 1, T, T), on the scores
        flow: Tensor,  # (B, heads, T or 1, 1), a factor on the values
        spread: Tensor,
        packed: Tensor,
        read: Tensor,
        positions: Tensor,
    ) -> tuple[Tensor, Tensor]:
        block = self.forward.block
        a, h = block.attention, block.attention_norm(x) if block.norm_first else x
        q = a.turn(split(tf.gather(a.q_dense(h), spread), a.heads), positions)
        k = a.share(a.turn(split(tf.gather(a.k_dense(h), spread), a.key_heads), positions))
        v = a.share(split(tf.gather(a.v_dense(h), spread), a.key_heads))
        if last:
            q, bias = (tf.gather(t, read[:, None], axis=2, batch_dims=1) for t in (q, bias))
            x = tf.gather(x, spread[:, 0] + read)
        scores = tf.matmul(q * (0 if self.even else a.scale), k, transpose_b=True)
        weights = tf.nn.softmax(scores + bias)
        by_token = tf.transpose(weights @ (v * flow), (0, 2, 1, 3))
        mixed = tf.reshape(by_token, (-1, a.heads * a.head_size))
        row = weights[:, :, 0] if last else tf.gather(weights, read, axis=2, batch_dims=1)
        attended = a.o_dense(mixed if last else tf.gather(mixed, packed))
        return block.finish(x, attended), tf.stop_gradient(row)


def gate(scale: Tensor) -> Tensor:
    return tf.maximum(tf.math.expm1(STEEPNESS * scale) / np.expm1(STEEPNESS), NEARLY_SHUT)


def batches(questions: Sequence[Question], most: int) -> Iterator[Batch]:
    """Neighbours, of at `most` so many tokens in all, unless one text has more."""
    waiting: list[Question] = []
    tokens = longest = 0
    for question in questions:
        n = len(question.inputs.ids)
        cells = (len(waiting) + 1) * max(longest, n) ** 2
        if waiting and (tokens + n > most or cells > BATCH_CELLS):
            yield Batch(waiting)
            waiting, tokens, longest = [], 0, 0
        waiting.append(question)
        tokens, longest = tokens + n, max(longest, n)
    if waiting:
        yield Batch(waiting)
