"""Keras's global state, in a long-running server."""

import keras


def keep_session() -> None:
    """Make `clear_session` do nothing, for this whole process.

    Streamlit calls it after every run once Keras is imported. It collects garbage and empties
    TensorFlow's kernel cache, which costs 300 ms a keystroke.
    """
    keras.backend.clear_session = lambda free_memory=True: None
