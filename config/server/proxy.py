"""Lets in what does not come through the HTTPS proxy: probes, and callers on the machine itself."""

from django.http import HttpRequest, HttpResponseBase

from config.server.wsgi_adapter import Handler

PROBE_PATHS = frozenset(["/healthz", "/readyz", "/metrics"])


def admit_direct_callers(get_response: Handler) -> Handler:
    """Goes just before `SecurityMiddleware`, which redirects whatever it takes for plain HTTP.

    Only a proxy's word is evidence of that. Without it, the caller is on loopback or behind a proxy
    that does not say, and a redirect would shut out the one and never end for the other.
    """

    def middleware(request: HttpRequest) -> HttpResponseBase:
        is_probe = request.path_info in PROBE_PATHS
        if is_probe:  # They come by address or container name, and their replies use neither.
            request.META["HTTP_HOST"] = "localhost"
        if is_probe or request.META.get("HTTP_X_FORWARDED_PROTO") != "http":
            vars(request)["is_secure"] = lambda: True
        return get_response(request)

    return middleware


def restore_scheme(get_response: Handler) -> Handler:
    """Goes just after `SecurityMiddleware`."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        vars(request).pop("is_secure", None)
        return get_response(request)

    return middleware
