"""Prints the figures of docs/models.md, measured on the bundled files."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.stats import kendalltau

from scripts import corpora
from scripts.corpora import Rows
from viz_attn import load_classifier
from viz_attn.explain.classifier import Classifier

CORPORA = {
    "english": ("sst2", "imdb", "tweets", "yelp-sentences"),
    "english-raffel": ("sst2", "imdb"),
    "chinese": ("online-shopping", "waimai"),
}
NEUTRAL = {"english": ("neutral", "trec", "ag-news"), "chinese": ("thucnews",)}
DEV_ONLY = ("tweets", "yelp-sentences", "neutral")
AGREEMENT_TEXTS = {"sst2": None, "online-shopping": 500, "waimai": 500}  # the first so many
RAFFEL_TEXTS = 5000  # it pads every text to 400 tokens, so it is scored on a part of IMDB


def accuracy(classifier: Classifier, rows: Rows) -> float:
    texts, labels = zip(*rows, strict=True)
    return float(np.mean(classifier.predict(texts).argmax(1) == labels))


def confidence(classifier: Classifier, texts: Sequence[str]) -> str:
    sure = classifier.predict(texts).max(1)
    unclear = np.mean(sure < classifier.clear_from)
    shares = f"{np.mean(sure > 0.8):.1%} over 80%, {unclear:.1%} unclear"
    return f"median confidence {np.median(sure):.1%}, {shares}, of {len(texts):,}"


def faithfulness(classifier: Classifier, texts: Sequence[str]) -> dict[str, float]:
    """Over texts of five words or more, where an English word is what lies between spaces."""
    rng = np.random.default_rng(0)
    methods = ("leave-one-out", "contribution", "attention", "random")
    taus, falls = [], []
    for text in texts:
        result, ids = classifier.explain(text), classifier.model.tokenizer.encode(text).ids
        starts = [word.start() for word in re.finditer(r"\S+", text)]
        if classifier.language == "Chinese":
            starts = [start for start, _ in result.word_spans]
        place = np.searchsorted(starts, [start for start, _ in result.spans], side="right") - 1
        words = np.unique(place)
        if len(words) < 5:
            continue
        member = place == words[:, None]  # (words, tokens)
        logits = classifier.model.logits([ids[~row] for row in member])
        left_out = result.confidence - classifier.output.confidence(logits, result.direction)
        attention = member @ result.attention
        taus.append(kendalltau(attention, np.abs(left_out)).statistic)

        scores = left_out, member @ result.contributions, attention, rng.random(len(words))
        tops = [np.argsort(-score, kind="stable")[: round(len(words) / 5)] for score in scores]
        logits = classifier.model.logits([ids[~member[top].any(0)] for top in tops])
        confidence = classifier.output.confidence(logits, result.direction)
        falls.append([result.confidence - confidence, result.margin - logits @ result.direction])

    figures = {"tau": float(np.mean(np.nan_to_num(taus)))}
    for unit, fall in zip(("probability", "margin"), np.mean(falls, 0), strict=True):
        figures |= {f"fall in {unit}, by {m}": f for m, f in zip(methods, fall, strict=True)}
        figures[f"fall in {unit}, contribution / leave-one-out"] = fall[1] / fall[0]
    return figures


def report(name: str, data: Path, split: str) -> None:
    classifier = load_classifier(name)
    print(name)
    for corpus in CORPORA[name]:
        used = "dev" if corpus in DEV_ONLY else split
        stand_in = (corpus, used) == ("imdb", "dev")
        rows = corpora.imdb(data)[1] if stand_in else corpora.read(data, corpus, used)
        rows = rows[:RAFFEL_TEXTS] if name == "english-raffel" else rows
        print(f"  {corpus} {used}: accuracy {accuracy(classifier, rows):.2%} of {len(rows):,}")
        print(f"  {corpus} {used}: {confidence(classifier, [text for text, _ in rows])}")
        if classifier.model.width(1) > 1:  # it sees padding
            share = np.mean([classifier.explain(t).padding_attention for t, _ in rows[:300]])
            print(f"  {corpus} {used}: padding gets {share:.1%} of the attention, on 300 texts")
        elif corpus in AGREEMENT_TEXTS:
            texts = [text for text, _ in rows[: AGREEMENT_TEXTS[corpus]]]
            for figure, value in faithfulness(classifier, texts).items():
                print(f"  {corpus} {used}: {figure} {value:.3f}")
    for corpus in NEUTRAL.get(name, ()):
        used = "dev" if corpus in DEV_ONLY else split
        used = "train" if used == "dev" and corpus in corpora.STAND_INS else used
        texts = [text for _, text in corpora.table(data / corpus / f"{used}.tsv.gz")]
        print(f"  {corpus} {used}: {confidence(classifier, texts)}")
    if texts := corpora.own_neutral(name):
        print(f"  {name}_neutral.txt: {confidence(classifier, texts)}")


def main() -> None:
    parser = corpora.arguments(__doc__)
    parser.add_argument("--models", nargs="+", choices=CORPORA, default=CORPORA)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    args = parser.parse_args()
    for name in args.models:
        report(name, args.data, args.split)


if __name__ == "__main__":
    main()
