"""Middleware for running behind an HTTPS proxy, and for choosing a page's language."""

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase, HttpResponsePermanentRedirect
from django.middleware.locale import LocaleMiddleware

from api.urls import API_PATHS
from console.middleware import Handler

PROBE_PATHS = frozenset(["/healthz", "/readyz", "/metrics"])


def behind_proxy(get_response: Handler) -> Handler:
    """Redirects to HTTPS what the proxy got as plain HTTP, and admits probes under any host name.

    Without `X-Forwarded-Proto`, the caller is on loopback or behind a proxy that does not say.
    Django's own redirect would shut out the one, and never end for the other.
    """

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path_info in PROBE_PATHS:
            # They come by address or container name, and their replies use neither.
            request.META["HTTP_HOST"] = "localhost"
        elif (
            request.META.get("HTTP_X_FORWARDED_PROTO") == "http"
            and settings.SECURE_SSL_REDIRECT
            and not request.is_secure()
        ):
            url = f"https://{settings.SECURE_SSL_HOST}{request.get_full_path()}"
            return HttpResponsePermanentRedirect(url)
        return get_response(request)

    return middleware


def translate_pages(get_response: Handler) -> Handler:
    """Applies `LocaleMiddleware` to pages. The API's messages are always in English."""
    translated = LocaleMiddleware(get_response)

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith(API_PATHS):
            return get_response(request)
        return translated(request)  # type: ignore[return-value]

    return middleware
