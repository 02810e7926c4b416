"""Chooses the unlabelled English text that the teacher labels."""

import re
from pathlib import Path

import corpora

NAME_OR_NUMBER = re.compile(r" [A-Z][a-z]|\d+")
PLOT = re.compile(r"\b(?:he|she|his|her|him)\b", re.IGNORECASE)


def review_sentences(data: Path) -> list[str]:
    """Short IMDB sentences. Those with names, numbers or characters mostly retell the plot."""
    return [
        sentence
        for review, _ in corpora.imdb(data)[0]
        for sentence in corpora.sentences(review)
        if 3 <= len(sentence.split()) <= 28
        and not NAME_OR_NUMBER.search(sentence)
        and not PLOT.search(sentence)
        and corpora.fingerprint(sentence) not in corpora.held_out(data)
    ]
