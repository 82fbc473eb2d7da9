"""Reads a whole project out, in order of arrival, a page at a time."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import msgspec
from django.db.models import F, QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from accounts.access import Grant
from infra.db.paging import pages
from memory.digests import digest
from memory.models import Card, Proposal, Revision, State, Store
from memory.queries.lookups import filter_store_without_index
from memory.stores import read_store
from memsea.core import cards
from memsea.core.batching import batched_by_size
from memsea.core.formats.records import FORMAT, LINE_REVISION_BYTES, LINE_REVISIONS

PAGE_CARDS = 1000
PAGE_VERSIONS = 1000

Line = dict[str, Any]

_VERSION_FIELDS = (*Revision.SHOWN_FIELDS, "action", "changed_by")
_DECISION_FIELDS = ("decision", "type", "score", "decided_by", "updated_at")


class Position(NamedTuple):
    """Where a page starts."""

    after: int = 0  # a card's primary key
    below: int = 0  # if set, that card's versions below this one are still to come


def attachment(chunks: Iterator[bytes], name: str, content_type: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(chunks, content_type=content_type, headers=headers)


def export_lines(grant: Grant) -> Iterator[bytes]:
    store, encoder = read_store(grant), msgspec.json.Encoder()
    position: Position | None = Position()
    while position is not None:
        lines, position = export_page(store, position)
        yield encoder.encode_lines(lines)


def export_page(store: Store, position: Position) -> tuple[list[Line], Position | None]:
    """The lines at a position, and the next position if there may be more."""
    if position.below:
        return _history_page(store, position)
    lines: list[Line] = []
    if store.overrides and not position.after:
        lines.append({"format": FORMAT, "settings": store.overrides})
    waiting = list(_arrived_after(store, position.after).values_list("pk", "version")[:PAGE_CARDS])
    if not waiting:
        return lines, None
    page = next(batched_by_size(waiting, _page_weight, PAGE_CARDS, PAGE_VERSIONS))
    keys = [pk for pk, _ in page]
    # One statement, so that no card is read half before and half after a forget.
    rows = _versions().filter(card__in=keys)
    versions = list(rows.order_by("card", "version")) if len(keys) > 1 else _newest(rows)
    decisions = _decisions(keys)
    for (key, created_at), history in groupby(versions, _pop_identity):
        *earlier, current = history
        lines += _card_lines(key, created_at, current, earlier)
        lines += decisions.get(key, [])
    if len(keys) == 1 and len(versions) == LINE_REVISIONS:
        return lines, Position(keys[0], versions[0]["version"])
    has_more = len(keys) < len(waiting) or len(waiting) == PAGE_CARDS
    return lines, Position(keys[-1]) if has_more else None


def active_cards(grant: Grant) -> Iterator[cards.Card]:
    """Every active card, expired ones too, in order of arrival."""
    rows = _arrived_after(read_store(grant), 0).filter(state=State.ACTIVE)
    shown = [f"current__{field}" for field in Revision.SHOWN_FIELDS]
    for page in pages(rows, "pk", "key", "created_at", *shown, size=PAGE_CARDS):
        for _, key, created_at, *values in page:
            fields = dict(zip(Revision.SHOWN_FIELDS, values, strict=True))
            yield cards.Card(id=key, project=grant.project, created_at=created_at, **fields)


def pair_digest(first: Card, second: Card) -> str:
    """A hash of two cards' content, which ties an exported decision to that content."""
    pair = first, second
    return digest(*("" if card.state == State.FORGOTTEN else card.content_digest for card in pair))


def _arrived_after(store: Store, after: int) -> QuerySet[Card]:
    # By an index of the store, the database would sort all its cards for every page.
    return filter_store_without_index(Card.objects.filter(pk__gt=after), store).order_by("pk")


def _page_weight(card: tuple[int, int]) -> int:
    """How many versions a card counts as. One with a long history gets pages of its own."""
    _, version = card
    return version if version <= LINE_REVISIONS else PAGE_VERSIONS


def _history_page(store: Store, position: Position) -> tuple[list[Line], Position]:
    rows = _versions().filter(card=position.after, card__store=store.pk, version__lt=position.below)
    versions = _newest(rows.exclude(card__state=State.FORGOTTEN))
    lines = []
    for (key, created_at), history in groupby(versions, _pop_identity):
        lines += [_history_line(key, created_at, part) for part in _parts(list(history))]
    below = versions[0]["version"] if len(versions) == LINE_REVISIONS else 0
    return lines, Position(position.after, below)


def _versions() -> QuerySet[Revision, Any]:
    identity = {"key": F("card__key"), "created_at": F("card__created_at")}
    return Revision.objects.values(*_VERSION_FIELDS, **identity)


def _newest(versions: QuerySet[Revision, Any]) -> list[Any]:
    """A page of one card's latest versions, oldest first."""
    return list(versions.order_by("-version")[:LINE_REVISIONS])[::-1]


def _pop_identity(version: Any) -> tuple[str, Any]:
    return version.pop("key"), version.pop("created_at")


def _card_lines(key: str, created_at: Any, current: Line, earlier: list[Line]) -> list[Line]:
    identity = {"format": FORMAT, "id": key, "created_at": created_at}
    if current["state"] == State.FORGOTTEN:
        kept = {name: current[name] for name in ("state", "version", "author", "updated_at")}
        return [identity | kept | {"moved": current["action"] == "move"}]
    latest, *older = _parts(earlier) or [[]]
    history = [_history_line(key, created_at, part) for part in older]
    return [identity | current | {"revisions": latest}, *history]


def _history_line(key: str, created_at: Any, revisions: list[Line]) -> Line:
    return {"format": FORMAT, "history_of": key, "created_at": created_at, "revisions": revisions}


def _parts(revisions: list[Line]) -> list[list[Line]]:
    """Runs of revisions that fit a line. The latest run comes first."""

    def size(revision: Line) -> int:
        return len(msgspec.json.encode(revision))

    parts = batched_by_size(reversed(revisions), size, LINE_REVISIONS, LINE_REVISION_BYTES)
    return [part[::-1] for part in parts]


def _decisions(keys: list[int]) -> dict[str, list[Line]]:
    """Review's decisions, by the id of the later card, so that each follows both of its cards."""
    decided = Proposal.objects.filter(second__in=keys, status__in=Proposal.DECIDED)
    lines: dict[str, list[Line]] = {}
    for proposal in decided.select_related("first", "second").order_by("first", "-updated_at"):
        pair = proposal.first, proposal.second
        line = {name: getattr(proposal, name) for name in _DECISION_FIELDS} | {
            "cards": [card.key for card in pair],
            "dropped": next((card.key for card in pair if card.pk == proposal.dropped_id), None),
            "digest": pair_digest(*pair),
        }
        lines.setdefault(proposal.second.key, []).append({"format": FORMAT} | line)
    return lines
