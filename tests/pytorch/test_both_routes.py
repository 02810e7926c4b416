"""The families that we compute give the same through PyTorch."""

import numpy as np
import pytest

from tests.hub.variants import CHECKPOINTS, CLASSIFIED, CLASSIFIERS, changed
from tests.pytorch_models import transformers
from viz_attn import load_classifier, load_transformer, masks

TEXT = CLASSIFIED[0]


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-4)


def both(load, folder):
    [name] = transformers.AutoConfig.from_pretrained(folder).architectures
    model = getattr(transformers, name).from_pretrained(folder, dtype="float32")
    return load(model, tokenizer=transformers.AutoTokenizer.from_pretrained(folder)), load(folder)


@pytest.mark.parametrize("name", ["gpt2", "bert", "distilbert", "roberta", "llama", "qwen2"])
def test_maps_steps_and_masks_agree(name):
    theirs, ours = both(load_transformer, CHECKPOINTS / name)
    tokens = ours.tokenize(TEXT, 2, 1, 12)
    assert theirs.tokenize(TEXT, 2, 1, 12).spans == tokens.spans
    assert (theirs.task, theirs.starts, theirs.causal) == (ours.task, ours.starts, ours.causal)
    real = masks.padding(len(tokens) - 3, 2, 1)
    padding = {"mask": "causal", "v_mask": real, "q_mask": real, "off": [(0, 1)]}
    for how in ({}, {"mask": "none"}, padding):
        found, expected = (model.attend(tokens, **how) for model in (theirs, ours))
        close(found.weights, expected.weights)
        assert np.array_equal(found.visible, expected.visible)
        close(*(model.attention_output(tokens, 1, **how) for model in (theirs, ours)))
        found, expected = (model.head_vectors(tokens, 1, 1, **how) for model in (theirs, ours))
        for part, value in vars(expected).items():
            close(getattr(found, part), value)
        if ours.guesses_next_word:
            close(*(model.next_probabilities(tokens, **how) for model in (theirs, ours)))
    if ours.guesses_next_word:
        close(theirs.head_effects(TEXT), ours.head_effects(TEXT))


@pytest.mark.parametrize("title", CLASSIFIERS)
def test_every_measure_agrees(title, tmp_path):
    theirs, ours = both(load_classifier, changed(tmp_path, *CLASSIFIERS[title]))
    close(theirs.predict(CLASSIFIED), ours.predict(CLASSIFIED))
    if "," in title:  # a variant of the head or the tokenizer
        return
    found, expected = theirs.study(TEXT), ours.study(TEXT)
    for measure in ("attention", "contribution", "leave_one_out", "integrated_gradients"):
        close(found.scores(measure), expected.scores(measure))
    close(theirs.head_effects(TEXT), ours.head_effects(TEXT))
    close(theirs.evenly.explain(TEXT).logits, ours.evenly.explain(TEXT).logits)
