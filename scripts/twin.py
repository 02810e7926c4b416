"""The bundled network again, in PyTorch, where bfloat16 trains it several times as fast."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

SHUT = -8.0  # a stored salience at which a token leaves the state as it was: see gating.py


class Twin(NamedTuple):
    """The weights of a `BiRNNAttention` after its word vectors, in order. They must be wired."""

    kernel: Tensor
    recurrent_kernel: Tensor
    bias: Tensor
    recurrent_bias: Tensor
    W: Tensor
    b: Tensor
    query: Tensor
    head: Tensor
    head_bias: Tensor

    def __call__(self, x: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """Embeddings (B, T, D) → the log-odds of positive (B,) and the attention (B, T)."""
        w = Twin(*(weight.to(x.dtype) for weight in self))
        x = x.transpose(0, 1).contiguous()
        x[..., 0].masked_fill_(~present.T, SHUT)
        projected = torch.stack([x, x.flip(0)]).flatten(1, 2).bmm(w.kernel).add_(w.bias[:, None])
        steps = projected.unflatten(1, x.shape[:2])
        forward, backward = GRU.apply(steps, w.recurrent_kernel, w.recurrent_bias[:, None])
        h = torch.cat([forward, backward.flip(0)], -1)  # (T, B, 2U)
        scores = (h @ w.W + w.b).tanh().float() @ self.query[:, 0]
        attention = scores.T.masked_fill(~present, -1e9).softmax(1)
        votes = (h @ w.head.diff()[:, 0]).T
        return (attention * votes).sum(1) + self.head_bias.diff(), attention


class GRU(torch.autograd.Function):
    """Projected tokens (2, T, B, 3U) → states (2, T, B, U). Autograd's own gradient is slower."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
        h, steps = x.new_zeros(2, x.shape[2], kernel.shape[1]), []
        for xz, xr, xn in zip(*(part.unbind(1) for part in x.chunk(3, -1)), strict=True):
            hz, hr, hn = h.bmm(kernel).add_(bias).chunk(3, -1)
            z, r = (xz + hz).sigmoid_(), (xr + hr).sigmoid_()
            n = xn.addcmul(r, hn).tanh_()
            steps.append((h, z, r, n, hn))
            h = n.lerp(h, z)
        ctx.steps, ctx.kernel = steps, kernel
        states = torch.stack([*(step[0] for step in steps), h], 1)
        ctx.before = states[:, :-1].detach()
        return states[:, 1:]

    @staticmethod
    def backward(ctx: Any, by_states: Tensor) -> Sequence[Tensor]:
        tanh, sigmoid = torch.ops.aten.tanh_backward, torch.ops.aten.sigmoid_backward
        back, by_h, by_gates, by_candidates = ctx.kernel.mT.contiguous(), 0, [], []
        for (h, z, r, n, hn), given in zip(ctx.steps[::-1], by_states.unbind(1)[::-1], strict=True):
            by_h = by_h + given
            kept = by_h * z
            by_n = tanh(by_h - kept, n)
            by_z, by_r = sigmoid(by_h * (h - n), z), sigmoid(by_n * hn, r)
            by_gates.append(torch.cat([by_z, by_r, by_n * r], -1))
            by_candidates.append(by_n)
            by_h = by_gates[-1].bmm(back).add_(kept)
        by_x = torch.stack(by_gates[::-1], 1)
        by_kernel = ctx.before.flatten(1, 2).mT @ by_x.flatten(1, 2)
        by_bias = by_x.sum((1, 2))[:, None]
        by_x[..., -by_states.shape[-1] :] = torch.stack(by_candidates[::-1], 1)
        return by_x, by_kernel, by_bias
