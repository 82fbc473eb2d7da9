"""DRF's default authentication, permission and throttle classes, backed by `accounts`."""

from typing import Any

from rest_framework.authentication import BaseAuthentication
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from accounts import tokens
from accounts.access import Actor
from accounts.throttling import rate_limit
from memsea.core.cards import refuse_secret
from memsea.core.errors import Unauthorized
from memsea.core.names import check_name

VIA_HEADER = "Memsea-Via"


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Actor]:
        secret = bearer_secret(request)
        via = request.META.get("HTTP_MEMSEA_VIA", "")
        if via:
            refuse_secret(check_name(via, VIA_HEADER), VIA_HEADER)
        return None, tokens.authenticate(secret, via=via)


class HasToken(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return isinstance(request.auth, Actor)


class AgentThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        rate_limit.count_request(actor_of(request))
        return True


def bearer_secret(request: Request) -> str:
    """The token in the Authorization header. Raises `Unauthorized` if there is none."""
    scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthorized("Send a token as `Authorization: Bearer TOKEN`.")
    return secret.strip()


def actor_of(request: Request) -> Actor:
    actor: Any = request.auth
    return actor
