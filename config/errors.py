"""The 500 handler: a page for a browser, and JSON for an agent."""

import sys

from django.http import HttpRequest, HttpResponse

from api.errors import error_response
from console.errors import server_error_page
from infra.db import disk_space
from infra.db.watchdog import OUTAGE
from memsea.core.errors import MemseaError


def server_error(request: HttpRequest) -> HttpResponse:
    if _wants_html(request):
        if isinstance(error := sys.exception(), OUTAGE):
            return server_error_page(
                request, is_outage=True, is_full=disk_space.check_failure(error)
            )
        return server_error_page(request, is_outage=False)
    return error_response(MemseaError("The server failed; its log says why."))


def _wants_html(request: HttpRequest) -> bool:
    if request.resolver_match is None:
        return "text/html" in request.headers.get("Accept", "")
    return not request.resolver_match.func.__module__.startswith("api.")
