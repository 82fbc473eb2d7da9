"""A loopback server that offers one folder the way the hub offers a model."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

NAME = "acme/tiny"
REVISION = "a" * 40


class FakeHub(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {
            path.relative_to(folder).as_posix(): path.read_bytes()
            for path in folder.rglob("*")
            if path.is_file()
        }
        self.files |= {"pytorch_model.bin": b"spare", "onnx/config.json": b"{}", "x.py": b"code"}
        self.downloaded = []
        self.outages = 0
        # While this is clear, the weights stop half-way.
        self.flowing = threading.Event()
        self.flowing.set()

    def handle_error(self, request, client_address):
        """Tests kill clients in mid-download."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        file = path.removeprefix(f"/{NAME}/resolve/{REVISION}/")
        if path == f"/api/models/{NAME}" and hub.outages:
            hub.outages -= 1
            self.answer(503, b"")
        elif path == f"/api/models/{NAME}":
            siblings = [{"rfilename": name} for name in hub.files]
            listing = {"id": NAME, "sha": REVISION, "siblings": siblings}
            self.answer(200, json.dumps(listing).encode())
        elif file in hub.files:
            if self.command == "GET":
                hub.downloaded.append(file)
            self.answer(200, hub.files[file])
        else:
            self.answer(404, b"")

    do_HEAD = do_GET

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", REVISION)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[: len(body) // 2])
            if self.path.endswith(".safetensors"):
                self.server.flowing.wait()
            self.wfile.write(body[len(body) // 2 :])

    def log_message(self, *arguments):
        pass
