"""The one way to wait for a page, where there is nothing new on it to wait for."""

import time
from weakref import WeakKeyDictionary

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

RUNS = WeakKeyDictionary()  # a page → "asked", "begun" or "done", of the last run that it asked for
# A click asks for its run in a timer, which this one follows. The frame lets the page be drawn.
# Our stylesheet needs scripts that Streamlit fetches on demand, so it can come after the buttons.
QUIET = """async () => {
  await new Promise((done) => setTimeout(() => requestAnimationFrame(done)));
  const live = window.vizAttnLive;
  const { line, heard, page } = live?.last ?? {};
  return heard >= live?.count && line === live.line && !live.writing
    && location.pathname.endsWith(`/${page}`)
    && Boolean(document.querySelector('[data-test-script-state="notRunning"]'))
    && !document.querySelector('[data-stale="true"]')
    && [...document.querySelectorAll("style")].some((s) => s.textContent.includes("st-key-post-"));
}"""


def follow_runs(page):
    """Listen to its connection. Streamlit still shows "notRunning" for a while after a click."""

    def sent(frame):
        message = BackMsg.FromString(frame)
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            RUNS[page] = "asked"

    def received(frame):
        message = ForwardMsg.FromString(frame)
        if message.HasField("new_session"):
            RUNS[page] = "begun"
        elif message.HasField("script_finished") and RUNS.get(page) == "begun":
            cut_short = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
            RUNS[page] = "begun" if cut_short else "done"

    def connected(socket):
        RUNS[page] = "asked"
        socket.on("framesent", sent)
        socket.on("framereceived", received)

    page.on("websocket", connected)


def at_rest(page, seconds=120):
    """Until the server has answered all that was done, and the page and its address show that."""
    deadline = time.monotonic() + seconds
    while not (RUNS.get(page) == "done" and page.evaluate(QUIET) and RUNS[page] == "done"):
        assert time.monotonic() < deadline, f"The page never came to rest: {RUNS.get(page)}."
        page.wait_for_timeout(50)
    return page
