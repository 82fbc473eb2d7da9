"""MCP over streamable HTTP. As a REST view it has REST's tokens, limits, hosts and threads."""

from dataclasses import replace
from typing import Literal
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpResponse
from django.http.request import validate_host
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.views import APIView

from api.guards import actor_of
from api.mcp.backend import ServerBackend
from api.mcp.plain_call import answer_plain_call
from memsea.core.cards import Name
from memsea.core.errors import Forbidden, InvalidInput
from memsea.core.parsing import Request as Input
from memsea.core.parsing import parse
from memsea.mcp import queue
from memsea.mcp.toolbox import TOOL_SETS, Toolbox


class Options(Input, kw_only=True):
    project: Name | None = None
    tools: Literal["full", "simple"] = "full"


@extend_schema(exclude=True)
class McpView(APIView):
    http_method_names = ["post"]

    def post(self, request: Request) -> HttpResponse:
        _check_origin(request.headers.get("Origin"))
        actor, options = actor_of(request), parse(request.query_params.dict(), Options)

        def choose_project(given: str | None) -> str:
            if project := given or options.project:
                return project
            raise InvalidInput.of_field("project", "name one here, or in the URL: /mcp?project=P")

        tools = TOOL_SETS[options.tools]
        toolbox = Toolbox(
            {name: tool for name, tool in tools.items() if name not in queue.TOOLS},
            lambda via: ServerBackend(replace(actor, via=actor.via or via)),
            choose_project,
        )
        if reply := answer_plain_call(toolbox, request.headers, request.body):
            return reply
        # The SDK takes longer to import than Django, and many servers never need it.
        from api.mcp.exchange import exchange

        return exchange(toolbox, request.headers, request.body)


def _check_origin(origin: str | None) -> None:
    """MCP requires this of every server, against pages in a browser."""
    try:
        host = urlsplit(origin).hostname if origin else None
    except ValueError:
        host = None
    host = f"[{host}]" if host and ":" in host else host
    if origin and not (host and validate_host(host, settings.ALLOWED_HOSTS)):
        raise Forbidden("Pages from this origin may not use this server.")
