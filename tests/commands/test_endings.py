"""The command as a real process: however it ends, nothing else reaches standard error."""

import os
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest

COMMAND = [sys.executable, "-m", "viz_attn"]
# As TensorFlow chooses on an Intel processor. This process may have set the level already.
INTEL = os.environ | {"TF_ENABLE_ONEDNN_OPTS": "1"}
INTEL.pop("TF_CPP_MIN_LOG_LEVEL", None)


@pytest.mark.slow
def test_a_reader_that_leaves_early_gets_no_traceback_and_no_log(tmp_path):
    (table := tmp_path / "a.csv").write_text("text,label\nA fine film,positive\nDull,negative\n")
    command = [*COMMAND, "evaluate", table, "--json"]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE, env=INTEL) as process:
        process.stdout.close()
        lines = process.stderr.read().decode().splitlines()
    assert process.returncode == 0 and all(line.startswith("a.csv") for line in lines)


def test_ctrl_c_ends_a_command_that_waits_for_its_texts(tmp_path):
    os.mkfifo(pipe := tmp_path / "texts")
    command = [*COMMAND, "explain", "--file", pipe]
    with subprocess.Popen(command, stderr=PIPE, env=INTEL) as process, pipe.open("w"):
        process.send_signal(signal.SIGINT)  # opening the pipe has waited for its reader
        assert process.stderr.read() == b"" and process.wait() == 130
