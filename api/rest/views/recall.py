from typing import Any

from msgspec import UNSET
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import Grant
from api.rest import shapes
from api.rest.schema import documented
from api.rest.views.base import ProjectView
from memory.context.service import build_context
from memory.embedding import semantic
from memory.search.service import search
from memsea.core.context.block import Entry
from memsea.core.context.injection import stamp
from memsea.core.requests import ContextRequest, SearchRequest, parse_search


def search_results(grant: Grant, data: Any) -> shapes.SearchResults:
    answer = search(grant, parse_search(data))
    hits = [
        shapes.extend(card, shapes.Hit, score=score, explain=explanation or UNSET)
        for card, score, explanation in answer.found
    ]
    return shapes.SearchResults(hits, answer.status.mode, answer.status.detail, answer.cursors)


class SearchView(ProjectView):
    @documented("search", shapes.SearchResults, body=SearchRequest)
    def post(self, request: Request, project: str) -> Response:
        """Find the cards that best answer a query."""
        return Response(search_results(self.grant, request.data))


class ContextView(ProjectView):
    @documented("get_context", shapes.Context, body=ContextRequest)
    def post(self, request: Request, project: str) -> Response:
        """Build the block to send to a model with a prompt."""
        status = semantic.status()
        chosen, scores, cursors = build_context(self.grant, request.data)

        def shown(entry: Entry) -> shapes.InjectedCard:
            score = scores.get(stamp(entry.card), UNSET)
            return shapes.extend(
                entry.card, shapes.InjectedCard, excerpted=entry.excerpted, score=score
            )

        reply = shapes.Context(
            standing=[shown(entry) for entry in chosen.standing],
            relevant=[shown(entry) for entry in chosen.relevant],
            pinned_overflow=[
                shapes.CardName(pin.project, pin.id) for pin in chosen.pinned_overflow
            ],
            text=chosen.text,
            mode=status.mode,
            notice=status.detail,
            cursors=cursors,
        )
        return Response(reply)
