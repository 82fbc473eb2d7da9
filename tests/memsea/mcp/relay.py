"""A loopback proxy in front of a real server, with the faults of a network."""

import http.client
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Relay(ThreadingHTTPServer):
    """`mode` is `up`, `down`, `stalled`, or `lossy`, which loses the reply to every write."""

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.upstream = urlsplit(upstream).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.mode = "up"
        self.holding, self.closing = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, *request):
        if not isinstance(sys.exception(), ConnectionError):  # a shim may stop at any moment
            super().handle_error(*request)

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Forwarder(BaseHTTPRequestHandler):
    def forward(self):
        relay, mode = self.server, self.server.mode
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if mode == "stalled":
            relay.holding.set()
            relay.closing.wait()
        if mode in ("down", "stalled"):
            return
        with closing(http.client.HTTPConnection(relay.upstream)) as upstream:
            upstream.request(self.command, self.path, body, dict(self.headers))
            response = upstream.getresponse()
            content = response.read()
        if mode == "lossy" and self.command != "GET" and not self.path.endswith("/search/"):
            return
        self.send_response_only(response.status)
        for name, value in response.getheaders():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = forward
