import subprocess
import sys
import tomllib

from benchmarks.harness import ROOT

CONFIG = tomllib.loads((ROOT / ".streamlit/config.toml").read_text())

RERUN = """
import gc, inspect, re, threading
from streamlit.runtime.scriptrunner.script_runner import ScriptRunner, _clean_problem_modules
from viz_attn.ui.engine import wait_for_keras

def collections():
    before = gc.get_stats()[2]["collections"]
    _clean_problem_modules()  # what Streamlit does after each run
    return gc.get_stats()[2]["collections"] - before

import viz_attn.nn
gc.disable()
assert collections() > 0, "Streamlit no longer clears the session: delete keep_session"
wait_for_keras()
assert collections() > 0  # a program that launched the app can still clear its own
threading.current_thread().name = re.search('name="(.*)"', inspect.getsource(ScriptRunner.start))[1]
assert collections() == 0
"""


def test_in_the_app_and_only_there_a_rerun_does_not_clear_keras():
    subprocess.run([sys.executable, "-c", RERUN], check=True, cwd=ROOT)
    assert CONFIG["runner"]["postScriptGC"] is False


def test_the_server_is_private_by_default():
    assert CONFIG["server"]["address"] == "localhost"
    assert set(CONFIG["server"]["allowedHosts"]) <= {"localhost", "127.0.0.1", "[::1]"}
    assert CONFIG["browser"]["gatherUsageStats"] is False
