"""A local server that answers as Hugging Face does, for the checkpoints beside it."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

CHECKPOINTS = Path(__file__).parent / "checkpoints"
COMMIT = "a" * 40


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append((self.command, self.path))
        if hub.offline:
            return
        if hub.sign_in and hub.sign_in[0](self):
            return self.ask_to_sign_in(*hub.sign_in[1:])
        _, name, *rest = self.path.split("?")[0].removeprefix("/api/models")[1:].split("/")
        folder = hub.folder / name
        if not folder.is_dir():
            return self.send_error(404)
        files = [{"rfilename": path.name} for path in folder.iterdir()]
        info = json.dumps({"id": name, "sha": COMMIT, "siblings": files})
        body = (folder / rest[-1]).read_bytes() if rest else info.encode()
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            if self.path.endswith(".safetensors"):
                self.wfile.write(body[:100])
                hub.flowing.wait()
                body = body[100:]
            self.wfile.write(body)

    do_HEAD = do_GET

    def ask_to_sign_in(self, status, page):
        """As a hotel's network or a company's proxy does."""
        self.send_response(status)
        self.send_header("Content-Length", len(page))
        self.send_header("Location", "/login")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(page)

    def log_message(self, *_):
        pass


@contextmanager
def stand_in():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.address = f"http://127.0.0.1:{hub.server_port}"
        hub.folder, hub.requests, hub.offline = CHECKPOINTS, [], False
        hub.sign_in = None  # or (a test of the request, a status, a page)
        hub.flowing = threading.Event()
        hub.flowing.set()
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield hub
        finally:
            hub.flowing.set()
            hub.shutdown()
