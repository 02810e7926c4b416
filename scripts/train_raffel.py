"""Trains `english-raffel`: the model that circulates, with its usual sizes and all its faults."""

from collections import Counter

import keras
import numpy as np

from scripts import corpora
from viz_attn.explain.classifier import Classifier
from viz_attn.models.birnn import BiRNNModel
from viz_attn.nn import BiRNNAttention
from viz_attn.text.keras_words import KerasWords

WORDS = 5000
REVIEWS = 12_800  # one pass over these is enough to show what the design does
START, UNKNOWN, FIRST_WORD = 1, 2, 4  # as keras.datasets.imdb numbers them


def main() -> None:
    args = corpora.arguments(__doc__).parse_args()
    keras.utils.set_random_seed(0)
    texts, labels = zip(*corpora.imdb(args.data)[0][:REVIEWS], strict=True)
    splitter = KerasWords({}, oov_id=UNKNOWN)
    counts = Counter(word.lower() for text in texts for word in splitter.encode(text).labels)
    commonest = [word for word, _ in counts.most_common(WORDS - FIRST_WORD)]
    vocabulary = {word: i for i, word in enumerate(commonest, FIRST_WORD)}
    tokenizer = KerasWords(vocabulary, start_id=START, oov_id=UNKNOWN)
    network = BiRNNAttention(
        vocab_size=WORDS,
        embedding_dim=100,
        units=128,
        maxlen=400,
        pooling="raffel",
        pooling_options={"bias": True},
        rnn_skips_padding=False,
        attention_skips_padding=False,
    )
    model = BiRNNModel(network, tokenizer, "pre", "pre")
    classifier = Classifier(model, corpora.CLASS_NAMES)
    ids = model.pad([tokenizer.encode(text).ids for text in texts])

    # A copy is trained, which keeps the optimiser's state out of the file.
    copy = BiRNNAttention.from_config(network.get_config())
    rate = keras.optimizers.schedules.CosineDecay(4e-3, len(ids) // 32)
    adam = keras.optimizers.Adam(rate, global_clipnorm=1.0)
    copy.compile(adam, "sparse_categorical_crossentropy", metrics=["accuracy"], jit_compile=True)
    copy.fit(ids, np.array(labels), batch_size=32, epochs=1, verbose=2)
    network.set_weights(copy.get_weights())
    classifier.save(corpora.BUNDLED / "english-raffel.keras")


if __name__ == "__main__":
    main()
