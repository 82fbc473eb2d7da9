"""Limits the size of a request's URL and headers. Uvicorn's httptools parser has no limit."""

import msgspec
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from api.errors import Error
from config.server.body_limit import DRAIN_SECONDS
from memsea.core.errors import TooLarge

MAX_HEADER_BYTES = 64 * 1024


class HeaderLimitProtocol(HttpToolsProtocol):
    # Since the last head or piece of a body, so a chunked body's trailers count too.
    _header_bytes = 0
    _is_refused = False

    def data_received(self, data: bytes) -> None:
        while data and not self._is_refused and not self.transport.is_closing():
            if not (room := MAX_HEADER_BYTES - self._header_bytes):
                return self._refuse()
            piece, data = data[:room], data[room:]
            self._header_bytes += len(piece)
            super().data_received(piece)
        return None

    def on_headers_complete(self) -> None:
        self._header_bytes = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def _refuse(self) -> None:
        self._is_refused = True
        error = TooLarge(f"The address and headers are over {MAX_HEADER_BYTES // 1024} KB.")
        body = msgspec.json.encode(Error.of(error))
        self.transport.write(
            b"HTTP/1.1 431 Request Header Fields Too Large\r\nconnection: close\r\n"
            b"content-type: application/json\r\ncontent-length: %d\r\n\r\n%b" % (len(body), body)
        )
        # As for a body, closing at once would show a client that is still sending a reset.
        self.loop.call_later(DRAIN_SECONDS, self.transport.close)
