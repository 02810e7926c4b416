import asyncio
import gzip
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.responses import FileResponse

from viz_attn.ui.static import RememberedFiles

REQUEST = {
    "type": "http",
    "method": "GET",
    "path": "/static/js/a.js",
    "headers": [(b"accept-encoding", b"gzip")],
}


@pytest.mark.parametrize("patience", [0, 0.005])
def test_a_visitor_who_leaves_midway_spoils_no_script_for_the_next(tmp_path, patience):
    (script := tmp_path / "a.js").write_bytes(os.urandom(3_000_000))
    files, sent = RememberedFiles(FileResponse(script)), []

    async def leave():
        await asyncio.sleep(patience)
        return {"type": "http.disconnect"}

    async def send(message):
        sent.append(message)

    async def visit_twice():
        await files(dict(REQUEST), leave, send)
        await files(dict(REQUEST), asyncio.Future, send)

    with ThreadPoolExecutor(1) as thread:  # Playwright may have this thread's event loop
        thread.submit(asyncio.run, visit_twice()).result()
    assert gzip.decompress(sent[-1]["body"]) == script.read_bytes()
