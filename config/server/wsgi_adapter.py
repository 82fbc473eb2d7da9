"""Takes agents' requests past the work that only browsers need."""

import asyncio
import io
from collections.abc import Callable
from typing import Any

from a2wsgi.wsgi import WSGIMiddleware, build_environ
from django.http import HttpRequest, HttpResponseBase
from django.urls import Resolver404, get_resolver

AGENT_PATHS = ("/api/", "/mcp", "/v1/", "/health", "/readyz", "/metrics")
_STREAMED_ENDINGS = ("/export/", "/import/")

Handler = Callable[[HttpRequest], HttpResponseBase]


def skip_browser_middleware(get_response: Handler) -> Handler:
    """The middleware listed after this one is for sessions, cookies and languages."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith(AGENT_PATHS):
            return get_response(request)
        try:
            match = request.resolver_match = get_resolver().resolve(request.path_info)
        except Resolver404:
            return get_response(request)
        response = match.func(request, *match.args, **match.kwargs)
        return response.render() if hasattr(response, "render") else response

    return middleware


class OneHandover(WSGIMiddleware):
    """Gives a thread an agent's whole request, and takes the whole reply back.

    The base class crosses between the thread and the event loop for every part of each.
    """

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        path = scope.get("path", "")
        if not path.startswith(AGENT_PATHS) or path.endswith(_STREAMED_ENDINGS):
            await super().__call__(scope, receive, send)
            return
        body: Any = io.BytesIO((await receive())["body"])  # `BodyLimit` has read all of it
        start, content = await asyncio.get_running_loop().run_in_executor(
            self.executor, self._answer, build_environ(scope, body)
        )
        await send(start)
        await send({"type": "http.response.body", "body": content})

    def _answer(self, environ: Any) -> tuple[dict[str, Any], bytes]:
        start: dict[str, Any] = {"type": "http.response.start"}

        def start_response(status: str, headers: list[tuple[str, str]]) -> None:
            start["status"] = int(status[:3])
            start["headers"] = [(name.encode(), value.encode("latin-1")) for name, value in headers]

        response: Any = self.app(environ, start_response)  # type: ignore[arg-type]
        try:
            return start, b"".join(response)
        finally:
            response.close()
