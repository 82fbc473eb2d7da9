"""MemBridge's HTTP protocol, with its order of checks and its error codes."""

import json
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NoReturn

import msgspec
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from accounts.access import Actor
from accounts.models import Namespace
from accounts.throttling import rate_limit
from api.authentication import BearerAuthentication
from api.encoding import read_number
from api.errors import as_memsea_error
from api.membridge import reads, writes
from memsea.core.errors import RateLimited
from memsea.core.membridge import requests

logger = logging.getLogger(__name__)

# The release whose protocol this is. Its doctor compares this number with its own.
PROTOCOL_VERSION = "0.1.6"
MAX_BODY_BYTES = 131_072
TOO_LARGE = {"error": {"code": "BODY_TOO_LARGE"}}

_BY_CODE = {
    "read_only": (403, "READ_ONLY_CREDENTIAL"),
    "idempotency_conflict": (409, "IDEMPOTENCY_CONFLICT"),
}
_BY_STATUS = {
    400: "INVALID_INPUT",
    401: "UNAUTHORIZED",
    403: "FORBIDDEN",
    409: "VERSION_CONFLICT",
    410: "MEMORY_DELETED",
    429: "RATE_LIMITED",
}


def _identity(actor: Actor, request: requests.Message) -> dict[str, str]:
    return {
        "namespace": Namespace.objects.get(pk=actor.namespace_id).name,
        "agent": actor.name,
        "access": "rw" if actor.can_write else "ro",
    }


ROUTES: dict[str, tuple[type[requests.Message], Callable[[Actor, Any], Any]]] = {
    "identity": (requests.Message, _identity),
    "put": (requests.Put, writes.put),
    "forget": (requests.Forget, writes.forget),
    "get": (requests.Get, reads.get),
    "search": (requests.Search, reads.search),
    "recent": (requests.Recent, reads.recent),
    "timeline": (requests.Timeline, reads.timeline),
}


@csrf_exempt
def health(request: HttpRequest) -> HttpResponse:
    if request.method != "GET":
        return _error(405, "METHOD_NOT_ALLOWED")
    return _reply({"status": "ok", "service": "membridge", "version": PROTOCOL_VERSION})


@csrf_exempt
def call(request: HttpRequest, route: str) -> HttpResponse:
    try:
        return _answer(request, route)
    except Exception as error:
        if (refusal := as_memsea_error(error)) is None:
            logger.exception("A MemBridge request failed.")
            return _error(500, "INTERNAL_ERROR")
        by_status = refusal.status, _BY_STATUS.get(refusal.status, "INTERNAL_ERROR")
        response = _error(*_BY_CODE.get(refusal.code, by_status))
        if isinstance(refusal, RateLimited):
            response["Retry-After"] = refusal.details["retry_after"]
        return response


def _answer(request: HttpRequest, route: str) -> HttpResponse:
    if request.method != "POST":
        return _error(405, "METHOD_NOT_ALLOWED")
    _, actor = BearerAuthentication().authenticate(request)  # type: ignore[arg-type]
    rate_limit.count_request(actor)
    if not request.headers.get("Content-Type", "").startswith("application/json"):
        return _error(415, "JSON_REQUIRED")
    if not (body := request.read(MAX_BODY_BYTES + 1)):
        return _error(400, "JSON_REQUIRED")
    if len(body) > MAX_BODY_BYTES:
        return _reply(TOO_LARGE, 413)
    try:
        data = json.loads(body.decode(), parse_float=read_number, parse_constant=_not_json)
    except (ValueError, RecursionError):
        return _error(400, "INVALID_JSON")
    if route not in ROUTES:
        return _error(404, "NOT_FOUND")
    shape, handle = ROUTES[route]
    actor = replace(actor, via=requests.VIA)
    return _reply(handle(actor, requests.read(data, shape)))


def _not_json(constant: str) -> NoReturn:
    raise ValueError(constant)


def _error(status: int, code: str) -> HttpResponse:
    return _reply({"error": {"code": code}}, status)


def _reply(body: Any, status: int = 200) -> HttpResponse:
    headers = {"Content-Type": "application/json", "Cache-Control": "no-store"}
    return HttpResponse(msgspec.json.encode(body), status=status, headers=headers)
