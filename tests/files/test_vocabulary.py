import json

import pytest

from tests.uploads import files, opened, read, refusal
from viz_attn import InputError

WEIGHTS, TOKENIZER = files("k2_gru_hard_sigmoid")
TOKENS = ["<PAD>", "café", "NA", "中", "\u3000", '"', "1.0"]
NUMBERS = {token: number for number, token in enumerate(TOKENS)}
LINES = "\n".join(TOKENS)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("vocab.txt", LINES.encode()),
        ("VOCAB.TXT", f"{LINES}\n\n".encode("utf-8-sig")),
        ("vocab.txt", f"{LINES}\n".replace("\n", "\r\n").encode("utf-16")),
        ("vocab.txt", LINES.replace("\n", "\r").encode()),
        ("vocab.txt", LINES.replace("\n", " \r\r\n").encode()),
        ("words.json", json.dumps(NUMBERS, ensure_ascii=False).encode("utf-8-sig")),
        ("words.json", json.dumps(NUMBERS, indent=2).encode("utf-16")),
        ("words.json", json.dumps(dict(enumerate(TOKENS))).encode()),
        ("words.json", json.dumps({t: float(n) for t, n in NUMBERS.items()}).encode()),
        ("words.json", json.dumps(TOKENS).encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_way_of_saving_a_vocabulary_gives_the_same_numbers(name, data, tmp_path):
    (tmp_path / name).write_bytes(data)
    assert read(WEIGHTS, tmp_path / name).vocabulary.numbers == NUMBERS


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("v.txt", "a\ncafé\n".encode("cp1252"), "Line 2 of v.txt is not UTF-8"),
        ("v.txt", b"a\t9\nb\t4\n", "several things on a line"),
        ("v.txt", b"a\nb\na\n", "lists 'a' 2 times"),
        ("v.txt", b"\n\n", "no words"),
        ("v.json", TOKENIZER.read_bytes()[:500], "cut off or is not valid JSON"),
        ("v.json", b"{'a': 1}", "line 1, column 2"),
        ("v.json", b'{"a": 1, "b": 2.5}', "'b' maps to '2.5'"),
        ("v.json", b"{}", "no vocabulary"),
        ("v.json", b"[" * 10**5, "v.json is damaged"),
        ("v.json", b'{"model": {"vocab": {}}}', "Hugging Face"),
        ("v.json", b'{"class_name": "Tokenizer", "config": {}}', "no valid num_words"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_vocabulary_is_explained(name, data, message, tmp_path):
    (tmp_path / name).write_bytes(data)
    assert message in refusal(WEIGHTS, tmp_path / name)


def test_a_missing_vocabulary_is_asked_for():
    assert "weights.h5 has weights but no vocabulary" in refusal(WEIGHTS)


def test_a_tokenizer_with_more_words_than_the_embedding_is_refused():
    found = refusal(files("k2_keyquery_lambda_mask")[0], TOKENIZER)
    assert "up to 93, but the embedding in model.h5 has 82 rows" in found


def test_a_vocabulary_that_is_too_small_needs_its_owners_word():
    draft = opened(files("k3_raffel_no_bias")[0], files("k2_chinese_characters")[2])
    with pytest.raises(InputError, match=r"vocab\.txt has 75 words, but .* has 86 rows"):
        draft.build({})
    with pytest.raises(InputError, match="don't record these settings"):
        draft.build({"spare_rows": True})
