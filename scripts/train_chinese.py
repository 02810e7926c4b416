"""Trains `chinese` from what prepare_chinese.py made."""

import json
import random
from pathlib import Path

import keras
import numpy as np
from scipy.special import expit

from scripts import chinese_teacher, chinese_text, corpora, fitting, gating
from scripts.fitting import Batch, Lesson, Stage, encode
from viz_attn.arrays import FloatArray
from viz_attn.explain.classifier import Classifier
from viz_attn.models.birnn import BiRNNModel
from viz_attn.text.tokens import Subwords
from viz_attn.training.vocabulary import words_of

WIDTH = 120
FLOOR = -1.5  # the salience that a word with no leaning starts from
TURNING_WORDS = "不 没 没有 别 不是 不会 不能 但 但是 不过 可是 就是 只是 虽然 却 太 not no"
OWN_LABEL = 0.4  # its share of a review's target; the rest is the teacher's and the n-grams'
TEMPERATURE = 0.85  # its course of facts left the teacher timid about short opinions
FACTS, OPINIONS = 14_000, 6000  # generated anew for each epoch
BRIEF = 2500
WORD_DROPOUT = 0.08

STEADY = Stage(3e-3, 0.0005, push=0.3, slack=0.25, focus=0.3, pushed_from=8, vector_rate=0.1)
STAGES = [  # each with its number of epochs
    (STEADY._replace(push=0), 1),
    (STEADY, 5),
    (STEADY._replace(rate=2e-3, vector_rate=0.07), 4),
    (STEADY._replace(rate=1e-3, vector_rate=0.04, sparsity=0.003, slack=0.1, agreement=0.15), 2),
]


class Course:
    """What there is to learn from."""

    def __init__(self, data: Path, cache: Path) -> None:
        self.data, self.views = data, np.load(cache / "chinese-vectors.npz")
        self.tokenizer = Subwords((cache / "chinese-tokenizer.json").read_text(encoding="utf-8"))
        self.words = words_of(self.tokenizer)
        texts, labels, self.sources = chinese_teacher.reviews(data)
        ngrams = chinese_teacher.ngram_odds(texts, labels, cache / "chinese-ngrams.npy")
        asked = json.loads((cache / "chinese-reviews.json").read_text())
        teacher = np.array(
            [asked.get(text, odds) for text, odds in zip(texts, ngrams, strict=True)]
        )
        judged = expit(0.65 * teacher + 0.35 * ngrams)
        targets = 0.01 + 0.98 * (OWN_LABEL * labels + (1 - OWN_LABEL) * judged)
        self.reviews = encode(self.tokenizer, zip(texts, targets, strict=True))
        self.settled = np.array([text not in asked for text in texts])

        taught = json.loads((cache / "chinese-taught.json").read_text()).items()
        self.taught = encode(self.tokenizer, ((t, expit(o / TEMPERATURE)) for t, o in taught))
        size = len(self.words)
        parts = [[self.reviews[i] for i in np.flatnonzero(self.sources == n)] for n in (0, 1)]
        ratios = [fitting.log_count_ratios(part, size)[:, 0] for part in (*parts, self.taught)]
        self.leanings = np.array([self.views["odds"] / 1.5, *ratios])  # (4, vocab)
        mild = np.abs(self.leanings).max(0) < 0.45
        plain = [word for word, is_mild in zip(self.words, mild, strict=True) if is_mild]
        self.rules = chinese_text.grammar(plain, self.words)

    def starting_vectors(self) -> FloatArray:
        """Salience, four measures of sentiment, the teacher's view, and general meaning."""
        strength = np.clip(np.abs(self.leanings).max(0), 0, 1)
        salience = FLOOR * (1 - strength)
        salience[self.tokenizer.encode(TURNING_WORDS).ids] = 0
        general = np.hstack([unit(self.views[name]) for name in ("characters", "meaning")])
        columns = [salience / gating.SCALE, *self.leanings]
        columns += [0.25 * fitting.principal(self.views["sentiment"], 11)]
        return np.column_stack([*columns, 0.25 * fitting.principal(general, WIDTH - 16)])

    def epoch(self, seed: int, last: bool) -> list[Batch]:
        """Takeaways come twice. Some excerpts sit out, and some reviews never in doubt."""
        rng, order = random.Random(seed), np.random.default_rng(seed)
        times = np.where(self.settled, order.random(len(self.settled)) < 0.75, 1 + self.sources)
        reviews = (self.reviews[i] for i in np.repeat(np.arange(len(times)), times))
        lessons: list[Lesson] = [
            ([i for i in ids if rng.random() > WORD_DROPOUT] if ids[8:] else ids, target)
            for ids, target in reviews
        ]
        lessons += rng.sample(self.taught, len(self.taught) * 2 // 3)
        written = chinese_text.everyday(self.data, self.rules, FACTS, OPINIONS, rng)
        if last:  # the first things that people type
            written += chinese_text.judgements(self.data, self.rules, "brief", BRIEF, rng)
        return fitting.batches(lessons + encode(self.tokenizer, written), order)


def unit(vectors: FloatArray) -> FloatArray:
    centred = vectors - vectors.mean(0)
    return centred / np.linalg.norm(centred, axis=1, keepdims=True)


def main() -> None:
    args = corpora.arguments(__doc__).parse_args()
    course = Course(args.data, args.cache)
    keras.utils.set_random_seed(0)
    network = fitting.new_network(course.starting_vectors())
    for number, (stage, epochs) in enumerate(STAGES):
        checkpoint = args.cache / f"chinese-{number}.weights.h5"
        if not checkpoint.exists():
            last = number == len(STAGES) - 1
            lessons = [b for i in range(epochs) for b in course.epoch(100 * number + i, last)]
            fitting.train(network, lessons, stage)
            network.save_weights(checkpoint)
        network.load_weights(checkpoint)
    model = BiRNNModel(fitting.halved(network), course.tokenizer, trained_to_agree=True)
    Classifier(model, corpora.CLASS_NAMES).save(corpora.BUNDLED / "chinese.keras")


if __name__ == "__main__":
    main()
