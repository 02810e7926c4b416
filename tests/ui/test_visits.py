"""Streamlit's real runtime and sessions, with no socket, and a clock that the test turns."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from streamlit.runtime import Runtime, RuntimeConfig
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.testing.v1 import AppTest

from viz_attn.ui import memory, visits

HOUR, MB = 3_600, 10**6


class Server:
    def __init__(self, runtime):
        self.runtime = runtime

    def connect(self, id=None):
        return self.runtime.connect_session(Mock(), {}, id)

    def state(self, id):
        return self.runtime._session_mgr.get_session_info(id).session.session_state

    def come(self, work_mb=0):
        id = self.connect()
        self.state(id)[visits.KEY] = visits.Visit(bool(work_mb), work_mb * MB)
        return id

    def come_and_go(self, work_mb=0):
        self.runtime.disconnect_session(id := self.come(work_mb))
        return id

    def at(self, seconds):
        return visits.sweep(self.runtime, seconds)

    def resumes(self, id):
        return self.connect(id) == id


def on_a_server(test):
    async def run(script):
        files = MemoryMediaFileStorage("/media"), MemoryUploadedFileManager("/upload")
        runtime = Runtime(RuntimeConfig(str(script), *files))
        await runtime.start()
        visits.keep_sessions(runtime)
        test(Server(runtime))
        runtime.stop()
        await runtime.stopped

    def wrapped(tmp_path, monkeypatch):
        monkeypatch.setattr(Runtime, "_instance", None)
        monkeypatch.setattr(visits, "PRESENT", [])
        monkeypatch.setenv("VIZ_ATTN_MAX_WORK_MB", "100")
        (script := tmp_path / "empty.py").touch()
        with ThreadPoolExecutor(1) as pool:  # a browser test may have left a loop on this thread
            pool.submit(asyncio.run, run(script)).result()

    return wrapped


@on_a_server
def test_results_go_at_once_and_work_waits_for_hours(server):
    owner, passer_by, forgotten = server.come(1), server.come_and_go(), server.come_and_go(1)
    with memory.using(results := memory.Kept()):
        memory.remembered("maps", "text", lambda: bytes(MB))
    server.state(owner)[memory.KEY], server.state(owner)["upload"] = results, "mine"
    assert not server.at(0) and results.slots
    server.runtime.disconnect_session(owner)
    assert server.at(1) and not results.slots
    server.at(11 * HOUR)
    assert server.resumes(owner) and server.state(owner)["upload"] == "mine"
    assert not server.resumes(passer_by)
    server.at(13 * HOUR)
    assert server.runtime.is_active_session(owner) and not server.resumes(forgotten)


@on_a_server
def test_a_crowd_of_passers_by_does_not_push_out_work(server):
    owner = server.come_and_go(1)
    server.at(0)
    for _ in range(140):
        server.come_and_go()
    server.at(1)
    assert server.runtime._session_mgr.num_sessions() == 100 and server.resumes(owner)


@on_a_server
def test_past_the_bound_the_work_that_has_waited_longest_goes(server):
    waiting = []
    for second in range(3):
        waiting.append(server.come_and_go(30))
        server.at(second)
    server.come(30)
    server.at(3)
    assert list(map(server.resumes, waiting)) == [False, True, True]


def page():
    import streamlit as st

    from viz_attn.ui import visits
    from viz_attn.ui.uploads import take_files

    take_files("Drop", "file", print, print)
    visits.note(st.session_state.get("unstored", False))


def test_work_is_weighed_and_still_counts_once_it_is_stored():
    app = AppTest.from_function(page, default_timeout=60).run()
    assert not (visit := app.session_state[visits.KEY]).has_work
    app.session_state["upload"], app.session_state["unstored"] = bytes(3 * MB), True
    app.run().session_state["unstored"] = False
    app.run()
    assert visit.has_work and visit.size == pytest.approx(3 * MB, rel=0.01)


@pytest.mark.parametrize(("others_mb", "uploaders"), [(3_999, 1), (4_001, 0)])
def test_a_server_that_is_full_of_others_work_takes_no_upload(others_mb, uploaders, monkeypatch):
    monkeypatch.setattr(visits, "PRESENT", [visits.Visit(True, others_mb * MB)])
    app = AppTest.from_function(page, default_timeout=60).run()
    assert len(app.file_uploader) == uploaders and len(app.caption) == 1 - uploaders
