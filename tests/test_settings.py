import re
from pathlib import Path

import pytest

import viz_attn
from viz_attn import InputError
from viz_attn.settings import names_in, switched_on
from viz_attn.sharing import store


@pytest.mark.parametrize("off", ["off", "OFF", "false", "False", "0", "no", " no "])
def test_every_setting_takes_the_same_words_for_off(off, monkeypatch):
    for name in ("UPLOADS", "STORE", "PRELOAD"):
        monkeypatch.setenv(f"VIZ_ATTN_{name}", off)
    assert not switched_on("uploads") and not store.enabled()
    assert names_in("preload", "english") == []


@pytest.mark.parametrize("on", ["on", "True", "1", "yes"])
def test_on_is_never_taken_for_a_folder_or_a_model(on, monkeypatch):
    for name in ("UPLOADS", "STORE", "PRELOAD"):
        monkeypatch.setenv(f"VIZ_ATTN_{name}", on)
    assert switched_on("uploads") and store.Store().root.endswith("viz-attn/shared")
    assert names_in("preload", "english") == ["english"]


def test_a_mistyped_switch_is_not_taken_for_on(monkeypatch):
    monkeypatch.setenv("VIZ_ATTN_UPLOADS", "of")
    with pytest.raises(InputError, match="on or off"):
        switched_on("uploads")


def test_no_other_module_reads_a_setting():
    reads = re.compile(r"""(getenv\(|environ\.get\(|environ\[)f?["']VIZ_ATTN(?!\w+"\] = )""")
    modules = Path(viz_attn.__file__).parent.rglob("*.py")
    assert not [path for path in modules if reads.search(path.read_text())]
