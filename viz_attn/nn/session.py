"""Keras's global state, in a long-running server."""

import threading

import keras


def keep_session() -> None:
    """Make `clear_session` do nothing when Streamlit calls it.

    It does so after every run once Keras is imported. That collects garbage and empties
    TensorFlow's kernel cache, which costs 300 ms a keystroke.
    """
    clear = keras.backend.clear_session

    def unless_by_streamlit(free_memory: bool = True) -> None:
        if not threading.current_thread().name.startswith("ScriptRunner"):
            clear(free_memory)

    keras.backend.clear_session = unless_by_streamlit
