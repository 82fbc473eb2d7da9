"""Sends JSON to one server with its token, and raises its refusals as errors."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode, urlsplit

from memsea.client.configuration import ServerConfig
from memsea.client.runtime import runtime
from memsea.client.transport.http import HttpTransport
from memsea.core.errors import ErrorJson, MemseaError, Unauthorized, Unavailable, error_for_status

# The code of a refusal by a proxy, which may object to one card and pass the others.
INTERCEPTED = "intercepted"


class Server:
    """Safe to share between threads."""

    def __init__(self, config: ServerConfig):
        self.config = config
        self._prefix = urlsplit(config.url).path
        self._transport = (runtime.open_transport or HttpTransport)(config)

    def call(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        expect: str,
        seconds: float,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        """Return the reply within `seconds`. `expect` is a key that Memsea's own reply has."""
        parameters = urlencode(query or {}, doseq=True, errors="replace")
        if not isinstance(body, bytes):
            body = b"" if body is None else json.dumps(body).encode()
        usual = {"Authorization": f"Bearer {self.config.token}", "Content-Type": "application/json"}
        target = self._prefix + path + (parameters and f"?{parameters}")
        request = method, target, body, {**usual, **(headers or {})}
        status, content = self._transport.exchange(request, seconds)
        try:
            reply = json.loads(content)
            if status in (200, 201, 202) and expect in reply.keys():  # noqa: SIM118
                return reply
            error = error_from(status, reply["error"])
        except (ValueError, TypeError, KeyError, AttributeError):
            kind = Unauthorized if status == 401 else Unavailable
            message = f"{self.config.url} answered {status}, but not as Memsea does."
            error = kind(message, code=INTERCEPTED if status in (400, 403, 406, 413) else "")
        raise error


def error_from(status: int, error: ErrorJson) -> MemseaError:
    is_temporary = status < 400 or status in (408, 425) or status > 500
    kind = Unavailable if is_temporary else error_for_status(status)
    return kind(error["message"], code=error["code"], details=error.get("details"))
