"""Tokenizers that give no offsets: the ids are their own, and the tokens appear as typed."""

import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.hub.test_download import empty_cache, fetched, hub  # noqa: F401
from tests.pytorch_models import BART, TARGET, TEXT, library, made, stacked, torch, transformers
from tests.tabs import Tab
from viz_attn import InputError, load_classifier, load_transformer
from viz_attn.hub.download import on_disk

pytestmark = pytest.mark.filterwarnings("ignore:Recommended", "ignore:This sequence already has")
LABELS = "SequenceClassification"


def trained(path, text, **how):
    """A SentencePiece model in which each word is a piece. It returns all the pieces."""
    sentencepiece, model = pytest.importorskip("sentencepiece"), io.BytesIO()
    how |= {"model_type": "bpe", "vocab_size": 400, "hard_vocab_limit": False, "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([text]), model_writer=model, num_threads=1, **how
    )
    path.write_bytes(model.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [pieces.id_to_piece(i) for i in range(3, len(pieces))]


def numbered(path, pieces):
    names = dict.fromkeys(["<s>", "<pad>", "</s>", "<unk>", *pieces])
    path.write_text(json.dumps({name: i for i, name in enumerate(names)}))
    return str(path)


def marian(folder, separate=False, bytes_too=False, **settings):
    source, target = folder / "source.spm", folder / "target.spm"
    ours = [">>de<<", *trained(source, f"{TEXT} fine café", byte_fallback=bytes_too)]
    theirs = trained(target, f"{TARGET} und ein ganz neues haus zwischen vielen jungen birken")
    vocab = numbered(folder / "vocab.json", ours + theirs * (not separate))
    own = numbered(folder / "target_vocab.json", theirs[::-1]) if separate else None
    words = transformers.MarianTokenizer(
        str(source), str(target), vocab, own, separate_vocabs=separate, **settings
    )
    sizes = {"vocab_size": len(words), "decoder_vocab_size": len(words.decoder)}
    return made("marian", **sizes, share_encoder_decoder_embeddings=not separate)[0], words


def m2m(folder, **languages):
    vocab = numbered(folder / "vocab.json", trained(folder / "pieces", f"{TEXT} {TARGET}"))
    words = transformers.M2M100Tokenizer(vocab, str(folder / "pieces"), **languages)
    return made("m2m_100", **BART, vocab_size=len(words) + 100)[0], words


def byt5(folder=None):
    ends = {"pad_token_id": 0, "eos_token_id": 1, "decoder_start_token_id": 0}
    return made("t5", vocab_size=384, **ends)[0], transformers.ByT5Tokenizer()


def bertweet(folder):
    """A family that we compute, with a tokenizer that we don't."""
    pieces = ["old", "o@@", "l@@", "d@@", "s", "car", "@USER", "HTTPURL", "!"]
    merges = ["o l", "ol d</w>", "c a", "ca r</w>", "@ U", "@U S", "@US E", "@USE R</w>"]
    merges += ["H T", "HT T", "HTT P", "HTTP U", "HTTPU R", "HTTPUR L</w>"]
    (folder / "vocab.txt").write_text("".join(f"{piece} 1\n" for piece in pieces))
    (folder / "bpe.codes").write_text("".join(f"{merge} 1\n" for merge in merges))
    files = str(folder / "vocab.txt"), str(folder / "bpe.codes")
    words = transformers.BertweetTokenizer(*files, normalization=True, model_max_length=15)
    return made("roberta", LABELS, type_vocab_size=1)[0], words


def word_pieces(folder):
    names = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", "cafe", "##s", "好", "a"]
    (folder / "vocab.txt").write_text("\n".join(names), "utf-8")
    words = transformers.BertJapaneseTokenizer(str(folder / "vocab.txt"), do_lower_case=True)
    return made("electra")[0], words


def opened(model, words):
    return load_transformer(model, tokenizer=words)


def check(ours, model, words, fed, **how):
    expected = library(model, words, "the old car", decoder_input_ids=torch.tensor([fed]))
    maps = ours.attend("the old car", **how)
    np.testing.assert_allclose(maps.weights, stacked(expected.cross_attentions), atol=1e-4)
    return maps


@pytest.mark.parametrize(
    "make", [marian, lambda f: marian(f, separate=True), lambda f: m2m(f, tgt_lang="de"), byt5]
)
def test_a_translation_is_the_librarys(tmp_path, make):
    model, words = make(tmp_path)
    shutil.rmtree(tmp_path)  # a tokenizer in memory has no more need of its files
    ours, start = opened(model, words), model.config.decoder_start_token_id
    target = "sein auto zwischen birken"
    maps = check(
        ours, model, words, [start, *words(text_target=target).input_ids[:-1]], target=target
    )
    assert maps.by_word().tokens[-1] == "birken"

    given = words("the old car", return_tensors="pt")
    most = min(ours.max_tokens - 1, 2 * given.input_ids.shape[1] + 40)
    written = model.generate(**given, max_new_tokens=most)[0].tolist()
    maps = check(ours, model, words, written[:-1])
    assert maps.text == words.decode(written, skip_special_tokens=True)


@pytest.mark.parametrize(
    ("make", "text", "labels"),
    [
        (marian, " the  old\ncar car ", "the|old|car|car|</s>"),
        (marian, ">>de<< ﬁne cafe\u0301", ">>de<<|ﬁne|cafe\u0301|</s>"),
        (marian, "the 猫🙂 <unk> old</s>car", "the| |猫🙂|<unk>|old|</s>|car|</s>"),
        (marian, "ｏｌｄ ca\x07r his", "ｏｌｄ|ca\x07r|his|</s>"),
        (lambda f: marian(f, bytes_too=True), "old猫 car", "old|猫|猫|猫|car|</s>"),
        (m2m, "his car", "__en__|his|car|</s>"),
        (byt5, "Né  a\n🙂", "N|é|é| | |a|\n|🙂|🙂|🙂|🙂|</s>"),
        (byt5, "\ufffd\u00a0x </s>", "\ufffd|\ufffd|\ufffd|\u00a0|\u00a0|x|</s>"),
        (bertweet, "olds car!", "<s>|ol|d|s|car|!|</s>"),
        (
            bertweet,
            "@users @bo! http://url.com/x old",
            "<s>|@users|@bo|!|http://url.com/x|old|</s>",
        ),
        (word_pieces, "CAFÉS zebra 猫好狗鱼", "[CLS]|CAFÉ|S|zebra|猫好狗鱼|[SEP]"),
        (word_pieces, "a,cafés;; zebra", "[CLS]|a|,|café|s|;|;|zebra|[SEP]"),
    ],
)
def test_tokens_appear_as_typed(tmp_path, make, text, labels):
    model, words = make(tmp_path)
    tokens = opened(model, words).tokenize(text)
    assert tokens.ids.tolist() == words(text).input_ids
    assert tokens.unknown.tolist() == [i == words.unk_token_id for i in tokens.ids]
    assert tokens.labels == tuple(labels.split("|"))
    assert list(tokens.spans) == sorted(tokens.spans)


def test_a_classifier_cuts_pairs_and_deletes_words_as_the_library_does(tmp_path):
    model, words = bertweet(tmp_path)
    ours = load_classifier(model, tokenizer=words)
    texts = ["old car @bo", "car " * 30, *(("old " * a, "car " * b) for a, b in [(8, 9), (9, 8)])]
    for text, found in zip(texts, ours.predict(texts), strict=True):
        expected = model(**words([text], truncation=True, return_tensors="pt")).logits[0]
        np.testing.assert_allclose(found, expected.softmax(0).detach(), atol=1e-5)
    whole, less = (library(model, words, t).logits[0].softmax(0) for t in (texts[0], "old car"))
    fall = ours.study(texts[0]).scores("leave_one_out")[-2]
    assert fall == pytest.approx((whole - less)[whole.argmax()].item(), abs=1e-5)


def test_a_guess_is_spelled_without_its_marks(tmp_path):
    model, words = made("roberta", "MaskedLM")[0], bertweet(tmp_path)[1]
    ours, ids = opened(model, words), words.convert_tokens_to_ids(["old", "o@@"])
    assert [ours.spell(i) for i in ids] == [" old", "o"]
    expected = library(model, words, "old <mask>").logits[0, 2].softmax(0)
    np.testing.assert_allclose(ours.answer_probabilities("old <mask>"), expected, atol=1e-5)


@pytest.mark.slow
def test_heads_translates_with_it(tmp_path, monkeypatch):
    for part in marian(tmp_path):
        part.save_pretrained(tmp_path / "saved")
    monkeypatch.setenv("VIZ_ATTN_TRANSFORMERS", f"opus={tmp_path / 'saved'}")
    tab = Tab("heads", model="opus", text=TEXT, target=TARGET)
    assert tab.address["model"] == "opus" and not tab.app.error and not tab.app.exception


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "files"),
    [
        (marian, {"source.spm", "target.spm", "vocab.json"}),
        (lambda f: marian(f, True), {"source.spm", "target.spm", "target_vocab.json"}),
        (m2m, {"sentencepiece.bpe.model", "vocab.json"}),
        (byt5, set()),
        (bertweet, {"vocab.txt", "bpe.codes"}),
    ],
)
def test_a_folder_and_a_hub_id_give_the_same(tmp_path, hub, make, files):  # noqa: F811
    model, words = make(tmp_path)
    hub.folder, folder = tmp_path, tmp_path / "mine"
    model.save_pretrained(folder)
    words.save_pretrained(folder)
    (folder / "pytorch_model.bin").touch()
    saved = transformers.AutoTokenizer.from_pretrained(folder)
    expected = opened(type(model).from_pretrained(folder), saved).attend("old car").weights
    for source in folder, "test/mine":
        np.testing.assert_allclose(load_transformer(source).attend("old car").weights, expected)
    assert files <= fetched(hub) and "pytorch_model.bin" not in fetched(hub)
    for name in files - {"target_vocab.json"}:
        (whole := on_disk("test/mine") / name).rename(tmp_path / "away")
        assert on_disk("test/mine") is None
        with pytest.raises(InputError, match=f"There is no {name}"):
            load_transformer(whole.parent)
        (tmp_path / "away").rename(whole)


@pytest.mark.parametrize("name", ["MyTokenizer", "AutoModel", "BertModel", "RagTokenizer"])
def test_only_a_tokenizer_is_taken_for_one(tmp_path, name):
    byt5()[0].save_pretrained(tmp_path)
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": name}))
    with pytest.raises(InputError, match=f"doesn't know the tokenizer {name}"):
        load_transformer(tmp_path)


@pytest.mark.parametrize("make", [marian, lambda f: m2m(f, tgt_lang="de")])
def test_threads_and_the_owner_leave_each_other_alone(tmp_path, make):
    model, words = make(tmp_path)
    before = {name: repr(part) for name, part in vars(words).items()}
    ours = opened(model, words)
    with ThreadPoolExecutor(4) as visitors:
        found = list(visitors.map(lambda _: ours.attend(TEXT, target=TARGET), range(12)))
    assert {name: repr(part) for name, part in vars(words).items()} == before
    words.add_tokens(["ol"])
    for maps in *found, ours.attend(TEXT, target=TARGET):
        assert maps.key_tokens[-1 - len(TEXT.split()) : -1] == tuple(TEXT.split())
        assert maps.tokens[-len(TARGET.split()) :] == tuple(TARGET.split())


def test_what_cannot_be_exact_is_refused(tmp_path):
    with pytest.raises(InputError, match="Set its tgt_lang"):
        opened(*m2m(tmp_path)).attend(TEXT, target=TARGET)
    sampling = {"enable_sampling": True, "alpha": 0.5}
    with pytest.raises(InputError, match="in different ways"):
        opened(*marian(tmp_path, sp_model_kwargs=sampling)).attend(TEXT * 9)

    class Rewriting(transformers.ByT5Tokenizer):
        def _tokenize(self, text):
            return super()._tokenize(text.replace("New York", "NYC"))

    with pytest.raises(InputError, match="across its words"):
        opened(byt5()[0], Rewriting()).attend("in New York")
