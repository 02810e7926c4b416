"""A model that is ours to set up and run, with no copy of its owner's weights."""

import copy
import inspect
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.models.pytorch.tap import Enough, Place, Tap
from viz_attn.text.tokens import failing_as

REPORTED = {"": "self", "encoder_": "encoder", "decoder_": "self", "cross_": "cross"}
NO_ATTENTION = "This model has no attention, so there is nothing to see."
UNREPORTED = (
    "transformers reports no attention weights for this model, so it has no maps to draw. If it is "
    'a block-sparse BigBird, load it with attention_type="original_full".'
)


def twin_of(model: Any) -> Any:
    """New modules and configs, in eager evaluation, around the same tensors and hooks.

    The original is never changed, so there is nothing to put back after an error.
    """
    shared = []
    for module in model.modules():
        shared += [module._parameters, module._buffers]
        shared += [*module._forward_hooks.values(), *module._forward_pre_hooks.values()]
        shared += [value for value in vars(module).values() if isinstance(value, Tensor)]
    twin = copy.deepcopy(model, {id(part): part for part in shared}).eval()
    children = [(module._modules, dict(module._modules)) for module in model.modules()]
    for module in twin.modules():
        module.owners_children = children  # as they are, and as they were
        if hasattr(getattr(module, "config", None), "_attn_implementation"):
            module.config._attn_implementation = "eager"
    return twin


class Stack:
    """A model, or its encoder, and which of its softmaxes are attention. It runs one at a time."""

    def __init__(self, module: Any, **trial: Any) -> None:
        """They are those that give the weights which transformers itself reports."""
        self.module, self.trial, self.lock = module, trial, threading.Lock()
        self.words = module.get_input_embeddings()
        self.takes = set(inspect.signature(module.forward).parameters)
        results: list[Tensor] = []
        output = self.run(tap := Tap({}, softmaxes=results), output_attentions=True, **trial)
        self.tokens_first = tap.lookups.get(id(self.words.weight), [1])[0] > 1  # as XLNet's ids are
        self.answers_each_token = "logits" in output and output.logits.ndim == 3
        self.places: dict[int, Place] = {}
        for name, part in REPORTED.items():
            reported = [w for w in output.get(f"{name}attentions") or () if isinstance(w, Tensor)]
            for layer, weights in enumerate(reported):
                found = (i for i, own in enumerate(results) if holds(own, weights))
                if (number := next((i for i in found if i not in self.places), None)) is None:
                    raise InputError(
                        "This model's attention isn't one softmax of every query over every key, "
                        "so it has no maps to draw."
                    )
                self.places[number] = Place(part, layer)
        if not self.places:
            raise InputError(UNREPORTED if results else NO_ATTENTION)

    def tensor(self, values: Any) -> Tensor:
        return torch.tensor(np.asarray(values), device=self.words.weight.device)

    def rows(self, ids: ArrayLike) -> Tensor:
        return self.tensor(np.atleast_2d(ids)).long()

    def reading(self, ids: IntArray | list[IntArray]) -> dict[str, Tensor]:
        """The arguments for one text, or several of one length."""
        rows = self.rows(ids)
        return {"input_ids": rows, "attention_mask": torch.ones_like(rows)}

    @contextmanager
    def turn(self, gradients: bool = False) -> Iterator[None]:
        if any(now != then for now, then in self.module.owners_children):
            raise InputError("A module of this model was replaced after loading. Load it again.")
        with (
            self.lock,
            torch.inference_mode(False),
            torch.set_grad_enabled(gradients),
            failing_as("The model fails on this text"),
        ):
            yield

    def run(self, tap: Tap, gradients: bool = False, **given: Any) -> Any:
        """None if the tap ends it early. An array among the arguments is one or more rows."""
        given = {k: self.rows(v) if isinstance(v, np.ndarray) else v for k, v in given.items()}
        usual = {"use_cache": False} if "use_cache" in self.takes else {}
        with self.turn(gradients), suppress(Enough), tap:
            return self.module(**usual, return_dict=True, **given)
        return None

    def maps(self, tap: Tap, part: str = "self") -> tuple[FloatArray, Any]:
        """One text's weights (layers, heads, queries, keys), and what each layer could see."""
        seen = [each for place, each in tap.seen.items() if place.part == part]
        weights = np.empty((len(seen), *seen[0].weights.shape[1:]), np.float32)
        precision = self.words.weight.dtype  # to which the model rounds them
        for layer, each in enumerate(seen):
            torch.from_numpy(weights[layer]).copy_(each.weights[0].to(precision))
        numbers(torch.from_numpy(weights[..., 0]))  # one NaN would fill its row
        return weights, np.stack([each.visible[0].cpu().numpy() for each in seen])


def rows_of(module: Any) -> int:
    return len(module.get_input_embeddings().weight)


def holds(softmax: Tensor, weights: Tensor) -> bool:
    """Its heads may lie along the batch, and it may have sinks after its keys."""
    own = softmax[..., : weights.shape[-1]].to(weights)
    alike = weights.ndim == 4 and own.shape in (weights.shape, weights.shape[1:])
    return alike and torch.allclose(own, weights, 0, 0, equal_nan=True)


def numbers(tensor: Tensor) -> FloatArray:
    values = tensor.detach().float().cpu().numpy()
    if not np.isfinite(values).all():
        raise InputError(
            "The model computes NaN or infinity for this text. If it is in float16, use bfloat16 "
            "or float32."
        )
    return values
