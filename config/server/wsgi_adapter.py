"""Runs Django's WSGI application in a pool of threads, under the ASGI server."""

import asyncio
import io
from typing import Any

from a2wsgi.wsgi import WSGIMiddleware, build_environ

from api.urls import API_PATHS

_STREAMED_ENDINGS = ("/export/", "/import/")


class BufferedWSGIMiddleware(WSGIMiddleware):
    """Passes an API request to its thread in one piece, and takes the reply back in one piece.

    The base class switches between the thread and the event loop for every part of each, which
    docs/architecture.md puts a figure on. It still serves pages, exports and imports.
    """

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        path = scope.get("path", "")
        if not path.startswith(API_PATHS) or path.endswith(_STREAMED_ENDINGS):
            await super().__call__(scope, receive, send)
            return
        body: Any = io.BytesIO((await receive())["body"])  # `BodyLimit` has read all of it
        start, content = await asyncio.get_running_loop().run_in_executor(
            self.executor, self._respond, build_environ(scope, body)
        )
        await send(start)
        await send({"type": "http.response.body", "body": content})

    def _respond(self, environ: Any) -> tuple[dict[str, Any], bytes]:
        start: dict[str, Any] = {"type": "http.response.start"}

        def start_response(status: str, headers: list[tuple[str, str]]) -> None:
            start["status"] = int(status[:3])
            start["headers"] = [(name.encode(), value.encode("latin-1")) for name, value in headers]

        response: Any = self.app(environ, start_response)  # type: ignore[arg-type]
        try:
            return start, b"".join(response)
        finally:
            response.close()
