"""What the pages say of how a transformer read the text."""

import pytest

from tests.hub.variants import CHECKPOINTS


@pytest.fixture
def with_bert(monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_TRANSFORMERS", f"small-bert={CHECKPOINTS / 'bert'}")


def test_masks_says_that_a_typed_separator_made_a_pair(open_link, with_bert):
    tab = open_link("masks", model="small-bert", text="the cat [SEP] sat")
    assert "read as a pair" in tab.words
    assert "read as a pair" not in tab.type("the cat sat").words


def test_the_next_word_follows_the_text_that_is_quoted(open_link):
    text = "This is one of the best movies I have ever"
    tab = open_link("heads", text=f"{text}  ", guesses="true")
    assert "After “movies I have ever”, the best guess is “seen”" in tab.words.replace("\\", "")
    assert "After “movies I have ever↵”" in tab.type(f"{text}\n ").words.replace("\\", "")
