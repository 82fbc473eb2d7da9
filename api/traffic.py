"""Marks the server as busy during searches and writes, so that background work gives way."""

from typing import Any

from infra.traffic import mark_busy

_BULK_ROUTES = ("/bulk/", "/import/")
_BULK_BYTES = 4000  # Clients send single writes in bulk too.


def note_request(environ: dict[str, Any], **_: Any) -> None:
    """Ignores bulk writes and polling, which must not slow the embedding that they wait for."""
    is_large = int(environ.get("CONTENT_LENGTH") or 0) > _BULK_BYTES
    is_bulk = is_large and environ["PATH_INFO"].endswith(_BULK_ROUTES)
    if environ["REQUEST_METHOD"] != "GET" and not is_bulk:
        mark_busy()
