"""A server and commands with little memory and time, and ways to hand them input of any size."""

import http.client
import itertools
import json
import re
import resource
import selectors
import socket
import struct
import urllib.request
import uuid
from functools import partial
from urllib.parse import urlsplit

from benchmarks.servers import Caller

MB = 2**20
SERVER_BYTES, COMMAND_BYTES = 768 * MB, 384 * MB
SECONDS = 60
P = "/api/v1/projects/kiln/"


class Capped:
    """Each way returns the refusal, or nothing if the input was accepted."""

    def __init__(self, server):
        self.server, self.token = server, server.token("codex")
        self.inputs = server.home.parent / "inputs"
        self.authorization = f"Authorization: Bearer {self.token}"
        resource.prlimit(server.processes[0].pid, resource.RLIMIT_DATA, (SERVER_BYTES,) * 2)
        browser = urllib.request.build_opener(jar := urllib.request.HTTPCookieProcessor())
        browser.open(re.search(r"Sign in: (\S+)", server.logs())[1], timeout=SECONDS).close()
        cookies = {each.name: each.value for each in jar.cookiejar}
        self.session = [f"X-CSRFToken: {cookies['memsea_csrf']}"]
        self.session += ["Cookie: " + "; ".join(map("=".join, cookies.items()))]

    def request(self, path, body=None, method="POST", **headers):
        caller = Caller(self.server.url, self.token)
        status, reply = caller.send("GET" if body is None else method, path, body, **headers)
        assert status < 500
        return json.dumps(reply) if status >= 400 else None

    def tool(self, name, **arguments):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        message["params"] = {"name": name, "arguments": arguments}
        accept = {"Accept": "application/json, text/event-stream"}
        caller = Caller(self.server.url, self.token)
        result = caller.send("POST", "/mcp?project=kiln", message, **accept).body["result"]
        return result["content"][0]["text"] if result.get("isError") else None

    def exchange(self, pieces):
        """Sends until the server answers. Returns the status and the body."""
        address = urlsplit(self.server.url)
        with socket.create_connection((address.hostname, address.port), SECONDS) as connection:
            for piece in pieces:
                if _is_readable(connection):
                    break
                connection.sendall(piece)
            response = http.client.HTTPResponse(connection)
            response.begin()
            assert response.status < 500
            return response.status, response.read().decode()

    def post(self, path, start, size, *, end=b"", filler=b" ", headers=(), chunked=False):
        """A body of `size` bytes. Returns the status and the answer."""
        pieces = padded(start, size, end, filler)
        if chunked:
            chunks = (b"%x\r\n%b\r\n" % (len(piece), piece) for piece in pieces if piece)
            pieces = itertools.chain(chunks, [b"0\r\n\r\n"])
        length = "Transfer-Encoding: chunked" if chunked else f"Content-Length: {size}"
        headers = headers or [self.authorization, "Content-Type: application/json"]
        head = "\r\n".join([f"POST {path} HTTP/1.1", "Host: localhost", length, *headers, "\r\n"])
        return self.exchange(itertools.chain([head.encode()], pieces))

    def body(self, path, start, size, **options):
        status, answer = self.post(path, start, size, **options)
        return answer if status >= 400 or '"skipped":1' in answer else None

    def head(self, size):
        start = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nPadding: "
        status, answer = self.exchange(padded(start, size, b"\r\n\r\n", b"x"))
        return answer if status >= 400 else None

    def upload(self, files=1, size=0):
        part = b'--cut\r\nContent-Disposition: form-data; name="uploads"; filename="a.png"\r\n\r\n'
        start, end = b"x\r\n".join([part] * files), b"x\r\n--cut--\r\n"
        headers = [*self.session, "Content-Type: multipart/form-data; boundary=cut"]
        path, size = "/n/default/p/kiln/files/upload/", size or len(start + end)
        return self.body(path, start, size, end=end, headers=headers)

    def command(self, *arguments, variables=None, **options):
        cap = partial(resource.setrlimit, resource.RLIMIT_DATA, (COMMAND_BYTES,) * 2)
        environment = self.server.environment | {"HOME": str(self.server.home.parent)}
        environment |= {"MEMSEA_PROJECT": "kiln"} | (variables or {})
        options |= {"env": environment, "preexec_fn": cap, "timeout": SECONDS}
        done = self.server.run(*map(str, arguments), **options)
        assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
        said = done.stdout + done.stderr
        return said if done.returncode or re.search(r"[1-9]\d* skipped", said) else None

    def file(self, name, start, size=0, end=b""):
        """Past 64 MB the padding is a hole, which takes no room on disk."""
        path = self.inputs / uuid.uuid4().hex / name
        path.parent.mkdir(parents=True)
        with path.open("wb") as file:
            file.writelines(padded(start, min(size, 64 * MB) - len(end)))
            file.seek(max(size - len(end), len(start)))
            file.write(end)
            file.truncate()
        return path


def padded(start, size, end=b"", filler=b" "):
    """The filler is cut into lines of a megabyte if it is a line feed."""
    block = b" " * (MB - 1) + filler if filler == b"\n" else filler * MB
    whole, rest = divmod(max(size - len(start) - len(end), 0), MB)
    return itertools.chain([start], itertools.repeat(block, whole), [block[:rest] + end])


def zip_listing(files, size=0):
    """A zip that lists a hidden file so many times, each claiming `size` bytes."""
    name = b"notes/.a"
    entry = struct.pack("<4s20xIH16x", b"PK\x01\x02", size, len(name)) + name
    return entry * files + struct.pack("<4s8xI6x", b"PK\x05\x06", len(entry) * files)


def _is_readable(connection):
    with selectors.DefaultSelector() as selector:
        selector.register(connection, selectors.EVENT_READ)
        return bool(selector.select(0))
