"""What a checkpoint's task head answers, by its config: a label, a masked word, or neither."""

import re
from dataclasses import replace

from viz_attn.blueprint import Blueprint
from viz_attn.errors import InputError
from viz_attn.hub.config import Config, Family, size
from viz_attn.settings import limit

UNUSED_HEADS = {
    "TokenClassification": "labels each token",
    "QuestionAnswering": "finds an answer's place in the text",
    "MultipleChoice": "picks one of several texts",
    "NextSentencePrediction": "says whether two texts follow each other",
}
ACTIVATIONS = {"regression": "linear", "multi_label_classification": "sigmoid"}


def with_task(blueprint: Blueprint, family: Family, c: Config) -> Blueprint:
    tasks = [re.sub(r".*?For", "", name, count=1) for name in c.get("architectures") or []]
    if "SequenceClassification" in tasks:
        labels = labels_of(c)
        usual = "sigmoid" if len(labels) == 1 else "softmax"  # as transformers' pipeline
        pad = c.get("pad_token_id")
        return replace(
            blueprint,
            labels=labels,
            last_activation=ACTIVATIONS.get(c.get("problem_type") or "", usual),
            pooler=family.pooler,
            reads="first" if family.pooler else "last",
            unbiased=(*blueprint.unbiased, *["classifier"] * (not family.pooler)),
            trailing_id=pad if type(pad) is int else None,
        )
    if family.filler and not blueprint.causal and {"MaskedLM", "PreTraining"} & {*tasks}:
        table = "words" if c.get("tie_word_embeddings", True) else "unembedding"
        return replace(blueprint, next_word=table, pooler=family.fills_with or blueprint.activation)
    does = next((UNUSED_HEADS[task] for task in tasks if task in UNUSED_HEADS), "")
    return replace(blueprint, unused_head=does)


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
