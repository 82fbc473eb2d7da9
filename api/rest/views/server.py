"""Routes outside any project: health checks, metrics, identity and the OpenAPI schema."""

from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.utils.crypto import constant_time_compare
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.models import Member
from api.authentication import actor_of, bearer_secret
from api.rest import schemas
from api.rest.openapi import documented
from infra.db import disk_space, watchdog
from memory import task_runner
from memory.digests import digest
from memory.embedding import semantic
from memsea import __version__
from memsea.core.errors import NotFound, Unauthorized, Unavailable


class ProbeView(APIView):
    authentication_classes = permission_classes = throttle_classes = ()


class HealthView(ProbeView):
    @documented("get_health", schemas.Health)
    def get(self, request: Request) -> Response:
        """Whether the process is alive. It needs no token."""
        status = semantic.status()
        return Response(schemas.Health("ok", __version__, status.state, status.detail))


@extend_schema(exclude=True)
class ReadinessView(ProbeView):
    def get(self, request: Request) -> Response:
        if task_runner.stopping.is_set():
            raise Unavailable("This process is stopping.")
        if watchdog.database_is_down():
            raise Unavailable("The database is unavailable.")
        if disk_space.is_full():
            raise disk_space.full_error()
        return Response({"status": "ready"})


@extend_schema(exclude=True)
class MetricsView(ProbeView):
    def get(self, request: Request) -> HttpResponse:
        if not constant_time_compare(bearer_secret(request), settings.MEMSEA_METRICS_TOKEN):
            raise Unauthorized("Metrics need the token in the server's MEMSEA_METRICS_TOKEN.")
        # Slow to import, and most servers are never scraped.
        from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

        return HttpResponse(generate_latest(), content_type=CONTENT_TYPE_PLAIN_0_0_4)


class MeView(APIView):
    @documented("get_identity", schemas.Identity)
    def get(self, request: Request) -> Response:
        """Whose token this is, and what it may do."""
        actor = actor_of(request)
        member = Member.objects.select_related("namespace", "user").get(pk=actor.member_id or 0)
        identity = schemas.Identity(
            namespace=member.namespace.name,
            user=member.user.get_username(),
            role=member.role,
            agent=actor.name,
            agent_uid=digest(member.namespace.uid, actor.key),
            access="rw" if actor.can_write else "ro",
            projects=None if actor.projects is None else list(actor.projects),
            excludes_personal=actor.excludes_personal,
        )
        return Response(identity)


@extend_schema(exclude=True)
class SchemaView(APIView):
    def get(self, request: Request) -> Response:
        return Response(SchemaGenerator().get_schema(public=True))


@extend_schema(exclude=True)
class UnknownRouteView(APIView):
    """Keeps Django from redirecting to a path with a slash, which would turn a POST into a GET."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        raise NotFound("There is no such route. Paths end with a slash.", code="unknown_route")
