"""The tools' backend inside the server: the services that REST calls, with no queue."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
from memory.models import Card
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
        with self._authorized(project) as grant:
            return _as_json(search_results(grant, request)) | _FROM_SERVER

    def cards(self, project: str, filters: Json, *, refresh: bool = False) -> Page:
        paging = {name: filters[name] for name in filters.keys() & {"limit", "ordering"}}
        query = parse(paging, schemas.ListQuery)
        with self._authorized(project) as grant:
            parameters = QueryDict(urlencode(filters, doseq=True))
            return _page(listed_cards(read_store(grant), parameters, query)[: query.limit], project)

    def timeline(self, project: str, card_id: str, depth: int) -> Page:
        with self._authorized(project) as grant:
            return _page(timeline(lookups.get_card(grant, card_id), depth), project)

    def get(self, project: str, card_id: str) -> Hit:
        with self._authorized(project) as grant:
            return _as_json(lookups.get_card(grant, card_id).as_data(project))

    def related(self, project: str, written: Written) -> list[Hit]:
        with self._authorized(project) as grant:
            return _as_json(related_results(grant, written["id"]).results)

    def add(self, project: str, fields: Json) -> Written:
        with self._authorized(project) as grant:
            written = create_card(grant, fields, idempotency_key=self._idempotent_request(grant))
            return _as_json(saved_card(written)) | _SYNCED

    def edit(self, project: str, card_id: str, fields: Json) -> Written:
        with self._authorized(project) as grant:
            key = self._idempotent_request(grant)
            written = edit_card(grant, card_id, fields, idempotency_key=key)
            return _as_json(saved_card(written)) | _SYNCED

    def forget(self, project: str, card_id: str, expected_version: int) -> Written:
        with self._authorized(project) as grant:
            key, version = self._idempotent_request(grant), expected_version
            written = forget_card(grant, card_id, expected_version=version, idempotency_key=key)
            return _as_json(written.card) | _SYNCED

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

    @contextmanager
    def _authorized(self, project: str) -> Iterator[Grant]:
        """Yields the project's grant, and raises a refusal or outage as a REST client would."""
        try:
            yield authorize(self.actor, project)
        except Exception as error:
            if (refusal := as_memsea_error(error)) is None:
                raise
            refusal.details = _as_json(refusal.details)
            raise refusal from None


def _page(cards: list[Card], project: str) -> Page:
    return _as_json({"results": [card.as_data(project) for card in cards]}) | _FROM_SERVER


def _as_json(reply: object) -> Any:
    return msgspec.to_builtins(reply, enc_hook=str)
