"""The 500 handler: a page for a browser, and JSON for an agent."""

import sys

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from api.errors import error_response
from console.pages import page_variables
from infra.db import disk_space
from infra.db.watchdog import OUTAGE
from memsea.core.errors import MemseaError


def server_error(request: HttpRequest) -> HttpResponse:
    if not _wants_html(request):
        return error_response(MemseaError("The server failed; its log says why."))
    error = sys.exception()
    is_outage = isinstance(error, OUTAGE)
    is_full = error and is_outage and disk_space.check_failure(error)
    # Rendered without the request, since its user would be read from the database.
    context = page_variables(request) | {"is_outage": is_outage, "is_full": is_full}
    return HttpResponse(render_to_string("500.html", context), status=503 if is_outage else 500)


def _wants_html(request: HttpRequest) -> bool:
    if request.resolver_match is None:
        return "text/html" in request.headers.get("Accept", "")
    return not request.resolver_match.func.__module__.startswith("api.")
