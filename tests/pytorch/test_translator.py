"""Encoder-decoders, against the library's own greedy output and eager weights."""

import numpy as np
import pytest

from tests.pytorch_models import (
    BART,
    TARGET,
    TEXT,
    TRANSLATORS,
    library,
    made,
    stacked,
    tokenizer,
    torch,
)
from viz_attn import InputError, load_classifier, load_transformer, masks

PARTS = ("cross", "encoder", "decoder")


def check(ours, model, words, fed, **how):
    expected = library(model, words, decoder_input_ids=torch.tensor([fed]))
    for part in PARTS:
        maps = ours.attend(TEXT, part=part, **how)
        weights = stacked(expected[f"{part}_attentions"])
        np.testing.assert_allclose(maps.weights, weights, rtol=0, atol=1e-4)
        seen = masks.causal if part == "decoder" else masks.full
        assert np.array_equal(maps.visible, seen(*weights.shape[2:]))


@pytest.mark.parametrize("family", TRANSLATORS)
def test_all_three_parts_are_the_librarys(family):
    model, words = made(family)
    model.generation_config.num_beams = 3  # which is not for us
    ours, start = load_transformer(model, tokenizer=words), model.config.decoder_start_token_id
    check(ours, model, words, [start, *words(TARGET).input_ids[:-1]], target=TARGET)

    given = words(TEXT, return_tensors="pt")
    written = model.generate(**given, num_beams=1, max_new_tokens=39)[0].tolist()
    check(ours, model, words, written[:-1])
    maps = ours.attend(TEXT)
    assert maps.text == words.decode(written, skip_special_tokens=True)
    assert maps.key_tokens[1:-1] == tuple(TEXT.split())
    assert bool(maps.notes) == (len(written) == 40)


def test_mbart_starts_with_its_outputs_last_token():
    model, words = made("mbart", **BART | {"decoder_start_token_id": 3})
    fed = model.prepare_decoder_input_ids_from_labels(words(TARGET, return_tensors="pt").input_ids)
    check(load_transformer(model, tokenizer=words), model, words, fed[0].tolist(), target=TARGET)

    model, words = made("mbart", "SequenceClassification", **BART | {"decoder_start_token_id": 3})
    found = load_transformer(model, tokenizer=words).attend(TEXT).weights
    np.testing.assert_allclose(found, stacked(library(model, words).cross_attentions), atol=1e-4)


@pytest.mark.parametrize("configured", [1, None])
def test_the_last_word_has_a_row_with_no_end_token_after_it(configured):
    model, words = made("t5", decoder_start_token_id=configured)[0], tokenizer("<s> $A")
    model.generation_config.decoder_start_token_id = 1
    ours = load_transformer(model, tokenizer=words)
    check(ours, model, words, [1, *words(TARGET).input_ids], target=TARGET)
    assert ours.attend(TEXT, target=TARGET).tokens[-1] == "auto"


def test_the_encoder_runs_once_for_a_source_until_the_weights_change():
    (model, words), runs = made("t5"), []
    model.encoder.register_forward_hook(lambda *_: runs.append(1))
    ours = load_transformer(model, tokenizer=words)
    runs.clear()
    for text, target in [(TEXT, None), (TEXT, TARGET), ("his car", "auto"), (TEXT, "mann")]:
        ours.attend(text, target=target)
    assert len(runs) == 2
    with torch.no_grad():
        model.encoder.block[0].layer[0].SelfAttention.q.weight *= 2
    check(ours, model, words, [1, 0, words.convert_tokens_to_ids("auto")], target="auto")


@pytest.mark.parametrize("change", ["fused", "data", "one word"])
def test_changes_that_leave_a_tensors_version_alone_are_followed(change):
    model, words = made("t5")
    ours, fed = load_transformer(model, tokenizer=words), [1, *words(TARGET).input_ids[:-1]]
    ours.attend(TEXT, target=TARGET)
    if change == "fused":
        given = words(TEXT, text_target=TARGET, return_tensors="pt")
        model(**given).loss.backward()
        torch.optim.AdamW(model.parameters(), 0.05, fused=True).step()
    elif change == "data":
        model.encoder.block[0].layer[0].SelfAttention.q.weight.data += 0.5
    else:
        model.shared.weight.data[words.convert_tokens_to_ids("car"), 3] += 1
    check(ours, model, words, fed, target=TARGET)


def test_what_it_cannot_do_is_refused():
    model, words = made("bart")
    ours = load_transformer(model, tokenizer=words)
    for call, message in [
        (lambda: ours.attend(TEXT, part="middle"), "cross"),
        (lambda: ours.attend(TEXT, "causal"), "only under its own masks"),
        (lambda: ours.attend(TEXT, off=[(0, 0)]), "only under its own masks"),
        (lambda: ours.attend(TEXT, target=" "), "nothing here"),
        (lambda: ours.attend(TEXT, target=3), "must be a string"),
        (lambda: ours.head_effects(TEXT), "three kinds of heads"),
        (lambda: ours.head_vectors(TEXT, 0, 0), "has two"),
        (lambda: ours.next_words(TEXT), "doesn't guess"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.parametrize("family", ["bart", "t5"])
def test_one_that_classifies_is_explained_by_all_three_parts(family):
    model, words = made(family, "SequenceClassification", num_labels=3)
    ours, texts = load_classifier(model, tokenizer=words), [TEXT, "the old car", ("his", "car")]
    for text, found in zip(texts, ours.predict(texts), strict=True):
        np.testing.assert_allclose(found, library(model, words, [text]).logits[0].softmax(0), 1e-4)
    output = model(**words(TEXT, return_tensors="pt"), output_attentions=True)
    best, rival = output.logits[0].topk(2).values
    expected = 0
    for part in PARTS:
        for weights in output[f"{part}_attentions"]:
            [slopes] = torch.autograd.grad(best - rival, weights, retain_graph=True)
            by_key = (weights * slopes).sum((0, 1, 2)).detach()
            expected += by_key.roll(-1) if part == "decoder" else by_key  # which is a step behind
    found, cross = ours.explain(TEXT), stacked(each.detach() for each in output.cross_attentions)
    np.testing.assert_allclose(found.contributions, expected, atol=1e-4)
    np.testing.assert_allclose(found.attention, cross[-1, :, -1].mean(0), atol=1e-4)
    np.testing.assert_allclose(ours.attend(TEXT).weights, cross, atol=1e-4)
    assert ours.check(TEXT)


@pytest.mark.network
def test_t5_translates():
    t5 = load_transformer("t5-small")
    maps = t5.attend("translate English to German: The house is wonderful.")
    assert maps.text == "Das Haus ist wunderbar."
    assert maps.tokens == ("<pad>", "Das", "Haus", "ist", "wunderbar", ".")
    maps = t5.attend("translate English to French: The house is wonderful.")
    assert maps.text == "La maison est merveilleuse."
    assert maps.by_word().tokens == ("<pad>", "La", "maison", "est", "merveilleuse", ".")
