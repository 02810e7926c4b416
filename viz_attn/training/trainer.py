"""A model being trained on some rows: it takes a step, or says what it would answer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from viz_attn.arrays import BoolArray, FloatArray, IntArray
from viz_attn.errors import InputError
from viz_attn.explain.classifier import Classifier
from viz_attn.loading import bundled
from viz_attn.models.birnn import BiRNNModel
from viz_attn.nn.training import Learner
from viz_attn.text.tokens import Subwords
from viz_attn.training import vocabulary
from viz_attn.training.options import Options
from viz_attn.training.rows import Rows
from viz_attn.training.vectors import WordVectors

SMOOTHING = 0.05  # of the targets, which keeps the model from certainty
WORD_DROPOUT = 0.1
USUAL_PUSH, SMALL_TABLE = 0.7, 15_000
FULL_SKILL = 0.15  # at which the push is whole


class Trainer:
    def __init__(
        self,
        rows: Rows,
        chosen: IntArray,
        options: Options,
        random: np.random.Generator,
        tokenizer: Subwords | None = None,
        kinds: csr_array | None = None,
    ) -> None:
        """Only the `chosen` rows are learned from, be it words, counts or weights.

        A word's evidence is counted in `kinds` (rows, kinds), which by default are the classes.
        """
        self.rows, self.chosen, self.random = rows, chosen, random
        self.kinds = rows.targets if kinds is None else kinds
        architecture = options.network | outputs(rows, options.network)
        counts = vocabulary.stretches([rows.texts[i] for i in chosen])
        language = "chinese" if vocabulary.mostly_chinese(counts) else "english"
        donor = bundled(language)[0] if options.pretrained else None
        size = architecture["vocab_size"]
        tokenizer = tokenizer or vocabulary.fit_tokenizer(counts, known(donor), size)
        words = vocabulary.words_of(tokenizer)

        architecture["vocab_size"] = len(words)
        push = options.adversarial
        if push is None:  # it nearly doubles the work, which only a small table repays
            push = USUAL_PUSH if len(chosen) < SMALL_TABLE else 0
        self.push, self.skill = push, 0.0
        self.prior = rows.targets[chosen].mean(0)  # (classes,)
        self.learner = Learner(architecture, options.learning_rate, push > 0, random)
        self.model = BiRNNModel(
            self.learner.network, tokenizer, options.padding, options.truncating
        )
        self.classifier = Classifier(self.model, rows.class_names)
        whole = tokenizer.encode_many(rows.texts).rows
        self.ids = [self.model.cut(row) for row in whole]
        self.lengths = np.array([len(row) for row in self.ids])
        self.cut_rows = int(np.sum(self.lengths < [len(row) for row in whole]))

        _, firsts, groups = np.unique(rows.groups, return_index=True, return_inverse=True)
        self.first = firsts[groups]  # of each row's repeats: the one that evidence is counted in
        once = np.unique(self.first[chosen])
        texts, width = [self.ids[i] for i in once], architecture["embedding_dim"]
        self.vectors = WordVectors(words, width, donor, texts, self.kinds[once], random)

        # A row of a class a hundredth the size counts ten times: heard, but not overrated.
        sizes = rows.targets[chosen].sum(0) + 1
        self.importance = np.ones(len(whole)) if rows.several else rows.targets @ sizes**-0.5
        self.importance /= self.importance[chosen].mean()

    def batches(self, size: int) -> list[IntArray]:
        """One epoch's row numbers, shuffled, in batches of like length."""
        blurred = (self.lengths[self.chosen] + 8) * self.random.uniform(1, 1.2, len(self.chosen))
        batches = np.array_split(self.chosen[blurred.argsort()], -(-len(self.chosen) // size))
        return [batches[i] for i in self.random.permutation(len(batches))]

    def step(self, batch: IntArray) -> FloatArray:
        """Learn from these rows. Gives the logits that they had before."""
        ids = self.model.pad([self.ids[i] for i in batch])  # (B, T)
        own = self.kinds[np.repeat(self.first[batch], ids.shape[1])]
        x = self.vectors.look_up(ids.ravel(), own).reshape(*ids.shape, -1)
        present = (ids != 0) & (self.random.random(ids.shape) >= WORD_DROPOUT)
        targets = self.truth(batch)[:, -self.model.outputs :]
        spread = 2 if self.model.activation == "sigmoid" else targets.shape[1]
        smoothed = targets * (1 - SMOOTHING) + SMOOTHING / spread
        push = self.push * min(max(self.skill / FULL_SKILL, 0), 1)
        logits, by_x = self.learner.step(x, present, smoothed, self.importance[batch], push)
        self.skill += 0.2 * (self.skill_on(batch, logits) - self.skill)
        self.vectors.learn(ids.ravel(), by_x.reshape(ids.size, -1))
        return logits

    def skill_on(self, rows: IntArray, logits: FloatArray) -> float:
        """How far the answers follow the labels: 1 if fully, and 0 on average if they are fixed.

        The push grows with this. At full strength from the start it can outweigh a faint signal,
        and then the lowest loss is that of ignoring the text, which no push can raise.
        """
        truth, p = self.truth(rows), self.classifier.output.probabilities(logits)
        covariance = ((truth - self.prior) * (p - self.prior)).mean(0).sum()
        return float(covariance / max(self.prior @ (1 - self.prior), 1e-6))

    def publish(self) -> None:
        """Bring `classifier` up to date."""
        self.model.network.embedding.set_weights([self.vectors.table()])

    def logits(self, rows: IntArray) -> FloatArray:
        return self.model.logits([self.ids[i] for i in rows])

    def truth(self, rows: IntArray) -> BoolArray:
        return self.rows.targets[rows].toarray() > 0

    def answers(self, logits: FloatArray) -> BoolArray:
        """(rows, classes), as `truth` is."""
        probabilities = self.classifier.output.probabilities(logits)
        if self.rows.several:
            return probabilities > 0.5
        return probabilities.argmax(1)[:, None] == np.arange(probabilities.shape[1])

    def loss(self, rows: IntArray, logits: FloatArray) -> float:
        """The cross-entropy, with each row weighted as in training."""
        truth, p = self.truth(rows), self.classifier.output.probabilities(logits)
        likelihoods = np.where(truth, p, 1 - p if self.classifier.independent_labels else 1)
        losses = -np.log(np.maximum(likelihoods, 1e-12)).sum(1)
        return float(np.average(losses, weights=self.importance[rows]))


def outputs(rows: Rows, given: dict[str, Any]) -> dict[str, Any]:
    """The last layer that these labels call for."""
    count = len(rows.class_names)
    activation = given.get("last_activation", "sigmoid" if rows.several else "softmax")
    if rows.several and activation == "softmax":
        raise InputError("A softmax picks one label, but these rows have lists. Use a sigmoid.")
    fitting = [1, 2] if count == 2 and activation == "sigmoid" and not rows.several else [count]
    if (classes := given.get("classes", fitting[0])) not in fitting:
        raise InputError(f"classes is {classes}, but the labels have {count}. Leave it out.")
    return {"classes": classes, "last_activation": activation}


def known(donor: BiRNNModel | None) -> Sequence[str]:
    if donor is None or not isinstance(donor.tokenizer, Subwords):
        return []
    return [word.removeprefix("##") for word in vocabulary.words_of(donor.tokenizer)[2:]]
