"""One call in a process of its own, so that a crash, a hang or a flood costs only that process.

What comes back is bytes, never a pickle: the child may have read a hostile file.
"""

import importlib.util
import os
import pickle
import pkgutil
import subprocess
import sys
from pathlib import Path

REFUSED = 3  # the exit status after an InputError
FRUGAL = {"OPENBLAS_NUM_THREADS": "1", "HDF5_PLUGIN_PRELOAD": "::"}  # and no plugin is loaded


def call(
    function: str, *arguments: object, seconds: int, megabytes: int, failed: str, slow: str = ""
) -> bytes:
    """What "module:function" returns, as bytes. Its InputError is raised here.

    If the child crashes or passes a limit, the error says `failed`, or `slow` if that was its time.
    """
    from viz_attn.errors import InputError

    search_path = os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, sys.path)])
    command = [sys.executable, "-P", __file__, function, str(megabytes * 10**6)]
    env, sent = os.environ | FRUGAL | {"PYTHONPATH": search_path}, pickle.dumps(arguments)
    try:
        done = subprocess.run(command, env=env, input=sent, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired as error:
        raise InputError(slow or failed) from error
    if done.returncode == REFUSED:
        raise InputError(done.stdout.decode())
    if done.returncode:
        raise InputError(failed) from ChildProcessError(done.returncode, done.stderr)
    return done.stdout


def main(function: str, allowed: int) -> None:
    if sys.platform == "linux":
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        cap = allowed if most < 0 else min(allowed, most)
        resource.setrlimit(resource.RLIMIT_DATA, (cap, most))
    # An empty stand-in for the package, whose own imports would triple the time to start.
    if spec := importlib.util.find_spec("viz_attn"):
        sys.modules["viz_attn"] = importlib.util.module_from_spec(spec)
    from viz_attn.errors import InputError

    try:
        made = pkgutil.resolve_name(function)(*pickle.load(sys.stdin.buffer)) or b""
    except InputError as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(REFUSED)
    sys.stdout.buffer.write(made.encode() if isinstance(made, str) else made)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
