"""Turns exceptions into the API's JSON error responses."""

import logging
from typing import Any

import msgspec
from django.core.exceptions import DisallowedHost, SuspiciousOperation
from django.http import HttpRequest, HttpResponse
from rest_framework.exceptions import APIException, MethodNotAllowed

from infra.db import disk_space
from infra.db.watchdog import OUTAGE
from memsea.core.errors import InvalidInput, MemseaError, RateLimited, Unauthorized, Unavailable

logger = logging.getLogger(__name__)


class Problem(msgspec.Struct):
    code: str
    message: str
    details: dict[str, Any]


class Error(msgspec.Struct):
    error: Problem

    @classmethod
    def of(cls, error: MemseaError) -> "Error":
        return cls(Problem(error.code, error.message, error.details))


def as_memsea_error(error: Exception) -> MemseaError | None:
    if isinstance(error, OUTAGE):
        logger.error("The database is unavailable: %s", error)
        if disk_space.check_failure(error):
            return disk_space.full_error()
        return Unavailable("The database is unavailable. Try again shortly.")
    return error if isinstance(error, MemseaError) else None


def handle_exception(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    if refusal := as_memsea_error(error):
        return error_response(refusal)
    if isinstance(error, APIException):
        code = "method_not_allowed" if isinstance(error, MethodNotAllowed) else error.default_code
        return error_response(MemseaError(str(error.detail), code=code), status=error.status_code)
    return None


def bad_request(request: HttpRequest, exception: SuspiciousOperation) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        cause = "this server does not answer to that name; set MEMSEA_PUBLIC_URL to its address"
        return error_response(InvalidInput.of_field("Host", cause))
    return error_response(InvalidInput("The request is malformed, or has too many parameters."))


def error_response(error: MemseaError, status: int | None = None) -> HttpResponse:
    body = msgspec.json.encode(Error.of(error))
    response = HttpResponse(body, status=status or error.status, content_type="application/json")
    if isinstance(error, Unauthorized):
        response["WWW-Authenticate"] = "Bearer"
    if isinstance(error, RateLimited):
        response["Retry-After"] = error.details["retry_after"]
    return response
