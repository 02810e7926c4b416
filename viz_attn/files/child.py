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


def call(function: str, *arguments: object, seconds: int, megabytes: int) -> bytes:
    """What "module:function" returns, as bytes. Its InputError is raised here.

    A child that crashes or passes its memory raises CalledProcessError, and one that passes its
    time TimeoutExpired. Both are a SubprocessError.
    """
    from viz_attn.errors import InputError

    search_path = os.pathsep.join([str(Path(__file__).parents[2]), *filter(None, sys.path)])
    done = subprocess.run(
        [sys.executable, "-P", __file__, function, str(megabytes * 10**6)],
        env=os.environ | FRUGAL | {"PYTHONPATH": search_path},
        input=pickle.dumps(arguments),
        capture_output=True,
        timeout=seconds,
    )
    if done.returncode == REFUSED:
        raise InputError(done.stdout.decode())
    done.check_returncode()
    return done.stdout


def main(function: str, allowed: int) -> None:
    if sys.platform == "linux":
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(
            resource.RLIMIT_DATA, (allowed if most < 0 else min(allowed, most), most)
        )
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
