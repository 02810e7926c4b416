"""Finding the settings that reproduce what the user's own model said.

Settings act at three stages: on the ids, inside the network, and on its pooled vector. Each stage
is run once for each distinct thing that it is given, and each example rules more of them out.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from viz_attn.errors import InputError
from viz_attn.keras_import import words
from viz_attn.keras_import.examples import Example, luck, shown
from viz_attn.keras_import.found_model import Draft
from viz_attn.keras_import.settings import SETTINGS, USUAL_LENGTHS, Settings
from viz_attn.keras_import.trial import Row, Trial

FRAME = ("maxlen", "padding", "truncating")
BODY = ("layer_order", "recurrent_activation", "rnn_skips_padding", "attention_skips_padding")
HEAD = ("dense_activation", "output_activation")
MOST_LUCK = 0.05  # the expected number of combinations that fit by chance
TIERS = (40, 128, 300, 512)  # of maxlen

Progress = Callable[[float], object]
Options = dict[str, list[Any]]


@dataclass(frozen=True)
class Fit:
    decided: Settings  # the examples allow only this value
    undecided: Options  # they allow each of these
    convincing: bool  # the examples have too many digits for any combination to fit by chance

    @property
    def advice(self) -> str:
        kinds = dict.fromkeys(SETTINGS[key].evidence for key in self.undecided)
        return f"To settle that, add {'; '.join(kinds)}."


@dataclass(frozen=True)
class Feed:
    """Settings that give the same ids for every example, before and after padding."""

    readings: list[Settings]
    frame: Settings
    ids: tuple[Row, ...]

    def row(self, example: int) -> Row:
        ids = self.ids[example]
        length = self.frame["maxlen"] or max(1, len(ids))
        kept = ids[:length] if self.frame["truncating"] == "post" else ids[-length:]
        zeros = (0,) * (length - len(kept))
        return kept + zeros if self.frame["padding"] == "post" else zeros + kept


@dataclass(frozen=True, order=True)
class Miss:
    """How near the search came. The least is the nearest."""

    passed: int  # minus the number of examples that were reproduced
    error: float
    example: int
    nearest: str

    def message(self, guessed_lengths: bool) -> str:
        others = " together with the shorter ones" if self.passed else ""
        return (
            f"None of the settings fits example {self.example + 1}{others}: the nearest gives "
            f"{self.nearest}. Check that the numbers and the vocabulary come from this model, and "
            "type each text as it reached the tokenizer, after any cleaning of your own."
        ) + (" Only the usual values of maxlen were tried." if guessed_lengths else "")


def find_settings(
    draft: Draft,
    examples: Sequence[Example],
    given: Settings,
    hunches: Settings | None = None,
    progress: Progress = lambda done: None,
) -> Fit:
    """Try every likely value of each setting that isn't recorded or given, and any hunches."""
    known, unknown, hunches = draft.known(given), draft.missing(given), draft.known(hunches or {})
    choices = {key: list(draft.choices(key))[:1] for key in (*FRAME, *BODY, *HEAD)}
    choices |= {key: [value] for key, value in known.items()}
    for key in unknown:
        extra = [hunches[key]] if key in hunches else []
        choices[key] = list(dict.fromkeys([*draft.choices(key), *extra]))
    readings = read_every_way(draft, examples, choices, hunches | known)
    ids = sorted({0, *(i for rows in readings for row in rows for i in row)})
    trial = Trial(draft, ids, combinations(choices, BODY), combinations(choices, HEAD))
    misses, tried = [], 0
    for lengths in length_tiers(choices["maxlen"]):
        frames = combinations(choices | {"maxlen": lengths}, FRAME)
        feeds = [Feed(alike, frame, rows) for rows, alike in readings.items() for frame in frames]
        found = sift(trial, feeds, examples, progress)
        tried += len(feeds) * len(trial.bodies) * len(trial.heads)
        if not isinstance(found, Miss):
            return Fit(*summarise(draft, given, unknown, found), tried * luck(examples) < MOST_LUCK)
        misses.append(found)
    raise InputError(min(misses).message("maxlen" in unknown))


def length_tiers(lengths: list[int | None]) -> list[list[int | None]]:
    """Long inputs cost most, so they are tried only if no shorter one fits."""
    tiers = defaultdict(list)
    for length in lengths:
        tiers[bisect_left(TIERS, length or 0)].append(length)
    return [tiers[tier] for tier in sorted(tiers)]


def sift(
    trial: Trial, feeds: list[Feed], examples: Sequence[Example], progress: Progress
) -> list[Settings] | Miss:
    """Each stage's settings that are part of some combination that fits every example."""
    alive = np.ones((len(feeds), len(trial.bodies), len(trial.heads)), bool)
    for turn, i in enumerate(sorted(range(len(examples)), key=lambda i: len(examples[i].text))):
        rows = {f: feeds[f].row(i) for f in np.flatnonzero(alive.any((1, 2))).tolist()}
        bodies = np.flatnonzero(alive.any((0, 2))).tolist()
        trial.check_work(set(rows.values()), len(bodies))
        misses = []
        for step, b in enumerate(bodies):
            progress(1 - 0.2**turn * (1 - 0.8 * step / len(bodies)))
            left = np.flatnonzero(alive[:, b].any(1))
            found = trial.probabilities([rows[f] for f in left.tolist()], trial.bodies[b])
            errors = examples[i].errors(candidates := found[alive[left, b]])
            misses.append(Miss(-turn, errors.min(), i, shown(candidates[errors.argmin()][:8])))
            alive[left, b] &= examples[i].fits(found)
        if not alive.any():
            return min(misses)
    fed = [feeds[f] for f in np.flatnonzero(alive.any((1, 2)))]
    return [
        *(settings for feed in fed for settings in (*feed.readings, feed.frame)),
        *(trial.bodies[b] for b in np.flatnonzero(alive.any((0, 2)))),
        *(trial.heads[h] for h in np.flatnonzero(alive.any((0, 1)))),
    ]


def combinations(choices: Options, keys: Sequence[str]) -> list[Settings]:
    every = product(*(choices[key] for key in keys))
    return [dict(zip(keys, values, strict=True)) for values in every]


def read_every_way(
    draft: Draft, examples: Sequence[Example], choices: Options, vouched: Settings
) -> dict[tuple[Row, ...], list[Settings]]:
    """The examples' ids → the settings that give them."""
    vocabulary, readings = draft.words, defaultdict(list)
    texts = [example.text for example in examples]
    for cutting in combinations(choices, words.KEYS[:3]):
        cutter = vocabulary.tokenizer(cutting | dict.fromkeys(words.KEYS[3:], 0), only=())
        tokens = {token for text in texts for token in cutter.tokens(text)}
        for numbering in combinations(choices, words.KEYS[3:]):
            free = [None, *vocabulary.free_ids(numbering["index_offset"])]
            allowed = {"start_id": free, "oov_id": [*free, vocabulary.rows - 1]}
            if all(numbering[k] in [*ids, vouched.get(k)] for k, ids in allowed.items()):
                tokenizer = vocabulary.tokenizer(cutting | numbering, tokens)
                ids = tuple(tuple(row.tolist()) for row in tokenizer.encode_many(texts).rows)
                if all(i < vocabulary.rows for row in ids for i in row):
                    readings[ids].append(cutting | numbering)
    return readings


def summarise(
    draft: Draft, given: Settings, unknown: list[str], fitting: list[Settings]
) -> tuple[Settings, Options]:
    values = {key: list(dict.fromkeys(s[key] for s in fitting if key in s)) for key in unknown}
    if None in values.get("maxlen", ()):  # no text was cut, so any greater length may fit too
        values["maxlen"] += [n for n in USUAL_LENGTHS if n > TIERS[0]]
    decided = {key: found[0] for key, found in values.items() if len(found) == 1}
    return decided, {key: values[key] for key in draft.missing(given | decided)}
