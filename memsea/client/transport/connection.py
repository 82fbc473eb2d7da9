"""One HTTP/1.1 connection. `http.client` would take half of a hook's time just to import."""

import selectors
import socket
from typing import Any
from urllib.parse import SplitResult

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

from memsea.client.runtime import Request
from memsea.core.errors import InvalidInput


class Connection:
    def __init__(self, address: SplitResult, ca_file: str, seconds: float):
        secure, host = address.scheme == "https", address.hostname or ""
        self._authority = address.netloc
        port = address.port or (443 if secure else 80)
        # Given as text, even an ASCII name would load the IDNA codec.
        name: Any = host.encode() if host.isascii() else host
        self._socket = socket.create_connection((name, port), seconds)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if secure:
            self._socket = _with_tls(self._socket, host, ca_file)

    def is_usable(self) -> bool:
        if self._socket.fileno() < 0:
            return False
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket, selectors.EVENT_READ)
            # An idle socket is readable only when the server has closed it.
            return not selector.select(0)

    def close(self) -> None:
        self._socket.close()

    def exchange(self, request: Request, seconds: float) -> tuple[int, bytes]:
        """Return the reply's status and body. Raises OSError, after which it is closed."""
        method, target, body, headers = request
        fields = {"Host": self._authority, "Content-Length": str(len(body))} | headers
        lines = [f"{method} {target} HTTP/1.1", *(f"{name}: {fields[name]}" for name in fields)]
        reply = _Reply()
        try:
            if not all(line.isprintable() for line in lines):
                raise OSError("a header holds a control character")
            self._socket.settimeout(seconds)
            self._socket.sendall("\r\n".join([*lines, "", ""]).encode() + body)
            while not reply.is_complete and (received := self._socket.recv(1 << 16)):
                reply.parser.feed_data(received)
        except (HttpParserError, HttpParserUpgrade):
            raise OSError("what it sent is not HTTP") from None
        finally:
            if not reply.keeps_alive:
                self.close()
        if not reply.parser.get_status_code():
            raise OSError("it closed the connection")
        return reply.parser.get_status_code(), b"".join(reply.chunks)


class _Reply:
    def __init__(self) -> None:
        self.chunks: list[bytes] = []
        self.on_body = self.chunks.append
        self.is_complete = self.keeps_alive = False
        self.parser = HttpResponseParser(self)

    def on_message_complete(self) -> None:
        if self.parser.get_status_code() >= 200:
            self.is_complete, self.keeps_alive = True, self.parser.should_keep_alive()


def _with_tls(plain: socket.socket, host: str, ca_file: str) -> socket.socket:
    import ssl

    try:
        context = ssl.create_default_context(cafile=ca_file or None)
    except OSError as error:
        plain.close()
        raise InvalidInput.of_field("ca_file", f"cannot be read: {error}") from None
    return context.wrap_socket(plain, server_hostname=host)
