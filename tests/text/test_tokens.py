import pytest
import tokenizers

from viz_attn import InputError
from viz_attn.text.keras_words import KerasWords
from viz_attn.text.passages import Passage
from viz_attn.text.tokens import Subwords, word_numbers


def words_of(text):
    """Grouped from one token a character."""
    spans = [(i, i + 1) for i, character in enumerate(text) if not character.isspace()]
    return [text[start:end] for start, end in Passage(text, (), spans).word_spans]


@pytest.mark.parametrize(
    "words",
    [
        ["Don't", ",", " it’s", " well-made", "...", " 8.5/10", "!"],
        ["do", " n't", " --", " ``", " cafe\u0301"],
        ["很", "好", "，", "iPhone", "不", "错"],
        ["great", "👍🏽", "👨‍👩‍👧", " नमस्ते"],
    ],
)
def test_a_word_is_what_a_reader_would_click(words):
    assert words_of("".join(words)) == [word.strip() for word in words]


def test_added_tokens_stand_alone_and_tokens_that_share_an_emoji_do_not():
    spans = [(0, 0), (0, 1), (1, 2), (3, 4), (3, 4), (4, 4)]
    assert word_numbers("ab 😀", spans).tolist() == [0, 1, 1, 2, 2, 3]


def test_byte_level_spans_leave_out_the_space_before_a_word():
    backend = tokenizers.ByteLevelBPETokenizer()
    backend.train_from_iterator(["a cat a cat a cat"], show_progress=False)
    tokens = Subwords(backend.to_str()).encode("a cat")
    assert (tokens.labels, tokens.spans) == (("a", "cat"), ((0, 1), (2, 5)))


def test_a_typed_special_token_is_only_text():
    names = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[", "]", "pad"]
    backend = tokenizers.BertWordPieceTokenizer({name: i for i, name in enumerate(names)})
    tokens = Subwords(backend.to_str()).encode("[PAD] ☃")
    assert tokens.labels == ("[CLS]", "[", "PAD", "]", "☃", "[SEP]")
    assert tokens.ids.tolist() == [2, 4, 6, 5, 1, 3]
    assert tokens.unknown.tolist() == [False] * 4 + [True, False]
    assert tokens.spans[-1] == (7, 7)


@pytest.mark.parametrize(
    ("text", "message"),
    [("a" * 100_001, "100,001 characters"), ("a\ud83d", "Character 2"), (None, "string")],
    ids=["long", "surrogate", "none"],
)
def test_unusable_text_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        KerasWords({}).encode(text)
