"""What a reader must know before reading a heatmap: text left unread, and the model's faults."""

import math

import numpy as np
import regex

from viz_attn.explain.classifier import Classifier
from viz_attn.results.explanation import Explanation, percent


def caveats(classifier: Classifier, explanation: Explanation) -> list[str]:
    architecture, count = classifier.network.architecture, len(explanation.tokens)
    width = classifier.width(count)
    notes = []
    if mostly_unknown(explanation):
        notes.append("Most of this text is unknown to the model, so its answer means little.")
    if classifier.unchecked:
        notes.append("This model is unchecked: no example has confirmed the settings it was given.")
    if explanation.read != (0, len(explanation.text)):
        side = "first" if classifier.truncating == "post" else "last"
        notes.append(f"The model read only the {side} {classifier.most_tokens:,} tokens.")
    if explanation.padding_attention > 0:
        share = percent(explanation.padding_attention)
        notes.append(
            f"{share} of this text's attention went to padding, which the model doesn't mask."
        )
    if architecture.rnn_reads_padding and count < width:
        notes.append(
            f"Its recurrent layer reads the {width - count:,} padding ids as if they were words."
        )
    if architecture.pooling == "raffel":
        competing = count if architecture.attention_skips_padding else width
        most = math.e**2 / (math.e**2 + competing - 1)
        if most < 0.5:
            notes.append(f"Its tanh scores can give no token more than {most:.2%} of the weight.")
    if architecture.position_bias:
        notes.append(
            f"A bias for each position favours some places, and fixes the length at {width:,}."
        )
    if abs(explanation.leftover) > 0.005:
        notes.append(
            f"Contributions leave {explanation.leftover:+.2f} of the margin unexplained:"
            " the dense layers are not linear or ReLU."
        )
    return notes


def mostly_unknown(explanation: Explanation) -> bool:
    """Whether most of the letters that were not cut off are in unknown or dropped words."""
    known = np.zeros(len(explanation.text), bool)
    for (start, end), unknown in zip(explanation.spans, explanation.unknown, strict=True):
        known[start:end] = not unknown
    letters = [known[i] for i in range(*explanation.read) if explanation.text[i].isalnum()]
    return bool(np.mean(letters or ~explanation.unknown) < 0.5)


def fitting_model(text: str) -> str | None:
    """The bundled classifier for the script that most of the text is in, if there is one."""
    letters = len(regex.findall(r"\p{L}", text))
    for name, script in {"chinese": r"\p{Han}", "english": "[A-Za-z]"}.items():
        if len(regex.findall(script, text)) > letters / 2:
            return name
    return None
