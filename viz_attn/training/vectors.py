"""The word vectors under training. Each is the sum of three things.

- Its meaning: the bundled model's vector, which also serves words that the table lacks.
- Its evidence: how much likelier it is in each class, as naive Bayes would count it.
- What descent has learned, for the word and for each Chinese character in it.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, eye_array

from viz_attn.arrays import FloatArray, IntArray
from viz_attn.models.birnn import BiRNNModel
from viz_attn.training.rows import incidence
from viz_attn.training.vocabulary import HAN

SPREAD = 0.25  # the root mean square of a vector's numbers at the start
MOST_EVIDENCE = 24  # columns; more classes than that are mixed into them
RATE = 0.03


class WordVectors:
    def __init__(
        self,
        words: Sequence[str],
        width: int,
        donor: BiRNNModel | None,
        texts: Sequence[IntArray],
        targets: csr_array,
        random: np.random.Generator,
    ) -> None:
        """Evidence is counted in `texts` (ids, no repeats), whose classes are `targets`."""
        ids = {word: i for i, word in enumerate(words)}
        spelled = [[ids[c] for c in w if c in ids] if HAN.match(w) and w[1:] else [] for w in words]
        self.characters = incidence(spelled, len(words))  # (vocab, vocab)
        self.parts = csr_array(self.characters + eye_array(len(words), dtype=np.float32))

        holds = (incidence(texts, len(words)) @ self.parts).sign()  # (texts, vocab)
        self.counts = csr_array(holds.T @ targets)  # (vocab, classes)
        sizes = self.counts.sum(0) + 1
        self.worth = 2 * sizes.mean() / sizes  # of one occurrence: more in a small class
        self.mix = mixing(len(sizes), min(MOST_EVIDENCE, width // 4), random)

        self.meaning = np.zeros((len(words), width), np.float32)
        if donor:
            borrowed = borrow(donor, words, width - 2 * self.mix.shape[1])
            self.meaning[:, : borrowed.shape[1]] = borrowed
        self.learned = np.zeros_like(self.meaning)
        self.squares = np.full(len(words), 1e-5, np.float32)  # AdaGrad's, one for each row

    def look_up(self, ids: IntArray, own: csr_array | None = None) -> FloatArray:
        """(N,) → (N, width). `own` (N, classes) is what each token's text added to the counts.

        It is taken off again, or a rare word would give away the label of the text that it is in,
        and the network would learn to trust it far too much.
        """
        own = csr_array((len(ids), len(self.worth)), dtype=np.float32) if own is None else own
        spelled = self.characters[ids]
        places = np.repeat(np.arange(len(ids)), np.diff(spelled.indptr))
        of_characters = self.evidence(self.counts[spelled.indices] - own[places])
        summed = csr_array(
            (spelled.data / 2, np.arange(len(places)), spelled.indptr), (len(ids), len(places))
        )
        evidence = np.hstack([self.evidence(self.counts[ids] - own), summed @ of_characters])
        vectors = self.meaning[ids] + self.parts[ids] @ self.learned
        vectors[:, vectors.shape[1] - evidence.shape[1] :] += evidence * (ids != 0)[:, None]
        return vectors

    def evidence(self, counts: csr_array) -> FloatArray:
        counts.data = np.log1p(np.maximum(counts.data, 0) * self.worth[counts.indices])
        return counts @ self.mix

    def learn(self, ids: IntArray, gradients: FloatArray) -> None:
        """One step of AdaGrad, on only the rows that these ids (N,) use."""
        parts = self.parts[ids]
        used, places = np.unique(parts.indices, return_inverse=True)
        summed = csr_array((parts.data, places, parts.indptr), (len(ids), len(used))).T @ gradients
        self.squares[used] += np.square(summed).mean(1)
        self.learned[used] -= RATE * summed / np.sqrt(self.squares[used, None])

    def table(self) -> FloatArray:
        return self.look_up(np.arange(len(self.meaning)))


def mixing(classes: int, most: int, random: np.random.Generator) -> FloatArray:
    """(classes, columns): centres a word's log counts, and fits them into `most` columns."""
    mix = np.eye(classes) if classes <= most else random.normal(size=(classes, most)) / 2
    return (mix - mix.mean(0)).astype(np.float32)


def borrow(donor: BiRNNModel, words: Sequence[str], most: int) -> FloatArray:
    """The mean of the donor's vectors for each word's pieces, in at most `most` dimensions."""
    [table] = donor.network.embedding.get_weights()
    table = table.astype(np.float32)
    table[:2] = 0  # padding, and unknown
    pieces = incidence([[], [], *donor.tokenizer.encode_many(words[2:]).rows], len(table))
    _, axes = np.linalg.eigh(table.T @ table)
    table = table @ axes[:, ::-1][:, :most]
    return pieces @ (table * SPREAD / table.std()) / np.maximum(pieces.sum(1), 1)[:, None]
