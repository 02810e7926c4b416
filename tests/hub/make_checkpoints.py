"""Makes the small random checkpoints beside it, and records what transformers computes for each.

    pip install torch transformers && python -m tests.hub.make_checkpoints

Each differs from the others in its family, its options and how it is stored. One that is there
already is only recorded again: delete its folder to have it made anew.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers as hf
from safetensors.torch import load_file, save_file
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, SentencePieceUnigramTokenizer

from tests.hub.variants import CHECKPOINTS, TEXTS, VARIANTS, changed

PAIR = ("The cat sat", "the dog sat too!")
TEXT = "The cat sat on the mat, and the Café's cat sat too!  猫 <new>"
CORPUS = ["The cat sat on the mat, and the dog sat too!"] * 3

BERT = {
    "hidden_size": 8,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "intermediate_size": 12,
    "max_position_embeddings": 48,
}
LONGER = BERT | {"max_position_embeddings": 66}
GPT2 = {"n_embd": 8, "n_layer": 3, "n_head": 2, "n_positions": 48}
DISTILBERT = {"dim": 8, "n_layers": 3, "n_heads": 2, "hidden_dim": 12}
LLAMA = BERT | {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8}
LLAMA3 = {
    "rope_type": "llama3",
    "rope_theta": 100.0,
    "factor": 4.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
LINEAR = {"rope_type": "linear", "rope_theta": 50.0, "factor": 2.0}
DYNAMIC = {"rope_type": "dynamic", "rope_theta": 50.0, "factor": 3.0}
CASES = {
    "gpt2": (hf.GPT2LMHeadModel, GPT2),
    "gpt2-classifier": (hf.GPT2ForSequenceClassification, GPT2 | {"scale_attn_weights": False}),
    "bert": (hf.BertForTokenClassification, BERT),
    "distilbert": (hf.DistilBertModel, DISTILBERT | {"activation": "relu"}),
    "roberta": (hf.RobertaForQuestionAnswering, BERT | {"layer_norm_eps": 1e-2}),
    "llama": (hf.LlamaForCausalLM, LLAMA | {"rope_parameters": LLAMA3}),
    "qwen2": (
        hf.Qwen2ForCausalLM,
        LLAMA | {"rope_parameters": LINEAR, "tie_word_embeddings": True},
    ),
    "mistral": (hf.MistralForCausalLM, LLAMA | {"rope_parameters": DYNAMIC, "sliding_window": 40}),
    "xlm-roberta": (hf.XLMRobertaForMaskedLM, LONGER | {"type_vocab_size": 1}),
    "camembert": (hf.CamembertModel, LONGER),
}
UNIGRAM = {"xlm-roberta": hf.XLMRobertaTokenizer, "camembert": hf.CamembertTokenizer}
OLD_TOKENIZER_FILES = ("gpt2-classifier", "bert", "roberta")


def write_unigram(kind, folder):
    trained, special = SentencePieceUnigramTokenizer(), ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    trained.train_from_iterator(CORPUS, show_progress=False, special_tokens=special)
    pieces = json.loads(trained.to_str())["model"]["vocab"]
    kind(vocab=[tuple(piece) for piece in pieces]).save_pretrained(folder)
    return kind.from_pretrained(folder)


def write_tokenizer(name, folder):
    if name in UNIGRAM:
        return write_unigram(UNIGRAM[name], folder)
    if name in ("bert", "distilbert"):
        trained, kind = BertWordPieceTokenizer(lowercase=False), hf.BertTokenizer
        trained.train_from_iterator(CORPUS, show_progress=False)
    else:
        roberta = name == "roberta"
        trained, kind = (
            ByteLevelBPETokenizer(),
            hf.RobertaTokenizer if roberta else hf.GPT2Tokenizer,
        )
        special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"] if roberta else ["<|endoftext|>"]
        trained.train_from_iterator(CORPUS, special_tokens=special, show_progress=False)
    old_files = trained.save_model(str(folder))
    (folder / "added_tokens.json").write_text(json.dumps({"<new>": trained.get_vocab_size()}))
    settings = {"do_lower_case": name != "bert"} if kind is hf.BertTokenizer else {}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    tokenizer = kind.from_pretrained(folder)
    if name not in OLD_TOKENIZER_FILES:
        tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        for path in [*old_files, folder / "added_tokens.json"]:
            Path(path).unlink()
    return tokenizer


def write_model(name, folder, vocab_size):
    kind, options = CASES[name]
    model = kind(kind.config_class(vocab_size=vocab_size, **options))
    for key, parameter in model.named_parameters():  # large enough for every mistake to show
        is_gain = parameter.ndim == 1 and key.endswith("weight")
        parameter.normal_(float(is_gain), 0.5)
    if name == "llama":
        model.to(torch.bfloat16).save_pretrained(folder, max_shard_size="6KB")
    else:
        model.to(torch.float16).save_pretrained(folder)
    (folder / "generation_config.json").unlink(missing_ok=True)
    if name == "bert":  # as the first BERT checkpoints spell them
        tensors = load_file(folder / "model.safetensors")
        for new, old in [("Norm.weight", "Norm.gamma"), ("Norm.bias", "Norm.beta")]:
            tensors = {key.replace(new, old): value.clone() for key, value in tensors.items()}
        save_file(tensors, folder / "model.safetensors")


def opened(name, folder):
    model = CASES[name][0].from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")
    return model, hf.AutoTokenizer.from_pretrained(folder)


def encoded(tokenizer, text, **options):
    return tokenizer(*[text] if isinstance(text, str) else text, return_tensors="pt", **options)


def attention(model, inputs, **options):
    return torch.cat(model(**{**inputs, **options}, output_attentions=True).attentions)


def padded(model, tokenizer):
    """Three pads on the right, which nothing hides."""
    if not tokenizer.pad_token:
        end = tokenizer.eos_token or tokenizer.convert_ids_to_tokens(model.config.eos_token_id)
        tokenizer.pad_token = end
    length = encoded(tokenizer, PAIR[0]).input_ids.shape[1] + 3
    options = {"padding": "max_length", "max_length": length, "padding_side": "right"}
    return encoded(tokenizer, PAIR[0], return_attention_mask=False, **options)


def record(name, model, tokenizer):
    inputs, pair = encoded(tokenizer, TEXT), encoded(tokenizer, PAIR)
    ids = inputs.input_ids
    found = {"text": TEXT, "ids": ids[0], "weights": attention(model, inputs), "pair": PAIR}
    found |= {"pair_ids": pair.input_ids[0], "pair_weights": attention(model, pair)}
    found["padded"] = attention(model, padded(model, tokenizer))
    if "roberta" in name:
        left = torch.nn.functional.pad(pair.input_ids, (2, 0), value=tokenizer.pad_token_id)
        found["left_padded"] = attention(model, {"input_ids": left})
    if model.can_generate():
        found["next"] = model(ids).logits[0, -1].softmax(-1)
    if name == "gpt2":
        found |= record_generation(model, encoded(tokenizer, PAIR[0]).input_ids)
        visible = (torch.rand(ids.shape[1], ids.shape[1]) < 0.5) | torch.eye(ids.shape[1]).bool()
        found["mask"] = visible.tril()
        added = torch.where(found["mask"], 0, -1e30)[None, None]
        found["masked"] = attention(model, inputs, attention_mask=added)
        model.transformer.h[1].attn.c_proj.weight[:4] = 0
        found["next_without_layer_1_head_0"] = model(ids).logits[0, -1].softmax(-1)
    return found


def record_generation(model, prompt):
    """Each step's attention, and that of one pass over all the tokens that were read."""
    options = {"output_attentions": True, "return_dict_in_generate": True, "do_sample": False}
    made = model.generate(prompt, max_new_tokens=3, **options)
    found = {f"step_{i}": torch.stack(layers) for i, layers in enumerate(made.attentions)}
    return found | {"generated": attention(model, {"input_ids": made.sequences[:, :-1]})}


def record_variant(model, tokenizer):
    """For each text, its ids and the last row of the last head."""
    inputs = [*(encoded(tokenizer, text) for text in TEXTS), padded(model, tokenizer)]
    found = {
        "ids": [each.input_ids[0].tolist() for each in inputs],
        "rows": [rounded(attention(model, each)[-1, -1, -1]) for each in inputs],
    }
    if model.can_generate():
        found["next"] = rounded(model(**inputs[0]).logits[0, -1].softmax(-1)[:12])
    return found


def rounded(values):
    return [round(value, 7) for value in values.tolist()]


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    for name in CASES:
        if not (folder := CHECKPOINTS / name).exists():
            folder.mkdir()
            write_model(name, folder, len(write_tokenizer(name, folder)))
        np.savez_compressed(folder / "expected.npz", **record(name, *opened(name, folder)))
    lines = []
    for title, (name, changes) in VARIANTS.items():
        with tempfile.TemporaryDirectory() as folder:
            found = record_variant(*opened(name, changed(folder, name, changes)))
        lines.append(f"{json.dumps(title)}: {json.dumps(found)}")
    CHECKPOINTS.with_name("variants.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
