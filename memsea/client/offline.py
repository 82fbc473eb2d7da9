"""Answers from the replica alone, in the shapes that the server's have."""

import json
import time
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from itertools import islice
from zoneinfo import ZoneInfo

import msgspec

from memsea.client.store import word_index
from memsea.client.store.projection import epoch_seconds, is_tombstone
from memsea.client.store.replica import Replica
from memsea.core.cards import Card
from memsea.core.context import injection
from memsea.core.errors import Forgotten, NotFound
from memsea.core.parsing import in_utc, parse_iso_datetime, parse_until, split_tags
from memsea.core.requests import ProjectSettings, parse_context, parse_search
from memsea.core.types import Json

CANDIDATES = 100
DEFAULT_PAGE = 50

CardNames = Collection[tuple[str, str]]


def in_project_zone(replica: Replica, project: str, filters: Json) -> Json:
    """The filters with `since` and `until` as exact times."""
    return filters | {
        name: in_utc(read(filters[name], name), replica.project(project).zone).isoformat()
        for name, read in (("since", parse_iso_datetime), ("until", parse_until))
        if filters.get(name)
    }


def passes(card: Json, filters: Json) -> bool:
    """Whether a card meets the filters of a list or search, as `in_project_zone` gives them."""
    if is_tombstone(card):
        return False
    ids = _many(filters.get("id"))
    state = filters.get("state", "any" if "id" in filters else "active")
    kinds = _many(filters.get("kind"))
    occurred_at = epoch_seconds(card["occurred_at"]) or 0
    has_expired = (epoch_seconds(card["expires_at"]) or float("inf")) <= time.time()
    since, until = (epoch_seconds(filters.get(name)) for name in ("since", "until"))
    return (
        (card["id"] in ids if ids else True)
        and (card["kind"] in kinds if kinds else bool(ids) or card["kind"] != "message")
        and (state == "any" or card["state"] == state)
        and not (state == "active" and has_expired)
        and {*split_tags(filters.get("tags")), *_many(filters.get("tag"))} <= set(card["tags"])
        and all(filters.get(name) in (None, card[name]) for name in ("pinned", "thread", "author"))
        and (since is None or occurred_at >= since)
        and (until is None or occurred_at <= until)
    )


def search(
    replica: Replica, projects: list[str], request: Json, among: CardNames | None = None
) -> Json:
    limit, request = parse_search(request).limit, in_project_zone(replica, projects[0], request)
    hits: list[Json] = []
    for project in projects:
        number = replica.project(project).number
        found = (
            card | {"score": score}
            for card, score in word_index.matches(
                replica.database,
                project,
                number,
                request["query"],
                with_chat=_may_want_chat(request),
            )
            if (among is None or (project, card["id"]) in among) and passes(card, request)
        )
        hits += islice(found, max(limit, CANDIDATES))
    hits = sorted(_distinct(hits), key=lambda hit: -hit["score"])
    return {"results": hits[:limit], "mode": "keyword", "notice": ""}


def cards(replica: Replica, project: str, filters: Json) -> Json:
    filters = in_project_zone(replica, project, filters)
    if ids := _many(filters.get("id")):
        stored = filter(None, (replica.card(project, card_id) for card_id in set(ids)))
        return page_of([card for card in stored if passes(card, filters)], filters)
    stored_cards = _newest(replica, project, with_chat=_may_want_chat(filters))
    wanted = (card for card in stored_cards if passes(card, filters))
    is_newest_first = filters.get("ordering", "-occurred_at") == "-occurred_at"
    limit = filters.get("limit", DEFAULT_PAGE) if is_newest_first else None
    return page_of(list(islice(wanted, limit)), filters)


def page_of(found: list[Json], filters: Json) -> Json:
    ordering = filters.get("ordering", "-occurred_at")
    field, descending = ordering.removeprefix("-"), ordering.startswith("-")
    found.sort(key=lambda card: epoch_seconds(card[field]) or 0, reverse=descending)
    return {"results": found[: filters.get("limit", DEFAULT_PAGE)], "next": None}


def merged(page: Json, other: Json, filters: Json) -> Json:
    """Two projects' pages as one."""
    return page | {
        "results": page_of(_distinct(page["results"] + other["results"]), filters)["results"],
        "next": page.get("next") or other.get("next"),
        "pending_ids": page["pending_ids"] + other["pending_ids"],
    }


def _distinct(found: list[Json]) -> list[Json]:
    """A card is in two projects once one of them was merged into the other."""
    first: dict[tuple[str, str], Json] = {}
    for each in found:
        first.setdefault((each["id"], each["created_at"]), each)
    return list(first.values())


def card(replica: Replica, project: str, card_id: str) -> Json:
    found = replica.card(project, card_id)
    if found is None:
        raise NotFound(f"There is no card '{card_id}' in '{project}'.")
    if is_tombstone(found):
        refusals = [
            each for each in replica.outbox.line(project, card_id) if each.status == "conflict"
        ]
        if refusals and refusals[0].error:
            raise Forgotten(f"{refusals[0].error['message']} See `memsea pending`.")
        raise Forgotten(f"The card '{card_id}' was forgotten.")
    return found


def related(replica: Replica, project: str, card: Json) -> list[Json]:
    from memsea.core.judging.verdicts import OPENING_CHARS, closest  # slow to import

    request = {"query": f"{card['title']} {card['text'][:OPENING_CHARS]}", "limit": 12}
    others = [
        hit for hit in search(replica, [project], request)["results"] if hit["id"] != card["id"]
    ]
    found = closest((card["text"], card["title"]), [(hit["text"], hit["title"]) for hit in others])
    return [others[position] | {"relation": relation} for position, relation in found]


def timeline(replica: Replica, project: str, card_id: str, depth: int) -> Json:
    anchor = card(replica, project, card_id)
    filters = {"thread": anchor["thread"] or None}
    filters |= {"kind": "message"} if anchor["kind"] == "message" else {}
    line = [
        each for each in _newest(replica, project) if each["id"] == card_id or passes(each, filters)
    ][::-1]
    position = [each["id"] for each in line].index(card_id)
    return {"results": line[max(0, position - depth) : position + depth + 1]}


def context(replica: Replica, projects: list[str], request: Json, sent: set[str] | None) -> Json:
    settings = msgspec.convert(replica.project(projects[0]).settings, ProjectSettings)
    local_zone = datetime.now().astimezone().tzinfo or UTC
    chosen = injection.choose(
        _ReplicaCards(replica, projects),
        parse_context(request, settings),
        sent=sent,
        project=projects[0],
        zone=ZoneInfo(settings.time_zone) if settings.time_zone else local_zone,
    )
    blocks = {
        name: [
            msgspec.to_builtins(entry.card) | {"excerpted": entry.excerpted} for entry in entries
        ]
        for name, entries in (("standing", chosen.standing), ("relevant", chosen.relevant))
    }
    overflow = [{"project": pin.project, "id": pin.id} for pin in chosen.pinned_overflow]
    return blocks | {
        "pinned_overflow": overflow,
        "text": chosen.text,
        "mode": "keyword",
        "notice": "",
    }


class _ReplicaCards:
    def __init__(self, replica: Replica, projects: list[str]):
        self.replica = replica
        self.projects = projects

    def pinned(self) -> list[Card]:
        return self._newest(pinned=True, limit=None)

    def recent(self, limit: int) -> list[Card]:
        return self._newest(pinned=False, limit=limit)

    def matching(self, prompt: str, limit: int, min_score: float) -> list[Card]:
        hits = search(self.replica, self.projects, {"query": prompt, "limit": limit})["results"]
        return [msgspec.convert(hit, Card) for hit in hits if hit["score"] >= min_score]

    def _newest(self, *, pinned: bool, limit: int | None) -> list[Card]:
        found: list[Json] = []
        for project in self.projects:
            stored = _newest(self.replica, project, pinned, with_chat=False)
            found += islice((each for each in stored if passes(each, {})), limit)
        return msgspec.convert(page_of(found, {"limit": limit})["results"], list[Card])


def _may_want_chat(filters: Json) -> bool:
    """If not, SQL passes over it: an archive can be far larger than the other cards."""
    return "message" in _many(filters.get("kind")) or bool(filters.get("id"))


def _newest(
    replica: Replica, project: str, pinned: bool | None = None, *, with_chat: bool = True
) -> Iterator[Json]:
    rows = replica.database.rows(
        "SELECT row FROM cards WHERE project = ? AND pinned IN (?, ?) AND (? OR kind != 'message') "
        "ORDER BY occurred_at DESC, row DESC",
        *(project, *((False, True) if pinned is None else (pinned, pinned)), with_chat),
    )
    for (row,) in rows:
        sql = "SELECT coalesce(local, server) FROM cards WHERE row = ?"
        if stored := replica.database.value(sql, row):
            yield json.loads(stored)


def _many(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else value or []
