"""The REST client. It follows no redirects, so a token reaches only its own server."""

import http.client
import json
from contextlib import closing
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from memsea.client.configuration import Connection
from memsea.core.errors import Unavailable, error_for_status
from memsea.core.names import check_name

TIMEOUT_SECONDS = 30


class Server:
    def __init__(self, connection: Connection, *, via: str):
        self.url = connection.url
        self._headers = {
            "Authorization": f"Bearer {connection.token}",
            "Content-Type": "application/json",
            "Memsea-Via": via,
        }

    def call(
        self, method: str, path: str, body: Any = None, *, query: dict[str, Any] | None = None
    ) -> Any:
        address = urlsplit(self.url)
        secure = address.scheme == "https"
        connect = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        target = address.path + path + (f"?{urlencode(query, doseq=True)}" if query else "")
        payload = None if body is None else json.dumps(body).encode()
        try:
            with closing(connect(address.netloc, timeout=TIMEOUT_SECONDS)) as connection:
                connection.request(method, target, payload, self._headers)
                response = connection.getresponse()
                content = response.read()
        except (OSError, http.client.HTTPException) as error:
            raise Unavailable(f"Cannot reach Memsea at {self.url}: {error}") from None
        return self._read(response.status, content)

    def _read(self, status: int, content: bytes) -> Any:
        try:
            reply = json.loads(content)
            if status in (200, 201, 202):
                return reply
            problem = reply["error"]
            refusal = error_for_status(status)(
                problem["message"], code=problem["code"], details=problem["details"]
            )
        except (ValueError, TypeError, KeyError):
            raise Unavailable(f"{self.url} answered {status}, but not as Memsea does.") from None
        raise refusal


def project_path(project: str, *parts: str) -> str:
    segments = [check_name(project, "project"), *parts]
    return "/api/v1/projects/" + "".join(
        quote(segment, safe="", errors="replace") + "/" for segment in segments
    )
