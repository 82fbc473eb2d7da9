"""The base view of routes under a project."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from rest_framework.request import Request
from rest_framework.views import APIView

from accounts.access import Grant, authorize
from api.authentication import actor_of
from api.rest.openapi import IDEMPOTENCY_HEADER
from memsea.core.errors import InvalidInput
from memsea.core.parsing import RequestT, parse


class ProjectView(APIView):
    """A route under a project, which the token must cover before anything else is read."""

    grant: Grant

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        actor = actor_of(request)
        if cursor := request.META.get("HTTP_MEMSEA_CURSOR"):
            actor = replace(actor, cursor=cursor)
        self.grant = authorize(actor, kwargs["project"])

    @property
    def idempotency_key(self) -> str | None:
        return self.request.headers.get(IDEMPOTENCY_HEADER)

    def query(self, query_type: type[RequestT], *, besides: Collection[str] = ()) -> RequestT:
        parameters = self.request.query_params.dict().items()
        given = {name: value for name, value in parameters if name not in besides}
        if besides and (unknown := given.keys() - query_type.__struct_fields__):
            known = ", ".join([*besides, *query_type.__struct_fields__])
            raise InvalidInput.of_field(min(unknown), f"unknown parameter; use {known}")
        return parse(given, query_type, strict=False)
