"""Trains the sample of the "Your model" page in the classic way, and saves it as its users do."""

import tempfile
import zipfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from scripts import corpora
from viz_attn.arrays import IntArray
from viz_attn.loading import BUNDLED
from viz_attn.nn import RaffelPooling

WORDS, MAXLEN = 6_000, 40
TEXTS = (
    "It is a long film.",
    "It wasn't bad, but the ending is a mess.",
    "The first hour is a warm and funny portrait of a family that can't stop talking, and the cast "
    "is lovely, but then the story wanders off, the jokes repeat themselves, and by the last scene "
    "it is hard to remember why anyone cared about these people at all.",
)


def main() -> None:
    args = corpora.arguments(__doc__).parse_args()
    keras.utils.set_random_seed(0)
    texts, labels = zip(*corpora.training_rows(args.data, "sst2"), strict=True)
    tokenizer = tf.keras.preprocessing.text.Tokenizer(num_words=WORDS, oov_token="<OOV>")
    tokenizer.fit_on_texts(texts)

    def ids(texts: tuple[str, ...]) -> IntArray:
        rows = tokenizer.texts_to_sequences(texts)
        return keras.utils.pad_sequences(rows, MAXLEN, padding="post", truncating="pre")

    model = keras.Sequential(
        [
            keras.Input((MAXLEN,), dtype="int32"),
            layers.Embedding(WORDS, 16),
            layers.Bidirectional(layers.GRU(16, return_sequences=True)),
            RaffelPooling(bias=True),  # with no mask_zero, it never sees a mask
            layers.Dense(2, activation="softmax"),
        ]
    )
    loss = "sparse_categorical_crossentropy"
    model.compile(keras.optimizers.Adam(0.005), loss, metrics=["accuracy"], jit_compile=True)
    model.fit(ids(texts), np.array(labels), batch_size=128, epochs=2, verbose=2)
    dev_texts, dev_labels = zip(*corpora.read(args.data, "sst2", "dev"), strict=True)
    model.evaluate(ids(dev_texts), np.array(dev_labels), verbose=2)

    answers = model.predict(ids(TEXTS), verbose=0)
    lines = [f"{text}\t{a:.4f}, {b:.4f}\n" for text, (a, b) in zip(TEXTS, answers, strict=True)]
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(BUNDLED / "sample.zip", "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        model.save(Path(folder, "reviews.h5"), include_optimizer=False)
        archive.write(Path(folder, "reviews.h5"), "reviews.h5")
        archive.writestr("tokenizer.json", tokenizer.to_json())
        archive.writestr("examples.txt", "".join(lines))


if __name__ == "__main__":
    main()
