"""Once a visitor's results are dropped, nothing holds their maps, and everything still works."""

import gc
import weakref

import pytest
from streamlit.runtime.media_file_manager import MediaFileManager

from viz_attn.models.transformer import Transformer
from viz_attn.ui import memory


@pytest.fixture
def computed(monkeypatch):
    """A weak reference to the weights of each run of a transformer."""
    references, attend = [], Transformer.attend

    def noting(*given, **how):
        references.append(weakref.ref((maps := attend(*given, **how)).weights))
        return maps

    monkeypatch.setattr(Transformer, "attend", noting)
    return references


@pytest.fixture
def downloads(monkeypatch):
    """What Streamlit would keep and call on a click, by file name."""
    found = {}

    def add(_, make, *given, file_name=None, **more):
        return found.__setitem__(file_name, make) or "id"

    monkeypatch.setattr(MediaFileManager, "add_deferred", add)
    return found


@pytest.mark.parametrize("figure", ["This head", "Chosen heads, on one scale", "All heads"])
def test_heads_with_everything_open(figure, computed, downloads, open_link):
    app = open_link("heads", text="the cat sat", steps="true", guesses="true").app
    app.session_state["export"], app.session_state["export_figure"] = True, figure
    assert not app.run().exception
    [csv] = [make for name, make in downloads.items() if name.endswith(".csv")]
    line, results = app.session_state["line"], app.session_state[memory.KEY]
    question = {"picture": "explorer", "view": {}}
    numbers, picture = csv(), line.reply(question)
    assert any(weights() is not None for weights in computed)

    gc.disable()  # so a cycle would hold them too
    try:
        results.clear()
        assert all(weights() is None for weights in computed)
    finally:
        gc.enable()
    assert line.reply(question)[100:] == picture[100:]  # the header begins with a random id
    results.clear()
    assert csv() == numbers
