"""Whether examples confirm a model: it reproduces them, and would not with any other answer.

A short text says nothing about where long ones are cut, however many of its digits match.
"""

import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from viz_attn.keras_import import search, words
from viz_attn.keras_import.examples import Example, luck
from viz_attn.keras_import.imported import ImportedClassifier
from viz_attn.keras_import.network import Row
from viz_attn.keras_import.search import BODY, MOST_LUCK, NEAR, TIERS, Candidates, Fit, framed
from viz_attn.keras_import.settings import Settings


@dataclass(frozen=True)
class Confirmation:
    reproduced: bool
    convincing: bool = False  # the examples have too many digits to be matched by chance
    left_open: Candidates = field(default_factory=dict)  # each of these values fits them

    @property
    def complete(self) -> bool:
        return self.reproduced and self.convincing and not self.left_open


def confirm(
    imported: ImportedClassifier,
    answers: Settings,
    examples: Sequence[Example],
    fit: Fit | None = None,
) -> Confirmation:
    """Each answer is held against its rivals, unless the search that made `fit` has done that."""
    settings, files = imported.filled(imported.known(answers)), imported.known({})
    facts = files | {k: v for k, v in (fit.decided if fit else {}).items() if k != "maxlen"}
    doubted = [key for key in imported.needed(settings) if facts.get(key, ...) != settings[key]]
    changes = [{key: value} for key in doubted for value in rivals(imported, key, settings[key])]
    texts = [*(example.text for example in examples), awkward_text(imported.words)]
    own, *others = [imported.words.reader(texts, settings | c)({}) for c in [{}, *changes]]
    used = {i for rows in [own, *others] for row in rows for i in row}
    trial = imported.network.trial(sorted({0, *used}))

    def stages(tried: Settings) -> tuple[Settings, list[Settings]]:
        return {k: tried[k] for k in BODY}, [{k: tried[k] for k in search.head_keys(imported)}]

    def is_twin(tried: Settings) -> bool:
        ids = [i for row in own for i in row]
        both = (search.probe(trial, ids, each, *stages(each)) for each in (settings, tried))
        return bool(search.are_twins(*both))

    def fits(ids: Sequence[Row], tried: Settings) -> bool:
        found = trial([framed(row, tried) for row in ids[:-1]], *stages(tried))[:, 0]
        return all(example.fits(row) for example, row in zip(examples, found, strict=True))

    if not fits(own, settings):
        return Confirmation(False)
    left_open: Candidates = {}
    for change, ids in zip(changes, others, strict=True):
        [(key, value)] = change.items()
        same = key in words.KEYS and ids == own  # as is the case of letters, to Chinese
        if same or key in NEAR or not fits(ids, settings | change):
            continue
        if key in (*words.KEYS, "maxlen", "truncating") or not is_twin(settings | change):
            left_open.setdefault(key, [settings[key]]).append(value)
    convincing = fit.convincing if fit else (1 + len(changes)) * luck(examples) < MOST_LUCK
    return Confirmation(True, convincing, left_open)


def rivals(imported: ImportedClassifier, key: str, answer: Any) -> Iterator[Any]:
    values = list(imported.choices(key))
    if key == "maxlen":
        values = [answer - 1, answer + 1] if answer else [TIERS[0]]
    if key in ("start_id", "oov_id"):
        values = [value for value in values if (value or 0) < imported.words.rows]
    if key == "start_id" and "pad" in (imported.words.special.get(0) or "pad").lower():
        values = [value for value in values if value != 0]  # a text doesn't begin with padding
    for value in values:
        if key != "pad_id" and not alike(value, answer) and (key != "maxlen" or value):
            yield value


def alike(value: Any, answer: Any) -> bool:
    if isinstance(answer, list):  # one for each layer
        value = [layer == 0 if value == "first" else value for layer in range(len(answer))]
    return bool(value == answer)


def awkward_text(vocabulary: words.Words) -> str:
    """Two ways of reading that agree on this text are taken for the same."""
    known = [word for word in vocabulary.ordinary[:2_000] if word.strip()] or ["a"]
    cased = [word for word in known if word.upper() != word.lower()][:20]
    marked = known[0].join(string.punctuation)
    return " ".join([*known[:20], *cased, *map(str.upper, cased), marked, "\ue000"])
