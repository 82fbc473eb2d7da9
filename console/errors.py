"""The page for a request that broke. It must render without the database."""

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from console.pages import page_variables


def server_error_page(
    request: HttpRequest, *, is_outage: bool, is_full: bool = False
) -> HttpResponse:
    context = page_variables(request) | {"is_outage": is_outage, "is_full": is_full}
    return HttpResponse(render_to_string("500.html", context), status=503 if is_outage else 500)
