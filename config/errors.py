"""Answers a request that failed: with a page for a browser, and with JSON for an agent."""

import sys

from django.http import HttpRequest, HttpResponse

from api.errors import error_response
from console.failure import failure_page
from infra.db import disk_space
from infra.db.watchdog import OUTAGE
from memsea.core.errors import MemseaError


def server_error(request: HttpRequest) -> HttpResponse:
    if _is_for_a_page(request):
        if isinstance(error := sys.exception(), OUTAGE):
            return failure_page(request, is_outage=True, is_full=disk_space.note_failure(error))
        return failure_page(request, is_outage=False)
    return error_response(MemseaError("The server failed; its log says why."))


def _is_for_a_page(request: HttpRequest) -> bool:
    if request.resolver_match is None:
        return "text/html" in request.headers.get("Accept", "")
    return not request.resolver_match.func.__module__.startswith("api.")
