"""A PyTorch model, as what a `Transformer` runs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor

from viz_attn import masks
from viz_attn.arrays import BoolArray, FloatArray, IntArray
from viz_attn.blueprint import Outline
from viz_attn.errors import InputError
from viz_attn.models.pytorch.tap import Place, Seen, Tap
from viz_attn.models.pytorch.twin import Stack, numbers
from viz_attn.runs import NEARLY_SHUT, STEEPNESS, Found, HeadVectors, Inputs, Question, gated_parts

BATCH_TOKENS, HELD_TOKENS = 2_048, 512  # in a run, and in one that is held for its gradient
NO_VECTORS = (
    "This model's scores aren't just its queries times its keys: it adds a bias, caps them or has "
    "sinks. So its steps can't be worked out."
)
NO_OUTPUT = "What this model's attention returns can't be seen, so it takes no q_mask."


@dataclass(eq=False)
class Runner:
    stack: Stack
    outline: Outline
    takes_positions: bool = False  # counted from 0, as we count them
    sealed: bool = False  # tokens meet only in attention

    def __post_init__(self) -> None:
        parameters = list(self.stack.module.parameters())
        self.megabytes = sum(p.nbytes for p in parameters) / 1e6
        self.block_parameters = sum(p.numel() for p in parameters) - self.stack.words.weight.numel()

    def weights(self, fed: Inputs) -> tuple[FloatArray, BoolArray]:
        tap, _ = self.run([fed], until=Place("self", self.outline.layers - 1))
        return self.stack.maps(tap)

    def vectors(self, fed: Inputs, layer: int, head: int) -> HeadVectors:
        """Only if they give the scores that the model gave."""
        seen = self.closely(fed, layer)
        heads, n = seen.weights.shape[1:3]
        if not seen.factors or seen.values is None or seen.scores is None:
            raise InputError(NO_VECTORS)
        found = (seen.factors[0], seen.factors[1].mT, seen.values)
        if any(each.shape[-3:-1] != (heads, n) for each in found) or seen.scores.shape[-1] != n:
            raise InputError(NO_VECTORS)
        queries, keys, values = (numbers(each).reshape(heads, n, -1) for each in found)
        where = seen.visible[0].cpu().numpy()
        products, scores = (queries @ keys.mT)[:, where], numbers(seen.scores[0][:, where])
        fitted = float(np.vdot(products, scores)) / (float(np.vdot(products, products)) or 1)
        slack = max(2 * torch.finfo(found[0].dtype).eps, 1e-5) * abs(scores).max(initial=0)
        for scale in (queries.shape[-1] ** -0.5, 1.0, fitted):
            if np.allclose(products * scale, scores, 0, slack):
                return HeadVectors(queries[head], keys[head], values[head], scale)
        raise InputError(NO_VECTORS)

    def output(self, fed: Inputs, layer: int) -> FloatArray:
        if (output := self.closely(fed, layer).output) is None:
            raise InputError(NO_OUTPUT)
        return numbers(output)

    def rows(self, path: str, ids: IntArray) -> FloatArray:
        with self.stack.turn():
            return numbers(self.stack.words(self.stack.rows(ids))[0])

    def closely(self, fed: Inputs, layer: int) -> Seen:
        place = Place("self", layer)
        return self.run([fed], until=place, closely=True)[0].seen[place]

    def run(
        self, texts: Sequence[Inputs], more: dict[str, Any] | None = None, **how: Any
    ) -> tuple[Tap, Any]:
        """Texts of one length, under the first one's masks. `more` is for the model."""
        stack, fed, n = self.stack, texts[0], len(texts[0].ids)
        given = stack.reading([text.ids for text in texts]) | (more or {})
        if (segments := np.stack([text.segments for text in texts])).any():
            given["token_type_ids"] = segments
        if self.takes_positions:
            given["position_ids"] = np.stack([text.positions for text in texts])
        own = masks.causal(n) if self.outline.causal else masks.full(n)
        allowed = np.broadcast_to(fed.visible, (self.outline.layers, n, n))
        if (fed.visible & ~own).any():  # the future opens, but only as far as a layer's window
            _, reach = self.weights(fed._replace(visible=own))
            allowed = allowed & (reach | reach.mT)
            given["attention_mask"] = stack.words.weight.new_zeros(len(texts), 1, n, n)
        if not np.array_equal(fed.visible, own):
            how["allowed"] = stack.tensor(allowed)
        if not fed.q_mask.all():
            how |= {"speaking": stack.tensor(fed.q_mask[:, None]), "closely": True}
        if not (on := np.stack([text.head_mask for text in texts], 1)).all():
            how["on"] = stack.tensor(on[..., None, None])
        gradients = how.get("flow") is not None or how.get("bias") is not None
        tap = Tap(stack.places, len(texts), **how)
        return tap, stack.run(tap, gradients, **given)


@dataclass(eq=False)
class Answering:
    """Only texts of one length share a run, so the model never meets padding."""

    runner: Runner
    even: bool

    def logits(self, question: Question) -> FloatArray:
        return next(self.read([question])).logits

    def read(self, questions: Sequence[Question]) -> Iterator[Found]:
        for batch in self.batches(questions, BATCH_TOKENS):
            logits, weights = self.ask(batch)
            yield from map(Found, numbers(logits), weights)

    def contributions(
        self, questions: Sequence[Question], aim: Callable[[FloatArray], FloatArray]
    ) -> Iterator[Found]:
        for batch in self.batches(questions, HELD_TOKENS):
            with torch.inference_mode(False):  # which also switches gradients on
                flow = torch.ones(len(batch), len(batch[0].inputs.ids), requires_grad=True)
                logits, weights = self.ask(batch, flow=flow[:, None, None])
                slopes = numbers(gradient(logits, np.array([*map(aim, numbers(logits))]), flow))
            yield from map(Found, numbers(logits), weights, slopes)

    def gated(
        self, question: Question, words: BoolArray, scales: FloatArray, direction: FloatArray
    ) -> Iterator[Found]:
        """Where tokens also meet outside attention, every word must fade to be hidden."""
        read = question.read if self.runner.sealed else slice(None)
        others, fading = gated_parts(question._replace(read=read), words)
        done, table = 0, self.runner.stack.words.weight
        for batch in self.batches([question] * len(scales), HELD_TOKENS):
            some, done = scales[done : done + len(batch)], done + len(batch)
            with torch.inference_mode(False):
                own = torch.tensor(some[:, None].repeat(len(words), 1)).float().requires_grad_()
                gates = (torch.expm1(STEEPNESS * own) / np.expm1(STEEPNESS)).clamp(NEARLY_SHUT)
                bias = gates.log()[:, None, None] * torch.tensor(others * words)
                factor = torch.where(torch.tensor(fading), own, 1)
                fade = table, (factor.T if self.runner.stack.tokens_first else factor)[..., None]
                logits, weights = self.ask(batch, bias=bias, fade=fade)
                slopes = numbers(gradient(logits, direction, own).where(own > 0, 0))
            yield from map(Found, numbers(logits), weights, slopes)

    def head_effects(self, question: Question, direction: FloatArray) -> Iterator[FloatArray]:
        before = self.logits(question)
        for layer in range(self.runner.outline.layers):
            without = question.inputs.without_each_head(layer)
            found = self.read([Question(inputs, question.read) for inputs in without])
            yield np.array([(before - each.logits) @ direction for each in found])

    def ask(self, batch: list[Question], **how: Any) -> tuple[Tensor, FloatArray]:
        """Logits (B, outputs), and the weights (B, layers, heads, T) of what is read."""
        read, stack, n = batch[0].read, self.runner.stack, len(batch[0].inputs.ids)
        rows, more = np.atleast_1d(np.arange(n)[read]), {}
        if "logits_to_keep" in stack.takes and not self.runner.outline.labels:
            more["logits_to_keep"] = stack.tensor(rows)

        def keep(weights: Tensor) -> Tensor:
            return weights.detach()[:, :, rows].float().mean(2)

        texts = [question.inputs for question in batch]
        tap, output = self.runner.run(texts, more, keep=keep, even=self.even, **how)
        logits = output.logits if output.logits.ndim == 2 else output.logits[:, 0 if more else read]
        part = "cross" if Place("cross", 0) in tap.seen else "self"
        weights = [numbers(seen.weights) for at, seen in tap.seen.items() if at.part == part]
        return logits, np.stack(weights, 1)

    def batches(self, questions: Sequence[Question], most: int) -> Iterator[list[Question]]:
        def form(question: Question) -> tuple[int, Any, int]:
            ids = question.inputs.ids  # some heads want as many end tokens in every text
            return len(ids), question.read, (ids == ids[-1]).sum()

        for (n, *_), alike in groupby(questions, form):
            same, size = list(alike), 1 if self.alone else max(1, most // n)
            yield from (same[start : start + size] for start in range(0, len(same), size))

    @cached_property
    def alone(self) -> bool:
        """A causal classifier with no padding token refuses a batch."""
        b = self.runner.outline
        return bool(b.labels) and b.reads == "last" and b.trailing_id is None


def gradient(logits: Tensor, direction: FloatArray, of: Tensor) -> Tensor:
    """No parameter's `grad` is touched."""
    margins = logits.float() * torch.tensor(direction, dtype=torch.float32, device=logits.device)
    return torch.autograd.grad(margins.sum(), of)[0]
