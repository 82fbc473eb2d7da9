"""The tools' backend inside the server: the services that REST calls, with no queue."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

import msgspec
from django.http import QueryDict

from accounts.access import Actor, Grant, authorize
from api import shapes
from api.errors import as_refusal
from api.pagination import listed_cards
from api.views.cards import saved_card
from api.views.consolidation import related_results
from api.views.recall import search_results
from memory import queries
from memory.services.change import edit_card, forget_card
from memory.services.create import create_card
from memory.stores import read_store
from memsea.core.errors import Forbidden
from memsea.core.names import PERSONAL
from memsea.core.parsing import parse
from memsea.mcp.backend import Json

_FROM_SERVER = {
    "origin": {"source": "server", "server": "fresh", "age_seconds": 0, "stale": False},
    "pending_ids": [],
}
_SYNCED = {"sync_status": "synced", "access": "rw"}


class ServerBackend:
    def __init__(self, actor: Actor):
        self.actor = actor

    def search(self, project: str, request: Json, *, refresh: bool = False) -> Json:
        with suppress(Forbidden):
            request = {"also": [authorize(self.actor, PERSONAL).project]} | request
        return self._in(project, lambda grant: search_results(grant, request)) | _FROM_SERVER

    def cards(self, project: str, filters: Json, *, refresh: bool = False) -> Json:
        paging = {name: filters[name] for name in filters.keys() & {"limit", "ordering"}}
        query = parse(paging, shapes.ListQuery)

        def first_page(grant: Grant) -> Json:
            parameters = QueryDict(urlencode(filters, doseq=True))
            page = listed_cards(read_store(grant), parameters, query)[: query.limit]
            return {"results": [card.as_data(project) for card in page]}

        return self._in(project, first_page) | _FROM_SERVER

    def timeline(self, project: str, card_id: str, depth: int) -> Json:
        def neighbours(grant: Grant) -> Json:
            cards = queries.timeline(queries.get_card(grant, card_id), depth)
            return {"results": [card.as_data(project) for card in cards]}

        return self._in(project, neighbours) | _FROM_SERVER

    def get(self, project: str, card_id: str) -> Json:
        return self._in(project, lambda grant: queries.get_card(grant, card_id).as_data(project))

    def related(self, project: str, card: Json) -> list[Json]:
        return self._in(project, lambda grant: related_results(grant, card["id"]))["results"]

    def add(self, project: str, fields: Json) -> Json:
        return self._in(project, lambda grant: saved_card(create_card(grant, fields))) | _SYNCED

    def edit(self, project: str, card_id: str, fields: Json) -> Json:
        card = self._in(project, lambda grant: saved_card(edit_card(grant, card_id, fields)))
        return card | _SYNCED

    def forget(self, project: str, card_id: str, expected_version: int) -> Json:
        def erase(grant: Grant) -> Any:
            return forget_card(grant, card_id, expected_version=expected_version).card

        return self._in(project, erase) | _SYNCED

    def _in(self, project: str, action: Callable[[Grant], Any]) -> Json:
        """The reply or the refusal, in the plain JSON types that a REST client would get."""
        try:
            return msgspec.to_builtins(action(authorize(self.actor, project)), enc_hook=str)
        except Exception as error:
            if (refusal := as_refusal(error)) is None:
                raise
            refusal.details = msgspec.to_builtins(refusal.details, enc_hook=str)
            raise refusal from None
