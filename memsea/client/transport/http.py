"""Carries requests to one server. It follows no redirects, so a token reaches no other."""

import threading
from urllib.parse import urlsplit

from memsea.client.configuration import ServerConfig
from memsea.client.runtime import Request, Transport, runtime
from memsea.client.transport.connection import Connection
from memsea.core.errors import MemseaError, Unavailable

# The code of an outage that came before anything was sent, so the request cannot have landed.
UNREACHABLE = "unreachable"


def open_transport(config: ServerConfig) -> Transport:
    return (runtime.open_transport or HttpTransport)(config)


class HttpTransport:
    """Keeps connections alive, and is safe to share between threads."""

    def __init__(self, config: ServerConfig):
        self._config = config
        self._idle: list[Connection] = []
        self._lock = threading.Lock()

    def exchange(self, request: Request, seconds: float) -> tuple[int, bytes]:
        outcome: list[tuple[int, bytes] | MemseaError] = []

        def work() -> None:
            try:
                outcome.append(self._exchange(request, max(seconds, 0.1)))
            except MemseaError as error:
                outcome.append(error)

        # A socket's timeout covers neither a name lookup nor a reply that trickles in.
        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        worker.join(seconds)
        if not outcome:
            raise Unavailable(f"Memsea at {self._config.url} did not answer in time.")
        if isinstance(outcome[0], MemseaError):
            raise outcome[0]
        return outcome[0]

    def _exchange(self, request: Request, seconds: float) -> tuple[int, bytes]:
        url, ca_file = self._config.url, self._config.ca_file
        try:
            connection = self._reuse() or Connection(urlsplit(url), ca_file, seconds)
        except (OSError, UnicodeError) as error:
            raise Unavailable(f"Cannot reach Memsea at {url}: {error}", code=UNREACHABLE) from None
        try:
            reply = connection.exchange(request, seconds)
        except OSError as error:
            raise Unavailable(f"Memsea at {url} gave no reply: {error}") from None
        with self._lock:
            self._idle.append(connection)
        return reply

    def _reuse(self) -> Connection | None:
        with self._lock:
            while self._idle:
                if (connection := self._idle.pop()).is_usable():
                    return connection
                connection.close()
        return None
