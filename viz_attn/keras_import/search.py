"""Finding the settings that reproduce what the user's own model said.

Settings act at three stages: on the ids, inside the RNNs, and on their states. Each stage
is run once for each distinct thing that it is given, and each example rules more of them out.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from viz_attn.arrays import BoolArray, FloatArray
from viz_attn.errors import InputError
from viz_attn.keras_import import words
from viz_attn.keras_import.examples import Example, luck
from viz_attn.keras_import.imported import ImportedClassifier
from viz_attn.keras_import.network import Network, Row, TooMuchWork, Trial, check_work
from viz_attn.keras_import.settings import SETTINGS, USUAL_LENGTHS, Settings

FRAME = ("maxlen", "padding", "truncating")
BODY = ("layer_order", "recurrent_activation", "cell_activation", "rnn_skips_padding")
HEAD = ("pooling", "attention_skips_padding", "dense_activation", "output_activation")
NEAR = ("norm_epsilon",)  # its values may differ by less than rounding: the nearest is taken
MOST_LUCK = 0.05  # the expected number of combinations that fit by chance
TIERS = (40, 128, 300, 512)  # of maxlen

Progress = Callable[[float], object]
Candidates = dict[str, list[Any]]


@dataclass(frozen=True)
class Fit:
    decided: Settings  # the examples allow only this value
    undecided: Candidates  # they allow each of these
    convincing: bool  # the examples have too many digits for any combination to fit by chance


@dataclass(frozen=True)
class Feed:
    """Settings that give the same ids for every example, before and after padding."""

    readings: list[Settings]
    frame: Settings
    ids: tuple[Row, ...]

    def row(self, example: int) -> Row:
        return framed(self.ids[example], self.frame)


def framed(ids: Row, frame: Settings) -> Row:
    length = frame["maxlen"] or max(1, len(ids))
    kept = ids[:length] if frame["truncating"] == "post" else ids[-length:]
    zeros = (0,) * (length - len(kept))
    return kept + zeros if frame["padding"] == "post" else zeros + kept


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


def advice(undecided: Candidates) -> str:
    kinds = dict.fromkeys(SETTINGS[key].evidence for key in undecided)
    return f"To settle that, add {'; '.join(kinds)}."


def find_settings(
    imported: ImportedClassifier,
    examples: Sequence[Example],
    given: Settings,
    hunches: Settings | None = None,
    progress: Progress = lambda done: None,
) -> Fit:
    """Try every likely value of each setting that isn't recorded or given, and any hunches.

    If none fits, what the owner's code may have bypassed is put in doubt too.
    """
    found = search(imported, examples, given, hunches or {}, progress)
    if isinstance(found, Fit):
        return found
    if doubted := {key: value for key, value in imported.bypassable.items() if key not in given}:
        with suppress(TooMuchWork):
            wider = replace(imported, bypassable={})
            fit = search(wider, examples, given, doubted | (hunches or {}), progress)
            if isinstance(fit, Fit):
                return sparing(fit, doubted)
    raise InputError(found.message("maxlen" in imported.missing(given)))


def sparing(fit: Fit, records: Settings) -> Fit:
    """A record stands wherever the examples allow it."""
    kept = {k: records[k] for k, values in fit.undecided.items() if records.get(k, ...) in values}
    left = {key: values for key, values in fit.undecided.items() if key not in kept}
    return Fit(fit.decided | kept, left, fit.convincing)


def search(
    imported: ImportedClassifier,
    examples: Sequence[Example],
    given: Settings,
    hunches: Settings,
    progress: Progress,
) -> Fit | Miss:
    known, unknown = imported.known(given), imported.missing(given)
    hunches = {key: value for key, value in imported.known(hunches).items() if key in hunches}
    if likely := imported.network.likely_length:
        hunches.setdefault("maxlen", likely)
    choices = {key: [value] for key, value in imported.filled(known).items()}
    for key in unknown:
        choices[key] = list(imported.choices(key))
        if key in hunches and hunches[key] not in choices[key]:
            choices[key].append(hunches[key])
    readings = read_every_way(imported, examples, choices, hunches | known)
    ids = sorted({0, *(i for rows in readings for row in rows for i in row)})
    trial = imported.network.trial(ids)
    bodies, heads = combinations(choices, BODY), combinations(choices, head_keys(imported))
    misses, tried = [], 0
    for lengths in length_tiers(choices["maxlen"], hunches.get("maxlen")):
        frames = combinations(choices | {"maxlen": lengths}, FRAME)
        feeds = [Feed(alike, frame, rows) for rows, alike in readings.items() for frame in frames]
        found = sift(imported.network, trial, feeds, bodies, heads, examples, progress)
        tried += len(feeds) * len(bodies) * len(heads)
        if not isinstance(found, Miss):
            convincing = tried * luck(examples) < MOST_LUCK
            return Fit(*summarise(imported, given, unknown, found), convincing)
        misses.append(found)
    return min(misses)


def head_keys(imported: ImportedClassifier) -> list[str]:
    return list(dict.fromkeys([*imported.network.extras, *HEAD]))


def length_tiers(lengths: list[int | None], hunch: int | None) -> list[list[int | None]]:
    """Long inputs cost most, so they are tried only if neither the hunch nor a shorter one fits."""
    tiers = defaultdict(list)
    for length in lengths:
        tiers[-1 if hunch and length == hunch else bisect_left(TIERS, length or 0)].append(length)
    return [tiers[tier] for tier in sorted(tiers)]


def sift(
    network: Network,
    trial: Trial,
    feeds: list[Feed],
    bodies: list[Settings],
    heads: list[Settings],
    examples: Sequence[Example],
    progress: Progress,
) -> list[Settings] | Miss:
    """Each stage's settings that are part of some combination that fits every example."""
    alive = np.ones((len(bodies), len(feeds), len(heads)), bool)
    total = np.zeros(alive.shape, np.float32)  # of the errors
    for turn, i in enumerate(sorted(range(len(examples)), key=lambda i: len(examples[i].text))):
        rows = {f: feeds[f].row(i) for f in np.flatnonzero(alive.any((0, 2))).tolist()}
        left = np.flatnonzero(alive.any((1, 2))).tolist()
        check_work(network, list(rows.values()), len(left), int(alive.any((0, 1)).sum()))
        misses = []
        for step, b in enumerate(left):
            progress(1 - 0.2**turn * (1 - 0.8 * step / len(left)))
            fs, hs = (np.flatnonzero(alive[b].any(axis)).tolist() for axis in (1, 0))
            found = trial([rows[f] for f in fs], bodies[b], [heads[h] for h in hs])
            errors = examples[i].errors(candidates := found[alive[b][np.ix_(fs, hs)]])
            nearest = ", ".join(f"{p:.4f}" for p in candidates[errors.argmin()][:8])
            misses.append(Miss(-turn, errors.min(), i, nearest))
            total[b][np.ix_(fs, hs)] += examples[i].errors(found).clip(max=1)
            alive[b][np.ix_(fs, hs)] &= examples[i].fits(found)
        if not alive.any():
            return min(misses)
    drop_twins(trial, feeds, bodies, heads, alive, np.where(alive, total.round(6), np.inf))
    fed = [feeds[f] for f in np.flatnonzero(alive.any((0, 2)))]
    return [
        *(settings for feed in fed for settings in (*feed.readings, feed.frame)),
        *(bodies[b] for b in np.flatnonzero(alive.any((1, 2)))),
        *(heads[h] for h in np.flatnonzero(alive.any((0, 1)))),
    ]


def drop_twins(
    trial: Trial,
    feeds: list[Feed],
    bodies: list[Settings],
    heads: list[Settings],
    alive: BoolArray,
    errors: FloatArray,
) -> None:
    """Settings that make the same model as the nearest are no rivals to it."""
    b, f, h = np.unravel_index(errors.argmin(), errors.shape)
    alive[..., [any(head.get(k) != heads[h].get(k) for k in NEAR) for head in heads]] = False
    frames = [feeds[i].frame for i in np.flatnonzero(alive.any((0, 2)))]
    if len({frame["maxlen"] for frame in frames}) > 1:
        return
    ids = [i for row in feeds[f].ids for i in row]
    own = probe(trial, ids, feeds[f].frame, bodies[b], [heads[h]])
    for side in {frame["padding"] for frame in frames}:
        sided = np.array([feed.frame["padding"] == side for feed in feeds])
        for other in np.flatnonzero(alive[:, sided].any((1, 2))):
            hs = np.flatnonzero(alive[other, sided].any(0))
            frame = feeds[f].frame | {"padding": side}
            others = probe(trial, ids, frame, bodies[other], [heads[i] for i in hs])
            twins = hs[are_twins(own, others)]
            itself = (other, side) == (b, feeds[f].frame["padding"])
            alive[other][np.ix_(sided, twins[twins != h] if itself else twins)] = False


def probe(
    trial: Trial, ids: list[int], frame: Settings, body: Settings, heads: list[Settings]
) -> FloatArray:
    """The probabilities of random texts, from one token to as many as the model takes."""
    random, most = np.random.default_rng(0), frame["maxlen"] or TIERS[0]
    texts = [random.choice(ids or [0], n) for n in np.geomspace(1, most, 12).round().astype(int)]
    return trial([framed(tuple(text.tolist()), frame) for text in texts], body, heads)


def are_twins(own: FloatArray, others: FloatArray) -> BoolArray:
    """A model that is always sure, or always says the same, would hide a difference."""
    with np.errstate(invalid="ignore"):
        telling = np.ptp(own, 0).max() > 1e-3 and (abs(own - 0.5) < 0.499).any(-1).sum() > 2
        return telling & (abs(others - own).max((0, 2)) < 1e-6)


def combinations(choices: Candidates, keys: Sequence[str]) -> list[Settings]:
    every = product(*(choices[key] for key in keys))
    return [dict(zip(keys, values, strict=True)) for values in every]


def read_every_way(
    imported: ImportedClassifier,
    examples: Sequence[Example],
    choices: Candidates,
    vouched: Settings,
) -> dict[tuple[Row, ...], list[Settings]]:
    """The examples' ids → the settings that give them."""
    vocabulary, readings = imported.words, defaultdict(list)
    texts = [example.text for example in examples]
    for cutting in combinations(choices, words.KEYS[:3]):
        read = vocabulary.reader(texts, cutting)
        for numbering in combinations({"num_words": [None]} | choices, words.KEYS[3:]):
            free = [None, *vocabulary.free_ids(numbering["index_offset"])]
            allowed = {"start_id": free, "oov_id": [*free, 1, vocabulary.rows - 1]}
            if all(numbering[k] in [*ids, vouched.get(k)] for k, ids in allowed.items()):
                ids = read(numbering)
                if all(i < vocabulary.rows for row in ids for i in row):
                    readings[ids].append(cutting | numbering)
    return readings


def summarise(
    imported: ImportedClassifier, given: Settings, unknown: list[str], fitting: list[Settings]
) -> tuple[Settings, Candidates]:
    values = {key: list(dict.fromkeys(s[key] for s in fitting if key in s)) for key in unknown}
    if "pad_id" in values:  # no other was tried, and none could be reproduced
        values["pad_id"] = [0]
    if None in values.get("maxlen", ()):  # no text was cut, so any greater length may fit too
        values["maxlen"] += [n for n in USUAL_LENGTHS if n > TIERS[0]]
    decided = {key: found[0] for key, found in values.items() if len(found) == 1}
    return decided, {key: values[key] for key in imported.missing(given | decided)}
