"""Records in answers.npz what transformers and PyTorch's gradients give for each task head.

pip install torch transformers && python -m tests.hub.make_answers
"""

import re
import tempfile

import numpy as np
import torch
import transformers as hf

from tests.hub.make_checkpoints import encoded
from tests.hub.variants import CHECKPOINTS, CLASSIFIED, CLASSIFIERS, FILLERS, changed

OUTPUT_LAYER = r".*(attn\.c_proj|attention\.output\.dense|out_lin|o_proj)"


def opened(kind, folder):
    model = kind.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")
    return model, hf.AutoTokenizer.from_pretrained(folder)


def without_each_head(model, logits):
    """(layers, heads, outputs), by one run for each."""
    layers = [layer for name, layer in model.named_modules() if re.fullmatch(OUTPUT_LAYER, name)]
    heads, found = model.config.num_attention_heads, []
    for layer in layers:
        for head in range(heads):

            def silence(_, inputs, head=head):
                on = torch.arange(heads).repeat_interleave(inputs[0].shape[-1] // heads) != head
                return inputs[0] * on

            with layer.register_forward_pre_hook(silence), torch.no_grad():
                found.append(logits())
    return torch.stack(found).reshape(len(layers), heads, -1)


def jacobian(logits, tensors):
    return [torch.autograd.grad(logit, tensors, retain_graph=True) for logit in logits]


def record_classifier(model, tokenizer):
    most = (
        512
        if model.config.model_type == "distilbert"
        else 46
        if model.config.model_type == "roberta"
        else 48
    )
    cut = {"truncation": True, "max_length": most}
    classify = hf.pipeline("text-classification", model=model, tokenizer=tokenizer, top_k=None)
    texts = [t if isinstance(t, str) else {"text": t[0], "text_pair": t[1]} for t in CLASSIFIED]
    said = [{each["label"]: each["score"] for each in classify([text], **cut)[0]} for text in texts]
    found = {
        "probabilities": [[each[name] for name in model.config.id2label.values()] for each in said]
    }
    for i in (0, 2):
        inputs = encoded(tokenizer, CLASSIFIED[i])
        out = model(**inputs, output_attentions=True)
        parts = [
            sum(
                (weights * slope).sum((0, 1, 2))
                for weights, slope in zip(out.attentions, slopes, strict=True)
            )
            for slopes in jacobian(out.logits[0], out.attentions)
        ]
        found |= {f"logits {i}": out.logits[0], f"weights {i}": torch.cat(out.attentions)}
        found[f"contributions {i}"] = torch.stack(parts)  # (outputs, tokens)
    found["heads off"] = without_each_head(model, lambda: model(**inputs).logits[0])
    shorter = encoded(tokenizer, (CLASSIFIED[2][0].replace(" cat", ""), CLASSIFIED[2][1]))
    found["without cat"] = model(**shorter).logits[0]
    if model.config.model_type == "bert":  # nine tenths along the path
        ids = inputs.input_ids[0]
        words = (ids != tokenizer.cls_token_id) & (ids != tokenizer.sep_token_id)
        scales = torch.full(ids.shape, 0.9, requires_grad=True)
        bias = (
            torch.where(words, (10 * scales).expm1() / np.expm1(10), 1).log().expand(len(ids), -1)
        )
        logits = model(**{**inputs, "attention_mask": bias[None, None]}).logits[0]
        found |= {
            "gated": logits,
            "gate slopes": torch.cat([torch.stack(each) for each in jacobian(logits, [scales])]),
        }
    return found


def record_words(model, tokenizer, text):
    inputs = encoded(tokenizer, text)
    at = -1 if model.can_generate() else inputs.input_ids[0].tolist().index(tokenizer.mask_token_id)
    off = without_each_head(model, lambda: model(**inputs).logits[0, at])
    return {"text": text, "logits": model(**inputs).logits[0, at], "heads off": off}


if __name__ == "__main__":
    records = {}
    for title, (name, changes) in CLASSIFIERS.items():
        with tempfile.TemporaryDirectory() as folder:
            both = opened(hf.AutoModelForSequenceClassification, changed(folder, name, changes))
            records[f"{title}/"] = record_classifier(*both)
    for title, (name, changes) in FILLERS.items():
        with tempfile.TemporaryDirectory() as folder:
            model, tokenizer = opened(hf.AutoModelForMaskedLM, changed(folder, name, changes))
            records[f"{title}/mask "] = record_words(
                model, tokenizer, f"The {tokenizer.mask_token} sat on"
            )
    for name in ("gpt2", "llama"):
        model, tokenizer = opened(hf.AutoModelForCausalLM, CHECKPOINTS / name)
        records[f"{name}/next "] = record_words(model, tokenizer, "The cat sat on")
        if name == "gpt2":
            records["gpt2/started "] = record_words(
                model, tokenizer, f"{tokenizer.bos_token}The cat sat on"
            )
    arrays = {
        title + key: value.detach() if torch.is_tensor(value) else value
        for title, found in records.items()
        for key, value in found.items()
    }
    np.savez_compressed(CHECKPOINTS.with_name("answers.npz"), **arrays)
