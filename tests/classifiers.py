"""Small classifiers for tests: one whose answers can be worked by hand, and random ones."""

import numpy as np

from viz_attn import Classifier
from viz_attn.models.birnn import BiRNNModel
from viz_attn.nn import BiRNNAttention
from viz_attn.text.keras_words import KerasWords


def by_hand(words, **options):
    """Each word has a (feeling, odds), and knows nothing of its neighbours.

    Its weight is odds / Σ odds, and the logit of `positive` is Σ weight × feeling.
    """
    network = BiRNNAttention(
        vocab_size=len(words) + 1,
        embedding_dim=2,
        units=2,
        pooling="key_query",
        pooling_options={"size": 2},
        classes=1,
        last_activation="sigmoid",
        **options,
    )
    # With the update gate shut, a GRU's state is tanh(x). Keys scale that back up by 10.
    states = np.array([(0, 0)] + [(feeling, np.log(odds)) for feeling, odds in words.values()]) / 10
    kernel, bias = np.zeros((2, 2, 6)), np.zeros((2, 6))
    kernel[:, :, 4:], bias[:, :2] = np.eye(2), -50
    network.embedding.set_weights([np.arctanh(states)])
    network.rnns[0].set_weights([kernel, np.zeros((2, 2, 6)), bias, np.zeros((2, 6))])
    network.pooling.set_weights([10 * np.eye(4, 2), np.zeros(2), np.array([[0], [1]])])
    network.classifier.set_weights([np.array([[1], [0]]), np.zeros(1)])
    vocabulary = {word: i + 1 for i, word in enumerate(words)}
    return Classifier(BiRNNModel(network, KerasWords(vocabulary)), ("negative", "positive"))


def at_random(padding="post", truncating="post", start_id=None, **options):
    """Knows the words a to h. Any other is id 1."""
    network = BiRNNAttention(**{"vocab_size": 11, "embedding_dim": 5, "units": 4} | options)
    random = np.random.default_rng(0)
    network.set_weights([0.6 * random.normal(size=w.shape) for w in network.get_weights()])
    vocabulary = {word: i + 2 for i, word in enumerate("abcdefgh")}
    names = tuple(f"class {i}" for i in range(max(2, network.architecture.classes)))
    tokenizer = KerasWords(vocabulary, start_id=start_id, oov_id=1)
    return Classifier(BiRNNModel(network, tokenizer, padding, truncating), names)


UNMASKED = {"rnn_skips_padding": False, "attention_skips_padding": False, "maxlen": 9}
VARIETIES = {
    "plain": {},
    "relu": {"dense_size": [6, 5], "classes": 4, "pooling": "key_query", "cell": "lstm"},
    "labels": {"classes": 3, "last_activation": "sigmoid", "units": [4, 3]},
    "circulating": UNMASKED
    | {"pooling": "raffel", "pooling_options": {"bias": True}, "truncating": "pre", "start_id": 10},
    "cut": {"maxlen": 5, "padding": "pre", "classes": 1, "last_activation": "sigmoid"},
}
