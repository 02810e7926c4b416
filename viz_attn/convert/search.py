"""Finding the settings that reproduce what the user's own model said.

Settings act at three stages: on the ids, inside the network, and on its pooled vector. Each stage
is run once for each distinct thing that it is given, and each example rules more of them out.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from viz_attn.arrays import BoolArray, FloatArray
from viz_attn.classifier import BATCH_TOKENS
from viz_attn.convert import words
from viz_attn.convert.draft import Draft, network, options
from viz_attn.convert.examples import Example, shown
from viz_attn.convert.settings import SETTINGS, Settings
from viz_attn.errors import InputError
from viz_attn.keras_words import KerasWords
from viz_attn.output import Sigmoids, Softmax

FRAME = ("maxlen", "padding", "truncating")
BODY = ("layer_order", "recurrent_activation", "rnn_skips_padding", "attention_skips_padding")
HEAD = ("dense_activation", "output_activation")
MOST_WORK = 1e12  # multiplications for one example: about a minute

Row = tuple[int, ...]
Options = dict[str, list[Any]]


@dataclass(frozen=True)
class Fit:
    decided: Settings  # the examples allow only this value
    undecided: Options  # they allow each of these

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


def find_settings(
    draft: Draft,
    examples: Sequence[Example],
    given: Settings,
    hunches: Settings | None = None,
    progress: Callable[[float], object] = lambda done: None,
) -> Fit:
    """Try every likely value of each setting that isn't recorded or given, and any hunches."""
    known, unknown = draft.known(given), draft.missing(given)
    choices = {key: list(draft.choices(key))[:1] or [None] for key in (*FRAME, *BODY, *HEAD)}
    choices |= {key: [value] for key, value in known.items()}
    for key in unknown:
        extra = [value for k, value in (hunches or {}).items() if k == key]
        choices[key] = list(dict.fromkeys([*draft.choices(key), *extra]))
    readings = read_every_way(draft, examples, choices, known | (hunches or {}))
    feeds = [Feed(r, f, ids) for ids, r in readings.items() for f in combinations(choices, FRAME)]
    bodies, heads = combinations(choices, BODY), combinations(choices, HEAD)
    trial = Trial(draft, sorted({0, *(i for ids in readings for row in ids for i in row)}), heads)

    alive = np.ones((len(feeds), len(bodies), len(heads)), bool)
    for turn, i in enumerate(np.argsort([len(e.text) for e in examples], kind="stable").tolist()):
        rows = {f: feeds[f].row(i) for f in np.flatnonzero(alive.any((1, 2))).tolist()}
        trial.check_work(set(rows.values()), int(alive.any((0, 2)).sum()), unknown)
        nearest = []
        for b in np.flatnonzero(alive.any((0, 2))).tolist():
            progress(1 - 0.2**turn * (1 - 0.8 * b / len(bodies)))
            left = np.flatnonzero(alive[:, b].any(1))
            found = trial.probabilities([rows[f] for f in left], bodies[b])
            nearest.append(min_error(examples[i], found[alive[left, b]]))
            alive[left, b] &= examples[i].fits(found)
        if not alive.any():
            raise none_fits(i, turn, min_error(examples[i], np.array(nearest)), known)
    return summarise(draft, given, unknown, survivors(alive, feeds, bodies, heads))


def combinations(choices: Options, keys: Sequence[str]) -> list[Settings]:
    every = product(*(choices[key] for key in keys))
    return [dict(zip(keys, values, strict=True)) for values in every]


def read_every_way(
    draft: Draft, examples: Sequence[Example], choices: Options, vouched: Settings
) -> dict[tuple[Row, ...], list[Settings]]:
    """The examples' ids → the settings that give them."""
    vocabulary, readings = draft.words, defaultdict(list)
    for cutting in combinations(choices, words.KEYS[:3]):
        cutter = vocabulary.tokenizer(cutting | dict.fromkeys(words.KEYS[3:], 0), only=())
        texts = [[token for token, _ in cutter.cut(example.text)] for example in examples]
        for numbering in combinations(choices, words.KEYS[3:]):
            free = [None, *vocabulary.free_ids(numbering["index_offset"])]
            allowed = {"start_id": free, "oov_id": [*free, vocabulary.rows - 1]}
            if all(numbering[k] in [*ids, vouched.get(k)] for k, ids in allowed.items()):
                tokenizer = vocabulary.tokenizer(cutting | numbering, set().union(*texts))
                ids = tuple(numbered(tokenizer, tokens) for tokens in texts)
                if all(i < vocabulary.rows for row in ids for i in row):
                    readings[ids].append(cutting | numbering)
    return readings


def numbered(tokenizer: KerasWords, tokens: list[str]) -> Row:
    ids = [tokenizer.start_id, *(tokenizer.vocabulary.get(t, tokenizer.oov_id) for t in tokens)]
    return tuple(i for i in ids if i is not None)


class Trial:
    """The user's network, with only those rows of the embedding that the examples can reach."""

    def __init__(self, draft: Draft, ids: list[int], heads: list[Settings]) -> None:
        self.draft, self.ids, self.heads = draft, ids, heads
        self.networks: dict[str, Any] = {}

    def check_work(self, rows: set[Row], bodies: int, unknown: list[str]) -> None:
        size = 20_000 + sum(w.size for rnn in self.draft.structure.rnns for w in rnn.weights)
        if sum(map(len, rows)) * size * bodies > MOST_WORK:
            first = "to how many ids texts were padded (maxlen)" if "maxlen" in unknown else "more"
            raise InputError(f"There are too many combinations to try. First say {first}.")

    def probabilities(self, rows: list[Row], body: Settings) -> FloatArray:
        """(rows, heads, classes)"""
        from viz_attn.nn.rewiring import Rewired

        order = body["layer_order"]
        structure = self.draft.orders[order]
        if order not in self.networks:
            table = structure.embedding.arrays[0][self.ids]
            settings = body | self.heads[0] | {"maxlen": structure.positions or 1}
            self.networks[order] = network(structure, settings, table)
        model = Rewired(self.networks[order], options(structure, body | self.heads[0]))
        pooled = {}
        for batch in batches(set(rows)):
            picks = np.searchsorted(self.ids, batch).astype(np.int32)
            pooled.update(zip(batch, model.pool(picks), strict=True))
        vectors, columns = np.array([pooled[row] for row in rows]), []
        for head in self.heads:
            logits = model.logits(vectors, options(structure, body | head)["dense_activation"])
            output = Softmax(()) if head["output_activation"] == "softmax" else Sigmoids(())
            columns.append(output.probabilities(logits))
        return np.stack(columns, 1)


def batches(rows: set[Row]) -> Iterator[list[Row]]:
    by_length = defaultdict(list)
    for row in rows:
        by_length[len(row)].append(row)
    for length, alike in by_length.items():
        size = max(1, BATCH_TOKENS // length)
        yield from (alike[start : start + size] for start in range(0, len(alike), size))


def min_error(example: Example, candidates: FloatArray) -> FloatArray:
    return candidates[example.errors(candidates).argmin()]


def survivors(
    alive: BoolArray, feeds: list[Feed], bodies: list[Settings], heads: list[Settings]
) -> list[Settings]:
    """Each stage's settings that are part of some combination that fits."""
    live_feeds = [feeds[f] for f in np.flatnonzero(alive.any((1, 2)))]
    return [
        *(settings for feed in live_feeds for settings in (*feed.readings, feed.frame)),
        *(bodies[b] for b in np.flatnonzero(alive.any((0, 2)))),
        *(heads[h] for h in np.flatnonzero(alive.any((0, 1)))),
    ]


def summarise(draft: Draft, given: Settings, unknown: list[str], fitting: list[Settings]) -> Fit:
    values = {key: list(dict.fromkeys(s[key] for s in fitting if key in s)) for key in unknown}
    decided = {key: found[0] for key, found in values.items() if len(found) == 1}
    return Fit(decided, {key: values[key] for key in draft.missing(given | decided)})


def none_fits(example: int, turn: int, nearest: FloatArray, known: Settings) -> InputError:
    others = " together with the shorter ones" if turn else ""
    length = "" if "maxlen" in known else " Only the usual values of maxlen were tried."
    return InputError(
        f"None of the settings fits example {example + 1}{others}: the nearest gives "
        f"{shown(nearest[:8])}. Check that the numbers and the vocabulary come from this model, "
        f"and type each text as it reached the tokenizer, after any cleaning of your own.{length}"
    )
