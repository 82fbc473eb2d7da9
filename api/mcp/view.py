"""MCP over streamable HTTP. As a REST view it has REST's tokens, limits, hosts and threads."""

from contextlib import suppress
from dataclasses import replace
from typing import Literal
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.views import APIView

from api.authentication import actor_of
from api.mcp.backend import ServerBackend
from api.rest.openapi import IDEMPOTENCY_HEADER
from memsea.client.configuration import is_loopback
from memsea.core.cards import Name
from memsea.core.errors import Forbidden, InvalidInput
from memsea.core.json_limit import check_value_count
from memsea.core.parsing import Request as Input
from memsea.core.parsing import parse
from memsea.core.types import Json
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

        check_value_count(body := request.read(), "body")

        def choose_project(given: str | None) -> str:
            if project := given or options.project:
                return project
            raise InvalidInput.of_field("project", "name one here, or in the URL: /mcp?project=P")

        def call_tool(name: str, arguments: Json, client_name: str) -> Json:
            key = request.headers.get(IDEMPOTENCY_HEADER)

            def open_backend(via: str) -> ServerBackend:
                return ServerBackend(replace(actor, via=actor.via or via), key, name, arguments)

            toolbox = Toolbox(TOOL_SETS[options.tools], open_backend, choose_project)
            return toolbox.call(name, arguments, client_name)

        # The SDK takes longer to import than Django, and many servers never need it.
        from api.mcp.transport import handle_message

        return handle_message(options.tools, call_tool, request.headers, body)


def _check_origin(origin: str | None) -> None:
    """Refuse pages of other sites, as MCP requires against DNS rebinding.

    The Host header is no guide: a server with no public URL may accept any.
    """
    if not origin:
        return
    with suppress(ValueError):
        host = urlsplit(origin).hostname
        if host and (is_loopback(host) or host == urlsplit(settings.MEMSEA_PUBLIC_URL).hostname):
            return
    raise Forbidden("Pages from this origin may not use this server.")
