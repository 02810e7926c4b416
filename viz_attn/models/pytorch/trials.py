"""What a PyTorch model is and what it can give, found by running it and not from its name."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from viz_attn import masks
from viz_attn.arrays import IntArray
from viz_attn.blueprint import Outline
from viz_attn.errors import InputError
from viz_attn.models.pytorch.runner import NO_OUTPUT, NO_VECTORS, Runner
from viz_attn.models.pytorch.tap import Tap
from viz_attn.models.pytorch.twin import Stack
from viz_attn.runs import Inputs

NO_TABLE = "This model is run by transformers, which doesn't hand out a table of positions."
OWN_MASK = "This model's mask is built into it, so it can't run under another."
UNSEALED = "This model's tokens also meet outside attention, where no mask can keep them apart."
SINKS = "each row also gives some weight to a sink, which is no token"


def outline_of(stack: Stack) -> Outline:
    """With no task head."""
    stack.run(tap := Tap(stack.places), **stack.trial)
    config = stack.module.config.get_text_config(decoder=True)
    if len({seen.weights.shape for place, seen in tap.seen.items() if place.part == "self"}) > 1:
        raise InputError("This model's layers differ in their heads or tokens, so they fit no map.")
    weights, visible = stack.maps(tap)
    layers, heads = weights.shape[:2]
    blocks = getattr(config, "num_hidden_layers", layers)
    notes = {
        f"only {layers} of its {blocks} layers have attention, and they are numbered from 0": (
            layers < blocks and "encoder_outputs" not in stack.trial
        ),
        SINKS: weights.sum(-1).min() < 0.97,
    }
    rows, width = stack.words.weight.shape
    angles = (b for name, b in stack.module.named_buffers() if name.endswith("inv_freq"))
    return Outline(
        vocab_size=rows,
        width=width,
        layers=layers,
        heads=heads,
        head_size=getattr(config, "head_dim", None) or width // heads,
        positions=longest(stack.module, config),
        causal=not np.triu(visible, 1).any(),
        rotary=tuple(next(angles, torch.empty(0)).tolist()),
        segments=getattr(config, "type_vocab_size", 4),  # with no table, as XLNet, any will do
        notes=tuple(note for note, applies in notes.items() if applies),
    )


def longest(model: Any, config: Any) -> int:
    """A table of positions that has a row for padding counts from the row after that."""
    most = max(getattr(config, "max_position_embeddings", 0) or 0, 0) or 2**30
    tables = (m for name, m in model.named_modules() if "position" in name.rpartition(".")[2])
    skipped = (
        m.padding_idx + 1
        for m in tables
        if getattr(m, "padding_idx", None) is not None and getattr(m, "num_embeddings", 0) == most
    )
    return most - next(skipped, 0)


def reader(stack: Stack, ids: IntArray) -> str:
    """Which token a classifier reads: no other query of the last layer moves its logits."""
    with torch.inference_mode(False):
        flow = torch.ones(1, 1, len(ids), len(ids), requires_grad=True)
        last = max(stack.places)
        logits = stack.run(Tap({last: stack.places[last]}, flow=flow), True, **stack.reading(ids))
        [slopes] = torch.autograd.grad(logits.logits[0, 0], flow)
    rows = np.flatnonzero(slopes[0, 0].any(1).numpy()).tolist()
    return "first" if rows == [0] else "last" if rows == [len(ids) - 1] else "every"


def tried(stack: Stack, outline: Outline, ids: IntArray) -> tuple[Runner, dict[str, str]]:
    """Its runner, and what that lacks."""
    n, runner, last = len(ids), Runner(stack, outline), outline.layers - 1
    own = masks.causal(n) if outline.causal else masks.full(n)
    on = np.ones(n, bool), np.ones((outline.layers, outline.heads), bool)
    fed = Inputs(ids, np.arange(n), np.zeros_like(ids), own, *on)
    weights, visible = runner.weights(fed)

    def counts_from_zero() -> bool:
        return np.array_equal(replace(runner, takes_positions=True).weights(fed)[0], weights)

    def takes_any_mask() -> bool:
        opened, seeing = runner.weights(fed._replace(visible=masks.full(n)))
        kept = np.allclose(opened[0, :, -1], weights[0, :, -1], atol=1e-3)
        return kept and np.array_equal(seeing, visible | visible.mT)

    def sealed() -> bool:
        """Alone with itself, the middle token doesn't feel the others change."""
        alone, found = fed._replace(visible=np.eye(n, dtype=bool)), []
        for some in (ids, ids[::-1]):
            seen = runner.closely(alone._replace(ids=some), last)
            if seen.mixed is None:
                return False
            found.append(seen.mixed[n // 2].float())
        slack = 4 * torch.finfo(stack.words.weight.dtype).eps * found[0].abs().max()
        return set(outline.notes) <= {SINKS} and torch.allclose(*found, 0, max(float(slack), 1e-7))

    lacks = {"positions": NO_TABLE}
    if not passes(lambda: all(runner.vectors(fed, i, 0) for i in range(outline.layers))):
        lacks["vectors"] = NO_VECTORS
    if not passes(lambda: all(runner.output(fed, i).size for i in range(outline.layers))):
        lacks["output"] = NO_OUTPUT
    runner.takes_positions = "position_ids" in stack.takes and passes(counts_from_zero)
    runner.sealed = passes(sealed)
    if not (runner.sealed and passes(takes_any_mask)):
        lacks["mask"] = OWN_MASK if runner.sealed else UNSEALED
    return runner, lacks


def passes(trial: Callable[[], bool]) -> bool:
    try:
        return trial()
    except InputError:
        return False
