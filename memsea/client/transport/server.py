"""The REST client. It follows no redirects, so a token reaches only its own server."""

import json
import threading
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from memsea.client.configuration import Connection
from memsea.client.transport.connection import Link, Request
from memsea.core.errors import (
    MemseaError,
    Unauthorized,
    Unavailable,
    error_for_status,
)
from memsea.core.names import check_name
from memsea.core.types import Json

# The code of an outage that came before anything was sent, so the request cannot have landed.
UNREACHABLE = "unreachable"
# The code of a refusal by a proxy, which may object to one card and pass the others.
INTERCEPTED = "intercepted"


class Server:
    """Safe to share between threads."""

    def __init__(self, connection: Connection):
        self.connection = connection
        self._address = urlsplit(connection.url)
        self._idle: list[Link] = []
        self._lock = threading.Lock()

    def call(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        expect: str,
        seconds: float,
        query: Json | None = None,
        headers: dict[str, str] | None = None,
    ) -> Json:
        """Returns within `seconds` in all. `expect` is a key that a real reply has."""
        parameters = urlencode(query or {}, doseq=True, errors="replace")
        request = (
            method,
            self._address.path + path + (parameters and f"?{parameters}"),
            _encoded(body),
            {
                "Authorization": f"Bearer {self.connection.token}",
                "Content-Type": "application/json",
                **(headers or {}),
            },
        )
        outcome: list[tuple[int, bytes] | MemseaError] = []

        def exchange() -> None:
            try:
                outcome.append(self._exchange(request, max(seconds, 0.1)))
            except MemseaError as error:
                outcome.append(error)

        # A socket's timeout covers neither a name lookup nor a reply that trickles in.
        worker = threading.Thread(target=exchange, daemon=True)
        worker.start()
        worker.join(seconds)
        if not outcome:
            raise Unavailable(f"Memsea at {self.connection.url} did not answer in time.")
        if isinstance(outcome[0], MemseaError):
            raise outcome[0]
        return self._read(*outcome[0], expect)

    def _exchange(self, request: Request, seconds: float) -> tuple[int, bytes]:
        url = self.connection.url
        try:
            link = self._idle_link() or Link(self._address, self.connection.ca_file, seconds)
        except (OSError, UnicodeError) as error:
            raise Unavailable(f"Cannot reach Memsea at {url}: {error}", code=UNREACHABLE) from None
        try:
            reply = link.exchange(request, seconds)
        except OSError as error:
            raise Unavailable(f"Memsea at {url} gave no reply: {error}") from None
        with self._lock:
            self._idle.append(link)
        return reply

    def _idle_link(self) -> Link | None:
        with self._lock:
            while self._idle:
                if (link := self._idle.pop()).is_usable():
                    return link
                link.close()
        return None

    def _read(self, status: int, content: bytes, expect: str) -> Json:
        try:
            reply = json.loads(content)
            if status in (200, 201, 202) and expect in reply.keys():  # noqa: SIM118
                return reply
            refusal = refusal_from(status, reply["error"])
        except (ValueError, TypeError, KeyError, AttributeError):
            stranger = Unauthorized if status == 401 else Unavailable
            message = f"{self.connection.url} answered {status}, but not as Memsea does."
            refusal = stranger(message, code=INTERCEPTED if status in (400, 403, 406, 413) else "")
        raise refusal


def _encoded(body: Any) -> bytes:
    if isinstance(body, bytes):
        return body
    return b"" if body is None else json.dumps(body).encode()


def refusal_from(status: int, problem: Json) -> MemseaError:
    passing = status < 400 or status in (408, 425) or status > 500
    kind = Unavailable if passing else error_for_status(status)
    return kind(problem["message"], code=problem["code"], details=problem.get("details"))


def is_outage(error: MemseaError) -> bool:
    """Whether the same request may succeed later."""
    return error.status == 429 or error.status >= 500


def project_path(project: str, *parts: str) -> str:
    segments = [check_name(project, "project"), *parts]
    return "/api/v1/projects/" + "".join(
        quote(segment, safe="", errors="replace") + "/" for segment in segments
    )
