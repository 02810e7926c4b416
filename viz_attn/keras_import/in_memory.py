"""A Keras model in memory. Its own code runs, so only how texts become its ids is left to ask."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from viz_attn.arrays import FloatArray
from viz_attn.errors import InputError
from viz_attn.files.contents import Contents
from viz_attn.files.vocabulary import from_object
from viz_attn.graph import Node
from viz_attn.keras_import.examples import as_probabilities
from viz_attn.keras_import.imported import ImportedClassifier
from viz_attn.keras_import.network import Network, Row, Trial, batches, check_length
from viz_attn.keras_import.rewriting import write_by_catalogue
from viz_attn.keras_import.settings import Settings, ask_for
from viz_attn.keras_import.words import Words, read_words
from viz_attn.models.keras_model import BATCH_TOKENS, TRIAL_LENGTH, KerasModel
from viz_attn.text.keras_words import KerasWords


def is_keras(source: object) -> bool:
    return all(hasattr(source, name) for name in ("layers", "predict", "save_weights"))


def import_model(model: Any, tokenizer: Any, given: Settings) -> ImportedClassifier:
    from viz_attn.nn import live

    parts = live.take_apart(model)
    tokenizer = parts.vectorizer if tokenizer is None else tokenizer
    if parts.vectorizer and tokenizer is not parts.vectorizer:
        raise InputError("This model has its own TextVectorization. Leave out tokenizer=.")
    if tokenizer is None:
        raise InputError(
            "Give the model's tokenizer too: tokenizer= takes a TextVectorization, a Tokenizer, a "
            "word index or a list of tokens."
        )
    contents, vectorizer, length = Contents("the model", "Keras model", []), None, parts.length
    if live.is_vectorizer(tokenizer):
        config = tokenizer.get_config() | {"vocabulary": list(map(str, tokenizer.get_vocabulary()))}
        length = length or config["output_sequence_length"]
        config["output_sequence_length"] = length
        vectorizer = Node(tokenizer.name, "TextVectorization", "layer", config)
    else:
        contents.vocabulary = from_object("tokenizer", tokenizer)
    network = InMemory(model, parts.network, length or given.get("maxlen"))
    words = read_words(contents, network.rows, vectorizer)
    if vectorizer and any(callable(config[step]) for step in ("standardize", "split")):
        plain = {"split": "whitespace", "lower": False, "filters": ""}
        words = replace(words, recorded=words.recorded | plain, pieces=live.pieces_by(tokenizer))
    network.words, network.recorded = words, {"maxlen": length} if length else {}
    return ImportedClassifier.with_words(contents, network, words)


class InMemory(Network):
    words: Words

    def __init__(self, model: Any, network: Any, length: Any) -> None:
        from viz_attn.nn.traced import Traced

        length = length if type(length) is int else None
        check_length(length)
        ids = np.random.default_rng(0).integers(1, 3, (2 + (length == 2), length or TRIAL_LENGTH))
        try:
            self.traced = Traced(network, length, ids)
        except InputError:
            raise
        except Exception as error:  # the owner's code may raise anything
            reason = f"The model can't be traced: {type(error).__name__}: {str(error)[:300]}"
            if length:
                raise InputError(reason) from error
            raise ask_for(reason, {"maxlen": ()}, "It may need inputs of one length.") from error
        self.keras_model, self.network, self.bypassable = model, network, {}
        self.outputs, self.rows = self.traced.outputs, self.traced.rows(ids)

    def needed(self, known: Settings) -> list[str]:
        return [] if self.traced.activation else ["output_activation"]

    def model(self, settings: Settings, tokenizer: KerasWords) -> KerasModel:
        check_length(settings["maxlen"])
        frame = [settings[key] for key in ("maxlen", "padding", "truncating", "output_activation")]
        made = KerasModel(self.network, tokenizer, *frame)
        made.write = partial(write_by_catalogue, self.keras_model, made, self.words, settings)
        return made

    def trial(self, ids: list[int]) -> Trial:
        def probabilities(rows: list[Row], body: Settings, heads: list[Settings]) -> FloatArray:
            traced, logits = self.traced, dict[Row, FloatArray]()
            for batch in batches(set(rows), lambda length: BATCH_TOKENS):
                with suppress(InputError):  # it can't take this length
                    [answers] = traced.run([traced.logits], np.array(batch))
                    logits.update(zip(batch, answers, strict=True))
            found = np.array([logits.get(row, np.full(self.outputs, np.nan)) for row in rows])
            endings = [traced.activation or head["output_activation"] for head in heads]
            return np.stack([as_probabilities(found, ending) for ending in endings], 1)

        return probabilities
