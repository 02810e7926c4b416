"""Importing this loads TensorFlow as Keras's backend, without its reports on the hardware."""

import importlib
import os
from pathlib import Path

os.environ.setdefault("KERAS_BACKEND", "tensorflow")  # whatever keras.json prefers
if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "3":
    # Its libraries announce oneDNN as they load, before they have read that level.
    with Path(os.devnull).open("wb") as nowhere, os.fdopen(os.dup(2), "wb") as stderr:
        os.dup2(nowhere.fileno(), 2)
        try:
            importlib.import_module("tensorflow")
        finally:
            os.dup2(stderr.fileno(), 2)
