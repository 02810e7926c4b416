"""`viz_attn.launch`, from a script that holds a Keras model."""

import signal
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from benchmarks.harness import ROOT

SCRIPT = """
import sys, viz_attn
from tests.models.test_keras_model import IDS, TEXT, build, heads, opened

model = build(heads)
print(f"{model(IDS)[0].numpy().max():.0%}", TEXT)
viz_attn.launch(opened(model), "First", browse=False, wait=False)
viz_attn.launch(opened(model), "First", browse=False)
"""


@pytest.mark.slow
def test_a_script_serves_its_model_until_ctrl_c(open_page, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("STREAMLIT_SERVER_PORT", "0")
    (script := tmp_path / "mine.py").write_text(SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "text": True, "cwd": tmp_path}
    with subprocess.Popen([sys.executable, "-u", script], **pipes) as program:
        try:
            confidence, text = program.stdout.readline().strip().split(" ", 1)
            _, second = program.stdout.readline(), program.stdout.readline()
            assert second.startswith("First 2 is at http://localhost:")
            page = open_page(second.split()[-1])
            page.get_by_label("Text", exact=True).fill(text)
            expect(page.get_by_role("status").filter(has_text="class")).to_contain_text(confidence)
            expect(page.get_by_role("combobox", name="Model")).to_have_value("First 2")
            program.send_signal(signal.SIGINT)
            assert program.wait(30) == 0
        finally:
            program.kill()
