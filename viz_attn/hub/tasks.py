"""What a checkpoint's task head answers, by its config: a label, a masked word, or neither."""

import re
from dataclasses import replace
from typing import TypeVar

from viz_attn.blueprint import Blueprint, Outline
from viz_attn.errors import InputError
from viz_attn.hub.config import Config, Family, size
from viz_attn.settings import limit

Described = TypeVar("Described", bound=Outline)
UNUSED_HEADS = {
    "TokenClassification": "labels each token",
    "QuestionAnswering": "finds an answer's place in the text",
    "MultipleChoice": "picks one of several texts",
    "NextSentencePrediction": "says whether two texts follow each other",
}
ACTIVATIONS = {"regression": "linear", "multi_label_classification": "sigmoid"}


def with_task(blueprint: Blueprint, family: Family, c: Config) -> Blueprint:
    tasks = tasks_of(c.get("architectures") or [])
    if "SequenceClassification" in tasks:
        return replace(
            with_labels(blueprint, c),
            pooler=family.pooler,
            reads="first" if family.pooler else "last",
            unbiased=(*blueprint.unbiased, *["classifier"] * (not family.pooler)),
        )
    if family.filler and not blueprint.causal and {"MaskedLM", "PreTraining"} & {*tasks}:
        table = "words" if c.get("tie_word_embeddings", True) else "unembedding"
        return replace(blueprint, next_word=table, pooler=family.fills_with or blueprint.activation)
    return replace(blueprint, unused_head=unused_head(tasks))


def tasks_of(classes: list[str]) -> list[str]:
    return [re.sub(r".*?For(?=[A-Z])", "", str(name), count=1) for name in classes]


def unused_head(tasks: list[str]) -> str:
    return next((UNUSED_HEADS[task] for task in tasks if task in UNUSED_HEADS), "")


def with_labels(outline: Described, c: Config) -> Described:
    labels, pad = labels_of(c), c.get("pad_token_id")
    usual = "sigmoid" if len(labels) == 1 else "softmax"  # as transformers' pipeline
    return replace(
        outline,
        labels=labels,
        last_activation=ACTIVATIONS.get(c.get("problem_type") or "", usual),
        trailing_id=pad if type(pad) is int else None,
    )


def labels_of(c: Config) -> tuple[str, ...]:
    given = {int(i): str(name) for i, name in (c.get("id2label") or {}).items()}
    if (count := len(given) or size(c, "num_labels", 2)) > (most := limit("classes")):
        raise InputError(f"This model has {count:,} labels, and the limit is {most:,}.")
    if given and set(given) != set(range(count)):
        raise InputError(f"id2label in config.json must number its labels from 0 to {count - 1}.")
    names = [given.get(i, f"LABEL_{i}").encode(errors="replace").decode() for i in range(count)]
    return tuple(f"{name} ({i})" if names.count(name) > 1 else name for i, name in enumerate(names))


def without_task(blueprint: Blueprint) -> Blueprint:
    return replace(blueprint, labels=(), pooler=None, next_word=None)
