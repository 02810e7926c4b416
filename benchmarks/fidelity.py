"""How far each offered transformer's attention is from that of the transformers library.

pip install torch transformers && python -m benchmarks.fidelity [MODEL ...]
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np

import viz_attn
from viz_attn.hub.names import SUGGESTED_MB, T5
from viz_attn.text.tokens import Text

TEXTS: dict[str, Text] = {
    "sentence": "The Café's cat sat on 12 mats,  3 times! 我喜欢猫 🙂 Привет",
    "pair": ("A man is eating food.", "Someone eats."),
    "512 tokens": Path(__file__).with_name("passage.txt").read_text("utf-8") * 3,
}


def differences(name: str) -> dict[str, float]:
    """The largest for any weight, on each text."""
    import torch
    import transformers

    ours, tokenizer = (
        viz_attn.load_transformer(name),
        transformers.AutoTokenizer.from_pretrained(name),
    )
    theirs: Any = transformers.AutoModel.from_pretrained(
        name, attn_implementation="eager", dtype="float32"
    )
    found = {}
    for title, text in TEXTS.items():
        parts = [text] if isinstance(text, str) else text
        inputs = tokenizer(*parts, truncation=True, max_length=512, return_tensors="pt")
        with torch.no_grad():
            expected = torch.cat(theirs(**inputs, output_attentions=True).attentions).numpy()
        weights = ours.attend(ours.tokenize(text, most=512)).weights
        found[title] = float(np.abs(weights - expected).max())
    return found


if __name__ == "__main__":
    for name in sys.argv[1:] or [name for name in SUGGESTED_MB if name != T5]:  # which PyTorch runs
        print(name, *(f"{title}: {gap:.1e}" for title, gap in differences(name).items()), sep="\t")
