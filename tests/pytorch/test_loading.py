"""A model in memory is left as it was, a folder is only data, and the rest is refused."""

import copy
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benchmarks.harness import ROOT
from tests.hub.test_download import empty_cache, hub  # noqa: F401
from tests.pytorch_models import TEXT, library, made, saved, stacked, tokenizer, torch, transformers
from tests.test_docs import examples
from viz_attn import InputError, evaluate, load_classifier, load_transformer

LABELS = "SequenceClassification"


def state(model):
    """Everything that a module or its config holds, but for its parameters' values."""
    own = [
        {name: len(part) if isinstance(part, dict) else id(part) for name, part in vars(m).items()}
        for m in model.modules()
    ]
    gradients = [(p.requires_grad, p.grad is None, p._version) for p in model.parameters()]
    return own, gradients, copy.deepcopy(vars(model.config))


def test_a_model_in_training_is_left_as_it_was_also_by_threads_and_errors():
    model, words = made("electra", LABELS)
    expected, failing = stacked(library(model, words).attentions), []
    model.set_attn_implementation("sdpa")
    model.train().electra.embeddings.eval().requires_grad_(False)
    model.classifier.register_forward_hook(lambda *_: failing.pop()[0] if failing else None)
    before = state(model)

    ours = load_classifier(model, tokenizer=words)
    failing.append([])
    with pytest.raises(InputError, match="The model fails on this text"):
        ours.explain(TEXT)

    def visit(text):
        return ours.study(text).scores("integrated_gradients"), ours.attend(text).weights

    texts = [TEXT, "his old car"] * 3
    with ThreadPoolExecutor(6) as visitors:
        found = list(visitors.map(visit, texts))
    for text, (scores, _) in zip(texts[:2], found[-2:], strict=True):
        np.testing.assert_allclose(scores, visit(text)[0], atol=1e-5)
    np.testing.assert_allclose(found[0][1], expected, atol=1e-5)
    assert state(model) == before


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_the_callers_mode_changes_nothing(mode):
    model, words = made("qwen3", LABELS)
    expected = load_classifier(model, tokenizer=words).explain(TEXT).contributions
    with mode():
        found = load_classifier(model, tokenizer=words).explain(TEXT).contributions
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_module_that_was_replaced_is_noticed():
    model, words = made("electra", LABELS)
    ours = load_classifier(model, tokenizer=words)
    ours.predict([TEXT])
    model.classifier.out_proj = torch.nn.Linear(16, 2)
    for call in (lambda: ours.predict([TEXT]), lambda: ours.attend(TEXT)):
        with pytest.raises(InputError, match="Load it again"):
            call()
    found = load_classifier(model, tokenizer=words).predict([TEXT])
    np.testing.assert_allclose(found, library(model, words).logits.softmax(1), atol=1e-5)


def test_a_folder_and_a_hub_id_go_the_same_way(tmp_path, hub):  # noqa: F811
    model, words = made("modernbert", LABELS)
    saved(tmp_path / "mine", "modernbert", LABELS)
    hub.folder, expected = tmp_path, library(model, words).logits.softmax(1)
    for source in tmp_path / "mine", "test/mine":
        np.testing.assert_allclose(load_classifier(source).predict([TEXT]), expected, atol=1e-5)
    scored = evaluate(load_classifier(tmp_path / "mine"), [TEXT], [f"LABEL_{expected.argmax()}"])
    assert scored.accuracy == 1


def test_a_cached_model_asks_for_pytorch_and_not_the_network(tmp_path, hub, monkeypatch):  # noqa: F811
    hub.folder = saved(tmp_path / "mine", "qwen3").parent
    load_transformer("test/mine")
    monkeypatch.setattr("viz_attn.hub.foreign.find_spec", lambda name: None)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="--torch"):
        load_transformer("test/mine")


def test_a_head_that_we_dont_use_still_gives_maps():
    model, words = made("electra", "MultipleChoice")
    ours = load_transformer(model, tokenizer=words)
    expected = stacked(library(model.electra, words).attentions)
    np.testing.assert_allclose(ours.attend(TEXT).weights, expected, atol=1e-5)
    with pytest.raises(InputError, match="picks one of several texts"):
        load_classifier(model, tokenizer=words)


def configured(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "Only safetensors"),
        (lambda f: (f / "model.safetensors").write_text("cut"), "can't read"),
        (lambda f: (f / "tokenizer.json").unlink(), "no tokenizer.json"),
        (lambda f: configured(f, auto_map={"AutoModel": "mine.Mine"}), "sets auto_map"),
        (lambda f: configured(f, model_type="mine"), "doesn't know the model_type 'mine'"),
        (lambda f: configured(f, architectures=[f"Qwen3For{LABELS}"]), "no score.weight"),
        (lambda f: configured(f, vocab_size=10**9), "MB.*VIZ_ATTN_MAX_TRANSFORMERS_MB"),
        (lambda f: configured(f, num_hidden_layers=10**5, layer_types=None), "too large"),
        (lambda f: configured(f, hidden_size="wide"), "config.json can't be used"),
    ],
)
def test_a_folder_is_refused_with_its_cause(tmp_path, spoil, message):
    spoil(saved(tmp_path, "qwen3"))
    with pytest.raises(InputError, match=message):
        load_transformer(tmp_path)


def test_a_tokenizers_own_code_is_not_run(tmp_path):
    folder = saved(tmp_path, "qwen3")
    (folder / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    settings = {
        "tokenizer_class": "Mine",
        "auto_map": {"AutoTokenizer": ["mine.Mine", "mine.Mine"]},
    }
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    with pytest.raises(InputError, match="sets auto_map"):
        load_transformer(folder)
    assert not (tmp_path / "ran").exists()


def test_a_zip_is_not_handed_to_transformers(tmp_path):
    archive = shutil.make_archive(tmp_path / "run", "zip", saved(tmp_path / "m", "electra", LABELS))
    with pytest.raises(InputError, match="only from its own folder"):
        load_classifier(archive)


@pytest.mark.parametrize(
    ("family", "message"),
    [
        *((family, "no attention") for family in ("mamba", "fnet", "rwkv")),
        *((f, "images or sound") for f in ("vit", "resnet", "clip", "whisper", "wav2vec2", "vits")),
    ],
)
def test_a_model_with_nothing_to_show_is_refused_by_its_config_alone(tmp_path, family, message):
    transformers.AutoConfig.for_model(family).save_pretrained(tmp_path)
    with pytest.raises(InputError, match=message):
        load_transformer(tmp_path)


def test_what_is_wrong_with_a_model_in_memory_is_said():
    model, words = made("qwen3")
    larger = tokenizer()
    larger.add_tokens(["one", "two", "three"])
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    pictures = transformers.ViTModel(transformers.ViTConfig(**sizes))
    for source, given, message in [
        (model, larger, "tokenizer has 24 tokens, but the model has 23"),
        (model, None, "Give the model's tokenizer="),
        (model, transformers.ByT5Tokenizer(), "tokenizer has 259 tokens"),
        (made("fnet", "MaskedLM")[0], words, "no attention"),
        (made("mamba", "CausalLM")[0], words, "no attention"),
        (made("big_bird", "MaskedLM", sep_token_id=2)[0], words, "block-sparse"),
        (pictures, None, "images or sound"),
        (torch.nn.Linear(2, 2), words, "Linear is not a model from transformers"),
        ("tiny", words, "tokenizer= is for"),
    ]:
        with pytest.raises(InputError, match=message):
            load_transformer(source, tokenizer=given)


SCRIPT = """
import sys, viz_attn
from tests.tabs import Tab
from viz_attn.commands.main import main
from viz_attn.ui import launch, start

folder, writer = sys.argv[1:]
main(["explain", "his old car", "--model", folder])
launch.server = lambda: (None, 0)  # a Tab is the server here
viz_attn.launch(viz_attn.load_classifier(folder), browse=False, wait=False)
address = viz_attn.launch(viz_attn.load_transformer(writer), browse=False, wait=False)
assert address.endswith("/heads?model=launched-2")
start.preload()
start.load("writer")
assert "LABEL_" in Tab("classifier", model="launched-1", text="his old car").words
for page in ("heads", "masks", "positions"):
    for model in ("launched-1", "launched-2", "writer"):
        tab = Tab(page, model=model, text="the old man sold his car", steps=1)
        assert tab.address["model"] == model and not tab.app.error, (page, model, tab.words)
assert not {"tensorflow", "keras"} & set(sys.modules)
"""


def test_python_the_command_and_launched_pages_never_import_tensorflow(tmp_path, monkeypatch):
    folders = saved(tmp_path / "a", "modernbert", LABELS), saved(tmp_path / "b", "gemma3_text")
    monkeypatch.setenv("VIZ_ATTN_TRANSFORMERS", f"writer={folders[1]}")
    monkeypatch.delenv("VIZ_ATTN_PRELOAD")
    subprocess.run([sys.executable, "-c", SCRIPT, *folders], cwd=ROOT, check=True)


@pytest.mark.network
def test_the_examples_of_its_page_run_in_order():
    names = {}
    for code in examples(ROOT / "docs/pytorch.md"):
        exec(code, names)
    assert names["maps"].text == "Das Haus ist wunderbar."
