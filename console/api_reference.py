"""The API reference for members: drf-spectacular's Swagger UI, and the schema that it shows."""

import functools

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import translation
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.views import SpectacularSwaggerSplitView

from console.middleware import CONTENT_SECURITY_POLICY
from console.pages import PageContext, namespace_page
from memsea.core.types import Json


@namespace_page
def page(request: HttpRequest, ctx: PageContext) -> HttpResponse:
    view = SpectacularSwaggerSplitView.as_view(
        url=ctx.url("api-schema"),
        template_name="console/api_reference.html",
        # `namespace_page` has checked the session, and DRF's defaults would ask for a token.
        authentication_classes=(),
        throttle_classes=(),
    )
    response = view(request)
    # Swagger UI's stylesheet embeds its icons.
    response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY.replace(
        "img-src", "img-src data:"
    )
    return response


@namespace_page
def schema(request: HttpRequest, ctx: PageContext) -> HttpResponse:
    return JsonResponse(_schema(), json_dumps_params={"indent": 2})


@functools.cache
def _schema() -> Json:
    # One copy serves everyone, so it must not take the language of the first to ask.
    with translation.override("en"):
        return SchemaGenerator().get_schema(public=True)
