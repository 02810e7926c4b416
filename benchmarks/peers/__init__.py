"""Other attention viewers, timed on the same texts and in the same browser as the Heads page."""

import json
import subprocess
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchmarks import harness

HERE = Path(__file__).parent
PASSAGE = (HERE / "passage.txt").read_text("utf-8")  # 512 of GPT-2's tokens
VIEWERS = ("bertviz-head", "bertviz-model", "circuitsvis", "inspectus")
BROWSER: dict[str, Any] = {"executable_path": harness.CHROMIUM, "args": ["--disable-gpu"]}
VIEWPORT: Any = {"width": 1400, "height": 950}


def fastest(options: Namespace, able: Iterable[str], **job: Any) -> tuple[str, list[float]] | None:
    """The viewer that is first with a picture: its ms for that and to switch, and its MB."""
    job |= {"repeats": options.repeats, "browser": BROWSER, "viewport": VIEWPORT}
    found = {}
    for name in (name for name in able if options.peers and name in options.viewers):
        command = [options.peers / "venv" / "bin" / "python", HERE / "viewers.py"]
        asked = json.dumps(job | {"viewer": name})
        done = subprocess.run(command, input=asked, text=True, stdout=subprocess.PIPE, check=True)
        found[name] = first, _, mb = json.loads(done.stdout.splitlines()[-1])
        print(f"{job['tokens']} tokens, {name}: {first:,.0f} ms to paint, {mb:.1f} MB", flush=True)
    return min(found.items(), key=lambda item: item[1][0], default=None)
