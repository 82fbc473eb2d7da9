"""The tools' backend inside the server: the services that REST calls, with no queue."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import msgspec
from django.http import QueryDict

from accounts.access import Actor, Grant, authorize
from api.errors import as_memsea_error
from api.rest import schemas
from api.rest.pagination import listed_cards
from api.rest.views.cards import saved_card
from api.rest.views.consolidation import related_results
from api.rest.views.search import search_results
from memory.queries import lookups
from memory.queries.filters import timeline
from memory.services.create import create_card
from memory.services.receipts import IdempotentRequest, idempotent_request
from memory.services.update import edit_card, forget_card
from memory.stores import read_store
from memsea.client.types import Hit, Page, Written
from memsea.core.cards import CardEdit, mask_secrets, parse_card
from memsea.core.errors import Forbidden
from memsea.core.names import PERSONAL
from memsea.core.parsing import parse
from memsea.core.redaction import redact
from memsea.core.types import Json

_FROM_SERVER = {
    "origin": {"source": "server", "server": "fresh", "age_seconds": 0, "stale": False},
    "pending_ids": [],
}
_SYNCED = {"sync_status": "synced", "access": "rw"}
_WORDED_ARGUMENTS = {"body": "text", "text": "text", "title": "title"}


@dataclass(frozen=True)
class ServerBackend:
    """Serves one call of one tool."""

    actor: Actor
    idempotency_key: str | None
    tool: str
    arguments: Json

    def search(self, project: str, request: Json, *, refresh: bool = False) -> Page:
        with suppress(Forbidden):
            request = {"also": [authorize(self.actor, PERSONAL).project]} | request
        return self._in(project, lambda grant: search_results(grant, request)) | _FROM_SERVER

    def cards(self, project: str, filters: Json, *, refresh: bool = False) -> Page:
        paging = {name: filters[name] for name in filters.keys() & {"limit", "ordering"}}
        query = parse(paging, schemas.ListQuery)

        def first_page(grant: Grant) -> Json:
            parameters = QueryDict(urlencode(filters, doseq=True))
            page = listed_cards(read_store(grant), parameters, query)[: query.limit]
            return {"results": [card.as_data(project) for card in page]}

        return self._in(project, first_page) | _FROM_SERVER

    def timeline(self, project: str, card_id: str, depth: int) -> Page:
        def neighbours(grant: Grant) -> Json:
            cards = timeline(lookups.get_card(grant, card_id), depth)
            return {"results": [card.as_data(project) for card in cards]}

        return self._in(project, neighbours) | _FROM_SERVER

    def get(self, project: str, card_id: str) -> Hit:
        return self._in(project, lambda grant: lookups.get_card(grant, card_id).as_data(project))

    def related(self, project: str, written: Written) -> list[Hit]:
        return self._in(project, lambda grant: related_results(grant, written["id"]))["results"]

    def add(self, project: str, fields: Json) -> Written:
        def create(grant: Grant) -> Any:
            return saved_card(
                create_card(grant, fields, idempotency_key=self._idempotent_request(grant))
            )

        return self._in(project, create) | _SYNCED

    def edit(self, project: str, card_id: str, fields: Json) -> Written:
        def change(grant: Grant) -> Any:
            return saved_card(
                edit_card(grant, card_id, fields, idempotency_key=self._idempotent_request(grant))
            )

        return self._in(project, change) | _SYNCED

    def forget(self, project: str, card_id: str, expected_version: int) -> Written:
        def erase(grant: Grant) -> Any:
            return forget_card(
                grant,
                card_id,
                expected_version=expected_version,
                idempotency_key=self._idempotent_request(grant),
            ).card

        return self._in(project, erase) | _SYNCED

    def _idempotent_request(self, grant: Grant) -> IdempotentRequest | None:
        """Ties the key to the call as it was given, with its secrets masked.

        A tool chooses its write by what it reads first, so a retry may choose another.
        """
        if self.idempotency_key is None:
            return None
        grant.require_write()
        others = dict(self.arguments)
        words = {
            field: str(value)
            for name, field in _WORDED_ARGUMENTS.items()
            if (value := others.pop(name, None))
        }
        masked, _ = mask_secrets(parse_card(words | {"expected_version": 0}, CardEdit))
        others = {name: redact(str(value)).text for name, value in others.items()}
        return idempotent_request(grant, self.idempotency_key, self.tool, masked, others)

    def _in(self, project: str, action: Callable[[Grant], Any]) -> Any:
        """The reply or the refusal, in the plain JSON types that a REST client would get."""
        try:
            return msgspec.to_builtins(action(authorize(self.actor, project)), enc_hook=str)
        except Exception as error:
            if (refusal := as_memsea_error(error)) is None:
                raise
            refusal.details = msgspec.to_builtins(refusal.details, enc_hook=str)
            raise refusal from None
