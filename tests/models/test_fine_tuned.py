"""Classifiers from Hugging Face, against what tests/hub/make_answers.py recorded."""

import shutil
import zipfile
from functools import cache

import numpy as np
import pytest
from scipy.special import softmax

import viz_attn
from tests.hub.variants import (
    CHECKPOINTS,
    CLASSIFIED,
    CLASSIFIERS,
    CONFIG,
    FILLERS,
    WEIGHTS,
    changed,
)
from viz_attn import InputError, load_classifier, load_transformer
from viz_attn.sharing import packing

RECORDED = np.load(CHECKPOINTS.with_name("answers.npz"))
EVERY_KIND = [
    pytest.param(title, marks=[pytest.mark.slow] * ("," in title)) for title in CLASSIFIERS
]
TEXT, PAIR = CLASSIFIED[0], CLASSIFIED[2]


def close(found, expected, atol=1e-5):
    np.testing.assert_allclose(found, expected, rtol=0, atol=atol)


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    return cache(lambda title: changed(tmp_path_factory.mktemp("model"), *CLASSIFIERS[title]))


@pytest.fixture(scope="module")
def opened(folder_of):
    return cache(lambda title: load_classifier(folder_of(title)))


@pytest.fixture
def bert(opened):
    return opened("bert")


@pytest.mark.parametrize("title", EVERY_KIND)
def test_probabilities_are_the_pipelines_also_for_pairs_and_long_texts(opened, title):
    expected = RECORDED[f"{title}/probabilities"]
    close(opened(title).predict(CLASSIFIED)[:, -expected.shape[1] :], expected)
    explained = opened(title).explain_many(CLASSIFIED)
    close([each.probabilities[-expected.shape[1] :] for each in explained], expected)


@pytest.mark.parametrize("title", EVERY_KIND)
def test_attention_and_contributions_are_pytorchs(opened, title):
    classifier = opened(title)
    for i, result in zip((0, 2), classifier.explain_many([TEXT, PAIR]), strict=True):
        weights = RECORDED[f"{title}/weights {i}"]
        read = -1 if classifier.model.transformer.causal else 0
        close(result.logits, RECORDED[f"{title}/logits {i}"])
        close(result.attention, weights[-1, :, read].mean(0))
        close(result.contributions, result.direction @ RECORDED[f"{title}/contributions {i}"], 1e-4)
        close(classifier.attend(CLASSIFIED[i]).weights, weights)
        close(
            classifier.coloured_by(0).glance(CLASSIFIED[i]).attention, weights[0, :, read].mean(0)
        )


@pytest.mark.parametrize("title", EVERY_KIND)
def test_a_deleted_word_or_a_silent_head_does_what_it_does_in_transformers(opened, title):
    classifier = opened(title)
    study = classifier.study(PAIR)
    result, output = study.explanation, classifier.output
    after = output.confidence(RECORDED[f"{title}/without cat"], result.direction)
    close(study.scores("leave_one_out")[result.words.index("cat")], result.confidence - after)
    margins = RECORDED[f"{title}/heads off"] @ result.direction
    close(classifier.head_effects(PAIR), result.margin - margins, 1e-4)


def test_blocks_that_are_run_again_to_save_memory_give_the_same_gradients(bert, monkeypatch):
    monkeypatch.setattr(bert.model.answering, "held", 4)
    result = bert.explain(PAIR)
    close(result.contributions, result.direction @ RECORDED["bert/contributions 2"], 1e-4)
    test_the_path_opens_a_gate_on_each_word(bert)


def test_the_path_opens_a_gate_on_each_word(bert):
    row, direction = bert.model.tokenizer.encode(PAIR).ids, np.array([1, 0, -1], np.float32)
    margins, slopes = bert.model.path_gradients(row, np.array([0.9, 1]), direction)
    close(margins, [RECORDED[f"bert/{key}"] @ direction for key in ("gated", "logits 2")])
    close(slopes[0], direction @ RECORDED["bert/gate slopes"], 1e-4)


@pytest.mark.parametrize("title", ["bert", "gpt2"])
@pytest.mark.slow
def test_with_enough_steps_the_path_adds_up_and_names_its_baseline(opened, title, monkeypatch):
    model = opened(title).model
    monkeypatch.setattr(model, "path_steps", (64, 1024))
    study = opened(title).study(TEXT)
    [start], _ = model.path_gradients(study.whole[0], np.zeros(1), study.explanation.direction)
    path = study.measured("integrated_gradients")
    assert path.values.sum() == pytest.approx(study.explanation.margin - start, rel=0.02)
    assert path.values[study.explanation.tokens.index("too")] != 0
    assert "with every word hidden" in path.total


def test_names_come_from_the_config(opened):
    names = [opened(title).class_names for title in CLASSIFIERS]
    assert names == [
        ("yes", "maybe", "no"),
        ("not spam", "spam"),
        ("rude", "spam", "sad"),
        ("LABEL_0", "LABEL_1"),
        ("stars",),
    ]
    assert [opened(title).independent_labels for title in CLASSIFIERS] == [0, 0, 1, 0, 0]


def test_a_score_is_never_shown_as_a_percentage(opened):
    study = opened("qwen2, a score").study(TEXT)
    [score] = RECORDED["qwen2, a score/logits 0"]
    assert f"stars {score:.2f}".encode() in study.figure("leave_one_out").to_bytes("html")
    assert "%" not in opened("qwen2, a score").check(TEXT).sentence


def test_special_tokens_show_their_share_and_are_never_deleted(bert):
    study = bert.study(" [SEP] ".join(PAIR))
    result, weights = study.explanation, RECORDED["bert/weights 2"][-1, :, 0].mean(0)
    added = [i for i, token in enumerate(result.tokens) if token in ("[CLS]", "[SEP]")]
    assert len(added) == 3
    assert (
        f"{weights[added].sum():.0%} of this text's attention went to [CLS] and [SEP]"
        in result.notes[-1]
    )
    assert "a pair of texts" in result.notes[0]
    assert [result.words[i] for i in study.deletable] == [
        "The",
        "cat",
        "sat",
        "the",
        "dog",
        "sat",
        "too",
        "!",
    ]
    close(study.scores("leave_one_out"), bert.study(PAIR).scores("leave_one_out"))


def test_a_cut_is_noted(bert):
    for text in CLASSIFIED[3:]:
        assert "The model read only the first 48 tokens." in bert.explain(text).notes
        assert "stopped after 48 tokens" in bert.attend(text).notes[-1]


def test_a_text_is_cut_where_its_tokenizer_says(bert, folder_of, tmp_path):
    said = {"tokenizer_config.json": {"truncation_side": "left", "model_max_length": 6}}
    short = load_classifier(changed(tmp_path, folder_of("bert"), said, "short"))
    text, end = "too too too the cat sat on", "the cat sat on"
    close(short.predict([text]), bert.predict([end]))
    assert "The model read only the last 6 tokens." in short.explain(text).notes
    close(short.attend(text).weights, bert.attend(end).weights)


def test_two_texts_in_a_tuple_are_not_taken_for_a_pair_or_a_list(bert):
    with pytest.raises(InputError, match="one pair or two texts"):
        bert.predict(PAIR)


def test_a_score_is_not_judged_by_labels(opened):
    result = viz_attn.evaluate(opened("qwen2, a score"), [TEXT, "the dog"], ["4", "stars"])
    assert result.accuracy is None
    assert any("gives a score" in note for note in result.notes)


@pytest.mark.slow
def test_even_attention_is_even_in_every_layer(opened):
    even = opened("gpt2").evenly
    result, n = even.explain(TEXT), len(even.explain(TEXT).tokens)
    close(result.attention, np.full(n, 1 / n))
    close(even.attend(TEXT).weights[1, 0], np.tri(n) / np.arange(1, n + 1)[:, None])
    assert abs(result.logits - RECORDED["gpt2/logits 0"]).max() > 0.01


@pytest.mark.parametrize("title", ["bert", "gpt2"])
def test_it_gets_the_verdict_and_a_table_with_empty_texts(opened, title):
    classifier, texts = opened(title), [*CLASSIFIED, ""]
    assert set(classifier.check(TEXT).curves) == {
        "attention",
        "contribution",
        "leave_one_out",
        "integrated_gradients",
        "random",
    }
    labels = [classifier.class_names[i] for i in RECORDED[f"{title}/probabilities"].argmax(1)]
    assert viz_attn.evaluate(classifier, texts, [*labels, None]).accuracy == 1
    assert classifier.explain_many(texts)[-1] is None
    words = {
        each.word for found in viz_attn.relied_words(classifier, texts).values() for each in found
    }
    assert words and not words & {"[cls]", "[sep]"}


@pytest.mark.parametrize("title", ["bert", "gpt2", "qwen2, a score"])
@pytest.mark.slow
def test_it_is_shared_as_one_file_once_its_folder_is_gone(tmp_path, title):
    folder = changed(tmp_path, *CLASSIFIERS[title])
    names = list("abc")[: RECORDED[f"{title}/probabilities"].shape[1]]
    classifier = load_classifier(folder, class_names=names)
    shutil.rmtree(folder)
    again = packing.unpack(packing.pack("classifier", "mine", classifier))
    assert list(again.class_names) == names
    close(again.predict(CLASSIFIED), RECORDED[f"{title}/probabilities"])


def test_files_open_loose_or_as_a_trainer_left_them_in_a_zip(folder_of, tmp_path):
    files = list(folder_of("bert").iterdir())
    with zipfile.ZipFile(tmp_path / "training_args.bin", "w") as pickled:
        pickled.writestr("training_args/data.pkl", b"never opened")
    with zipfile.ZipFile(tmp_path / "run.zip", "w") as archive:
        for path in [*files, tmp_path / "training_args.bin"]:
            archive.write(path, f"run/{path.name}")
        archive.writestr("run/checkpoint-500/config.json", "{}")
        archive.writestr("run/checkpoint-500/model.safetensors", "earlier")
        archive.writestr("__MACOSX/run/._config.json", "")
    for source in files, tmp_path / "run.zip":
        close(load_classifier(source).predict([TEXT]), RECORDED["bert/probabilities"][:1])


def flooding(definition):
    step = {"type": "Replace", "pattern": {"String": "a"}, "content": "a" * 40}
    return definition | {"normalizer": {"type": "Sequence", "normalizers": [step] * 3}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vocab.txt": None}, "no tokenizer.json.*save_pretrained"),
        ({CONFIG: None}, "config.json is missing"),
        ({CONFIG: {"model_type": "mine", "auto_map": {"a": "b"}}}, "sets auto_map"),
        ({CONFIG: {"architectures": ["BertModel"]}}, "no classifier's head.*Heads"),
        (
            {CONFIG: {"architectures": ["BertForTokenClassification"]}},
            "head that labels each token",
        ),
        (
            {WEIGHTS: lambda found: {k: v for k, v in found.items() if "pooler" not in k}},
            "no classifier's head",
        ),
        ({CONFIG: {"id2label": {"0": "a", "1": "b"}}}, r"classifier have shape \(8, 3\)"),
        ({CONFIG: {"id2label": ["a"]}}, "wrong kind"),
        ({CONFIG: {"id2label": {"1": "a", "2": "b", "3": "c"}}}, "labels from 0 to 2"),
    ],
)
def test_a_folder_that_is_no_classifier_gets_the_cause(folder_of, tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        load_classifier(changed(tmp_path, folder_of("bert"), changes, "spoilt"))


@pytest.mark.slow
def test_uploads_that_are_cut_off_pickled_or_hostile_get_the_cause(folder_of, tmp_path):
    folder = shutil.copytree(folder_of("bert"), tmp_path / "model")
    (folder / WEIGHTS).write_bytes((folder / WEIGHTS).read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged or incomplete"):
        load_classifier(list(folder.iterdir()))
    (folder / WEIGHTS).rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"pytorch_model\.bin can run code.*save_pretrained"):
        load_classifier(list(folder.iterdir()))
    as_saved = {
        "tokenizer.json": flooding,
        "tokenizer_config.json": {"tokenizer_class": "TokenizersBackend"},
    }
    with pytest.raises(InputError, match="far longer"):
        load_classifier(list(changed(tmp_path, "gpt2", as_saved).iterdir()))


def test_a_model_of_one_text_says_so_of_a_pair():
    with pytest.raises(InputError, match="one text, not a pair"):
        load_classifier().explain(PAIR)


# The answers of a transformer on Heads


def check_words(model, key, text=None):
    logits, off = RECORDED[f"{key} logits"], RECORDED[f"{key} heads off"]
    text = text or str(RECORDED[f"{key} text"])
    best, second = np.argsort(-logits)[:2]
    answers = model.answers(text, 2)
    assert [answer.id for answer in answers] == [best, second]
    close([answer.probability for answer in answers], softmax(logits)[[best, second]])
    falls = logits - off
    close(model.head_effects(text), falls[..., best] - falls[..., second], 1e-4)
    close(model.head_effects(text, 7, 9), falls[..., 7] - falls[..., 9], 1e-4)
    return falls


@pytest.mark.parametrize("title", FILLERS)
@pytest.mark.slow
def test_a_masked_word_and_the_heads_behind_it(tmp_path, title):
    model = load_transformer(changed(tmp_path, *FILLERS[title]))
    assert (model.task, model.guesses_next_word, model.starts) == ("mask", False, None)
    check_words(model, f"{title}/mask")
    with pytest.raises(InputError, match=r"Type (\[MASK\]|<mask>)"):
        model.answers("The cat")


@pytest.mark.parametrize("name", ["gpt2", "llama"])
def test_the_next_word_and_the_heads_behind_it(name):
    model, shares = load_transformer(CHECKPOINTS / name), []
    falls = check_words(model, f"{name}/next")
    cat, dog = (model.tokenizer.backend.token_to_id(word) for word in ("Ġcat", "Ġdog"))
    effects = model.head_effects("The cat sat on", " cat", " dog", progress=shares.append)
    close(effects, falls[..., cat] - falls[..., dog], 1e-4)
    assert shares == sorted(shares) and shares[-1] == 1
    assert model.head_effects("The cat sat on", " cat", " dog", off=[(1, 0)])[
        1, 0
    ] == pytest.approx(0, abs=1e-5)
    for names, message in [((" zebra", " dog"), "is 6 tokens"), ((" cat", " cat"), "are the same")]:
        with pytest.raises(InputError, match=message):
            model.head_effects("The cat sat on", *names)


def test_the_start_token_can_be_switched():
    gpt2, tiny = load_transformer(CHECKPOINTS / "gpt2"), load_transformer()
    assert (gpt2.starts, tiny.starts) == (False, True)
    started = gpt2.tokenize("The cat sat on", start=True)
    assert started.labels[:2] == ("<|endoftext|>", "The")
    check_words(gpt2, "gpt2/started", started)
    assert len(gpt2.tokenize("cat " * 99, start=True)) == 48
    assert tiny.tokenize("The film", start=False).labels == ("The", "film")


def test_labels_are_answers_too(opened):
    model, falls = (
        opened("bert").model.transformer,
        RECORDED["bert/logits 2"] - RECORDED["bert/heads off"],
    )
    said = {answer.token: answer.probability for answer in model.answers(PAIR)}
    close([said[name] for name in ("yes", "maybe", "no")], RECORDED["bert/probabilities"][2])
    close(model.head_effects(PAIR, "no", "yes"), falls[..., 2] - falls[..., 0], 1e-4)
    for title, name, sign in [
        ("distilbert, one sigmoid", "not spam", -1),
        ("qwen2, a score", None, 1),
    ]:
        falls = RECORDED[f"{title}/logits 2"] - RECORDED[f"{title}/heads off"]
        close(opened(title).model.transformer.head_effects(PAIR, name), sign * falls[..., 0], 1e-4)


def test_a_head_that_we_dont_use_is_named():
    model = load_transformer(CHECKPOINTS / "roberta")
    assert model.task is None
    with pytest.raises(InputError, match="head that finds an answer's place"):
        model.answers("The cat")


@pytest.mark.network
def test_gpt2_has_the_circuit_of_wang_et_al():
    """Not their name movers 9.9 and 9.6, for which other heads stand in once one is off."""
    model = load_transformer("gpt2")
    text = model.tokenize("When Mary and John went to the store, John gave a drink to", start=True)
    effects = model.head_effects(text, " Mary", " John")
    ranked = [divmod(i, 12) for i in np.argsort(effects, axis=None).tolist()]
    assert set(ranked[:2]) == {(10, 7), (11, 10)}
    assert {(0, 10), (5, 9), (8, 6), (8, 10), (10, 0)} <= set(ranked[-20:])
