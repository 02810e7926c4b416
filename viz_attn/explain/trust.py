"""The deletion test: are the most-attended words the ones that change the prediction?"""

from collections.abc import Mapping, Sequence

import numpy as np

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.explain.study import MEASURES, Study
from viz_attn.models.protocol import Progress
from viz_attn.results.explanation import Explanation
from viz_attn.results.trust_check import Deletion, TrustCheck, Verdict, best_of
from viz_attn.text.wording import joined, listed

Orders = Mapping[str, Sequence[IntArray]]  # a method → words by number, the strongest first

SHARES = (0.1, 0.2, 0.3, 0.5)  # of the words, deleted for the curves
TESTED_SHARE = 0.2  # the one that the verdict rests on
RANDOM_ORDERS = 12
FEWEST_WORDS = 5
AGREES = (
    "This model was trained to look at the words that matter."
    " Most models' attention isn't this good."
)
SMALLEST_EFFECT = 0.1  # of the margin: deletions that differ by less decide nothing


def check(study: Study, progress: Progress = None) -> TrustCheck:
    """On a long text the work is bounded: the slow measures are left out, and τ is of a sample."""
    words = study.deletable
    if len(words) < FEWEST_WORDS:
        sentence = "This text is too short to tell whether its attention can be believed."
        return TrustCheck("too short", sentence, len(words), {}, 0, None, 0)
    random, measures = np.random.default_rng(0), study.at_hand()
    if np.ptp(study.explanation.attention) < 1e-7:  # its order would only be that of the text
        measures.remove("attention")
    parts = [*(m for m in measures if MEASURES[m].slow), "deletions", "agreement"]

    def told(part: str) -> Progress:
        if not progress or part not in parts:
            return None
        return lambda done: progress((parts.index(part) + done) / len(parts))

    scores = {m: study.scores(m, told(m))[words] for m in measures}
    orders = {m: [words[np.argsort(-scores[m], kind="stable")]] for m in measures}
    orders["random"] = [random.permutation(words) for _ in range(RANDOM_ORDERS)]
    counts = np.unique([0, *(how_many(share, len(words)) for share in SHARES)])
    curves = delete(study, orders, counts, told("deletions"))
    tested = int(np.searchsorted(counts, how_many(TESTED_SHARE, len(words))))
    verdict, sentence = judge(study.explanation, curves, tested, orders)
    sample = orders["random"][0][: study.runs_per_round]
    tau = agreement(study.scores("attention")[sample], study.falls(sample, told("agreement")))
    remark = AGREES * (study.model.trained_to_agree and verdict == "yes")
    return TrustCheck(verdict, sentence, len(words), curves, tested, tau, len(sample), remark)


def how_many(share: float, words: int) -> int:
    return max(1, round(share * words))


def delete(
    study: Study, orders: Orders, counts: IntArray, progress: Progress = None
) -> dict[str, Deletion]:
    """Delete the first words of each order, all in one batch, and average over a method's."""
    methods = np.array([name for name in orders for _ in orders[name]])
    deletions = [
        order[:count] for each in orders.values() for order in each for count in counts[1:]
    ]
    before, logits = study.explanation, study.without(deletions, progress)
    probabilities, margins = (
        read(logits, before.direction).reshape(len(methods), -1)
        for read in (study.output.confidence, study.output.margin)
    )
    return {
        name: Deletion(
            () if others else tuple(before.words[word] for word in first[: counts[-1]]),
            counts,
            np.insert(probabilities[methods == name].mean(0), 0, before.confidence),
            np.insert(margins[methods == name].mean(0), 0, before.margin),
        )
        for name, (first, *others) in orders.items()
    }


def agreement(attention: FloatArray, leave_one_out: FloatArray) -> float | None:
    """Kendall's τ between attention and |leave-one-out|, or None if either is constant."""
    from scipy.stats import kendalltau  # slow to import

    tau = kendalltau(attention, np.abs(leave_one_out)).statistic
    return None if np.isnan(tau) else float(tau)


def judge(
    before: Explanation, curves: dict[str, Deletion], at: int, orders: Orders
) -> tuple[Verdict, str]:
    """Place attention between random words and the best method. In margin, which can't saturate."""
    if before.unclear:
        return "undecided", "With no clear sentiment, there is no answer for attention to explain."
    if "attention" not in curves:
        return "undecided", "All tokens have the same attention, so it points at none."
    falls = {name: before.margin - curve.margins[at] for name, curve in curves.items()}
    best = best_of(curves, at)
    noticeable = SMALLEST_EFFECT * max(before.margin, 1)
    room, gain = falls[best] - falls["random"], falls["attention"] - falls["random"]
    if room < noticeable:
        sentence = "No few words decide this prediction, so attention has none to point at."
        return "undecided", sentence
    if gain >= room * 2 / 3:
        return "yes", f"Attention points at what matters here: {effect(before, curves, at)}."
    attended, deciding = (orders[m][0][: curves[m].counts[at]] for m in ("attention", best))
    missing = missed(before.words, attended.tolist(), deciding.tolist())
    if gain >= room / 3:
        return "partly", f"Attention finds only part of what matters here: it misses {missing}."
    if falls["attention"] < -noticeable:
        return "no", f"Attention points at words against this prediction, and misses {missing}."
    if found := dict.fromkeys(before.words[word] for word in attended if word in deciding):
        finds = f"Attention finds {listed([*found], most=3)}"
        return "no", f"{finds}, but misses the rest of what matters here: {missing}."
    return "no", f"Attention misses what matters here: {missing}."


def effect(before: Explanation, curves: dict[str, Deletion], at: int) -> str:
    """Of deleting the most-attended words."""
    curve = curves["attention"]
    was, now = before.amount(before.confidence), before.amount(curve.probabilities[at])
    moves = "falls" if curve.margins[at] < before.margin else "rises"
    change = f"{moves} from {was} to {now}" if was != now else f"stays at {now}"
    if min(before.confidence, curve.probabilities[at]) > 0.98 and not before.is_score:
        share = abs(1 - curve.margins[at] / before.margin)  # the probability can't show a change
        change = f"is still nearly certain, but its lead {moves} by {share:.0%}"
    words = curve.words[: curve.counts[at]]
    named = ["another " * (word in words[:i]) + listed([word]) for i, word in enumerate(words)]
    deleted = joined(named, most=3)
    return f"without {deleted}, {before.prediction} {change}"


def missed(words: Sequence[str], attended: list[int], deciding: list[int]) -> str:
    """The deciding words that are not among the attended, though a twin of one may be."""
    seen = {words[i] for i in attended}
    names = [
        "another " * (words[i] in seen) + listed([words[i]]) for i in deciding if i not in attended
    ]
    return joined(list(dict.fromkeys(names)), most=3)
