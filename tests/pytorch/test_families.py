"""Models that transformers runs, against its own eager outputs."""

import numpy as np
import pytest

from tests.pytorch_models import (
    READERS,
    TEXT,
    WRITERS,
    library,
    made,
    stacked,
    tokenizer,
    torch,
    transformers,
)
from viz_attn import InputError, load_classifier, load_transformer, masks

N = 15  # tokens of the text, to a causal model
LACKING = {
    "gemma2": {"vectors"},  # a cap
    "gpt_neo": {"mask"},  # a causal mask in a buffer
    "bloom": {"vectors", "mask"},  # ALiBi
    "falcon": {"output"},  # a dense layer of its own
    "gpt_oss": {"vectors"},  # sinks
    "lfm2": {"mask"},  # a convolution
    "deberta-v2": {"vectors"},  # relative positions
    "mpnet": {"vectors"},
}
CLASSIFIERS = ["qwen3", "gemma3_text", "bloom", "gpt_oss", *READERS]


def close(found, expected, atol=1e-4):
    np.testing.assert_allclose(found, expected, rtol=0, atol=atol)


def opened(family, **changes):
    model, words = made(family, **changes)
    return load_transformer(model, tokenizer=words), model, words


@pytest.mark.parametrize("family", [*WRITERS, *READERS])
def test_maps_and_guesses_are_the_librarys(family):
    ours, model, words = opened(family)
    text = TEXT if family in WRITERS else TEXT.replace("car", "<mask>")
    expected, maps = library(model, words, text), ours.attend(text)
    close(maps.weights, stacked(expected.attentions))
    assert np.array_equal(maps.visibles, stacked(expected.attentions).any(1))
    read = -1 if family in WRITERS else 6
    close(ours.answer_probabilities(text), expected.logits[0, read].softmax(0))
    assert ours.causal == (family in WRITERS)
    assert set(ours.lacks) - {"positions"} == LACKING.get(family, set())
    if "vectors" in ours.lacks:
        with pytest.raises(InputError, match="aren't just its queries times its keys"):
            ours.head_vectors(text, 0, 0)
    else:
        head = ours.head_vectors(text, ours.layers - 1, 3)
        scores = np.where(maps.visibles[-1], head.queries @ head.keys.T * head.scale, -np.inf)
        close(torch.tensor(scores).softmax(1), expected.attentions[-1][0, 3])


def test_a_window_is_masked_in_its_own_layers_and_a_zero_is_not():
    ours, model, _ = opened("gemma3_text")
    with torch.no_grad():
        model.model.layers[1].self_attn.q_norm.weight *= 100_000
    maps = ours.attend(TEXT)
    assert np.array_equal(maps.visible, [masks.causal(N) & masks.window(N, 3), masks.causal(N)])
    assert (~maps.weights[1].any(0) & maps.visible[1]).any()
    assert np.array_equal(ours.attend(TEXT, "causal").visible, maps.visible)
    assert np.array_equal(ours.attend(TEXT, "none").visible, [masks.window(N, 3), masks.full(N)])


def test_what_a_map_leaves_out_is_noted():
    assert "sink" in opened("gpt_oss")[0].attend(TEXT).notes[0]
    assert "only 1 of its 2 layers" in opened("lfm2")[0].attend(TEXT).notes[0]


def test_another_mask_is_the_librarys_under_that_mask_or_is_refused():
    ours, model, words = opened("qwen3")
    mask = masks.prefix(N, 5)
    added = torch.tensor(np.where(mask, 0, -1e30), dtype=torch.float32)[None, None]
    with torch.no_grad():
        expected = model(words(TEXT, return_tensors="pt").input_ids, added, output_attentions=True)
    close(ours.attend(TEXT, mask).weights, stacked(expected.attentions))
    with pytest.raises(InputError, match="meet outside attention"):
        opened("lfm2")[0].attend(TEXT, "none")


@pytest.mark.parametrize("family", ["qwen3", "opt", "mpnet"])
def test_a_text_is_cut_where_the_positions_end(family):
    maps = opened(family)[0].attend(TEXT * 5)
    assert len(maps.tokens) == (38 if family == "mpnet" else 40) and "stopped" in maps.notes[0]


@pytest.mark.parametrize("family", CLASSIFIERS)
def test_a_classifiers_measures_are_what_pytorch_computes(family):
    model, words = made(family, "SequenceClassification", num_labels=3)
    ours, texts = (
        load_classifier(model, tokenizer=words),
        [TEXT, "the car", "his car", ("a", "car")],
    )
    for text, found in zip(texts, ours.predict(texts), strict=True):
        close(found, library(model, words, [text]).logits[0].softmax(0))

    output = model(**words(TEXT, return_tensors="pt"), output_attentions=True)
    best, rival = output.logits[0].topk(2).values
    slopes = torch.autograd.grad(best - rival, output.attentions)
    parts = sum((w * by).sum((0, 1, 2)) for w, by in zip(output.attentions, slopes, strict=True))
    study = ours.study(TEXT)
    close(study.explanation.contributions, parts.detach())
    read = -1 if family in WRITERS else 0
    close(study.explanation.attention, output.attentions[-1][0, :, read].mean(0).detach())
    shorter = library(model, words, TEXT.replace(" old", "")).logits[0].softmax(0)
    fall = output.logits[0].softmax(0).max().item() - shorter[output.logits.argmax()].item()
    close(study.scores("leave_one_out")[2], fall)
    assert np.isfinite(study.scores("integrated_gradients")).all()
    assert ours.check(TEXT) and ours.evenly.attend(TEXT).weights.shape[2] == len(parts)


@pytest.mark.parametrize("family", ["qwen3", "deberta-v2", "bart"])
def test_the_slopes_along_the_path_are_the_margins_derivative(family):
    model, words = made(family, "SequenceClassification")
    ours = load_classifier(model.double(), tokenizer=words)
    row, e = ours.model.tokenizer.encode(TEXT).ids, ours.explain(TEXT)
    margins, slopes = ours.model.path_gradients(row, np.array([0.799, 0.8, 0.801, 1]), e.direction)
    close(slopes[1].sum(), (margins[2] - margins[0]) / 0.002, 2e-3)
    close(margins[3], e.margin)


def test_xlnet_gets_its_token_types_and_its_gradients():
    torch.manual_seed(0)
    sizes = {"d_model": 16, "n_layer": 2, "n_head": 4, "d_inner": 24, "initializer_range": 0.3}
    config = transformers.XLNetConfig(vocab_size=30, pad_token_id=1, **sizes)
    model = transformers.XLNetForSequenceClassification(config).eval()
    words = tokenizer("$A </s> <s>:2")
    words.model_input_names = ["input_ids", "token_type_ids", "attention_mask"]
    ours = load_classifier(model, tokenizer=words)
    for text in TEXT, ("the old man", "his car"):
        expected, maps = library(model, words, [text]), ours.attend(text)
        close(ours.predict([text]), expected.logits.softmax(1))
        close(maps.weights, stacked(expected.attentions))
        assert ("read as a pair of texts" in maps.notes) == isinstance(text, tuple)
    row, e = ours.model.tokenizer.encode("his car").ids, ours.explain("his car")
    scales = np.array([0.795, 0.8, 0.805, 1])  # as many as its tokens, so no shape betrays a slip
    margins, slopes = ours.model.path_gradients(row, scales, e.direction)
    close(slopes[1].sum(), (margins[2] - margins[0]) / 0.01, 5e-3)
    close(margins[3], e.margin)
    assert ours.check(TEXT).verdict


def test_a_classifier_that_pools_is_read_from_every_token():
    model, words = made("modernbert", "SequenceClassification", classifier_pooling="mean")
    expected = library(model, words).attentions[-1][0].mean((0, 1))
    close(load_classifier(model, tokenizer=words).explain(TEXT).attention, expected)


def test_a_causal_classifier_needs_no_padding_token():
    model, words = made("qwen3", "SequenceClassification", pad_token_id=None)
    found = load_classifier(model, tokenizer=words).predict(["the car", "his car"])
    close(found[1], library(model, words, "his car").logits[0].softmax(0))


def test_a_heads_effect_is_that_of_zeroing_its_columns():
    ours, model, words = opened("qwen3")
    effects, before = ours.head_effects(TEXT, 7, 9), library(model, words).logits[0, -1]
    with torch.no_grad():
        model.model.layers[0].self_attn.o_proj.weight[:, 16:24] = 0
    falls = before - library(model, words).logits[0, -1]
    close(effects[0, 2], falls[7] - falls[9])


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16, torch.float64])
def test_any_precision_gives_what_the_library_does_in_it(precision):
    model, words = made("gemma3_text", "SequenceClassification")
    ours = load_classifier(model.to(precision), tokenizer=words)
    expected, maps = library(model, words), ours.attend(TEXT)
    close(maps.weights, stacked(expected.attentions))
    assert np.array_equal(maps.visible[0], masks.causal(N) & masks.window(N, 3))
    close(ours.explain(TEXT).logits, expected.logits[0].float())
    assert set(ours.model.transformer.lacks) == {"positions"}
    assert ours.model.transformer.head_vectors(TEXT, 1, 0).scale == pytest.approx(1 / 16, 0.01)
    assert np.isfinite(ours.study(TEXT).scores("integrated_gradients")).all()
    assert model.dtype == precision
