"""Tables whose rule is known: one word of each text names its class, and the rest is filler."""

import random

FILLER = ["we", "saw", "the", "old", "one", "near", "a", "big", "house", "today", "and", "then"]
CUES = {"animal": ["dog", "horse"], "food": ["bread", "soup"], "tool": ["hammer", "drill"]}
SMALL = {"pretrained": False, "units": 8, "embedding_dim": 16, "adversarial": 0, "verbose": False}


def table(rows=90, classes=3, seed=0):
    rng = random.Random(seed)
    labels = [list(CUES)[i % classes] for i in range(rows)]
    words = [[rng.choice(CUES[label]), *rng.sample(FILLER, 5)] for label in labels]
    return [" ".join(rng.sample(row, len(row))) for row in words], labels


def as_csv(texts, labels):
    return "text,label\n" + "".join(f"{t},{c}\n" for t, c in zip(texts, labels, strict=True))
