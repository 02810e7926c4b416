"""Captum on a torch BiGRU of our model's size. Run by benchmarks.classifier, in its own Python."""

import json
import statistics
import sys
import timeit
from typing import Any

import torch
from captum.attr import FeatureAblation, LayerIntegratedGradients
from torch import nn


class BiGRUAttention(nn.Module):
    def __init__(self, vocabulary: int, width: int, units: int, inner: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, width)
        self.rnn = nn.GRU(width, units, batch_first=True, bidirectional=True)
        self.score = nn.Sequential(nn.Linear(2 * units, inner), nn.Tanh(), nn.Linear(inner, 1))
        self.classifier = nn.Linear(2 * units, 2)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        h, _ = self.rnn(self.embedding(ids))
        return self.classifier((self.score(h).softmax(1).mT @ h)[:, 0])


def main() -> None:
    job = json.loads(sys.argv[1])
    model = BiGRUAttention(*job["sizes"]).eval().requires_grad_(False)
    ids = torch.randint(1, job["sizes"][0], (1, job["tokens"]))
    words = torch.arange(job["tokens"])[None] * job["words"] // job["tokens"]

    def median_ms(method: Any, **options: Any) -> float:
        times = timeit.repeat(
            lambda: method.attribute(ids, target=0, **options), number=1, repeat=job["runs"]
        )
        return 1000 * statistics.median(times[1:])

    ablation, path = FeatureAblation(model), LayerIntegratedGradients(model, model.embedding)
    batched = [median_ms(ablation, feature_mask=words, perturbations_per_eval=n) for n in (32, 128)]
    times = {
        "leave_one_out": min(batched),
        "same_steps": median_ms(path, n_steps=job["steps"]),
        "default_steps": median_ms(path),
    }
    print(json.dumps(times))


if __name__ == "__main__":
    main()
