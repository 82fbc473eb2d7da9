"""Which cards a list, a search or a timeline holds.

`CardFilter.matches` is the rule. The server translates it to SQL in `memory.queries.filters`, and
to array masks in `memory.search.index`.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from memsea.core.names import KINDS
from memsea.core.parsing import in_utc, parse_iso_datetime, parse_until, split_tags
from memsea.core.requests import SearchRequest

ALL_KINDS: frozenset[str] = frozenset(KINDS)
DEFAULT_KINDS = ALL_KINDS - {"message"}


class CardFilter(NamedTuple):
    """Conditions that a card must all meet. None, and empty `ids` or `tags`, allow any value.

    The defaults select the cards that a prompt can get. No filter matches a forgotten card.
    """

    ids: Collection[str] = ()
    kinds: Collection[str] = DEFAULT_KINDS
    state: str | None = "active"
    expired: bool | None = False
    pinned: bool | None = None
    tags: Sequence[str] = ()
    thread: str | None = None
    author: str | None = None
    via: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    def matches(self, card: Mapping[str, Any], now: datetime) -> bool:
        """Whether a card or tombstone, as the API's JSON, passes the filter."""
        if card["state"] == "forgotten":
            return False
        occurred_at = datetime.fromisoformat(card["occurred_at"])
        expired = bool(card["expires_at"]) and datetime.fromisoformat(card["expires_at"]) <= now
        return (
            (not self.ids or card["id"] in self.ids)
            and card["kind"] in self.kinds
            and self.expired in (None, expired)
            and all(tag in card["tags"] for tag in self.tags)
            and all(
                getattr(self, name) in (None, card[name])
                for name in ("state", "pinned", "thread", "author", "via")
            )
            and (self.since is None or occurred_at >= self.since)
            and (self.until is None or occurred_at <= self.until)
        )


def list_filter(values: Mapping[str, Any], zone: tzinfo) -> CardFilter:
    """The filter of a card list. An empty value counts as left out, and other keys are ignored."""
    return _resolve({name: value for name, value in values.items() if value != ""}, zone)


def search_filter(request: SearchRequest, zone: tzinfo) -> CardFilter:
    """The filter of a search, where an empty `thread` asks for cards that have none."""
    return _resolve({name: getattr(request, name) for name in request.__struct_fields__}, zone)


def timeline_filter(kind: str, thread: str) -> CardFilter:
    """The filter for the neighbours of a card of this kind and thread."""
    kinds = ALL_KINDS if kind == "message" else DEFAULT_KINDS
    return CardFilter(kinds=kinds, thread=thread or None)


def _resolve(values: Mapping[str, Any], zone: tzinfo) -> CardFilter:
    ids = _as_list(values.get("id"))
    # Naming cards by id switches off the defaults for kind, state and expiry.
    state = values.get("state") or ("any" if ids else "active")
    expired = values.get("expired")
    if expired is None and state == "active" and not ids:
        expired = False
    since = parse_iso_datetime(values.get("since"), "since")
    until = parse_until(values.get("until"), "until")
    return CardFilter(
        ids=frozenset(ids),
        kinds=frozenset(_as_list(values.get("kind"))) or (ALL_KINDS if ids else DEFAULT_KINDS),
        state=None if state == "any" else state,
        expired=expired,
        pinned=values.get("pinned"),
        tags=split_tags(_as_list(values.get("tag")) + split_tags(values.get("tags"))),
        thread=values.get("thread"),
        author=values.get("author"),
        via=values.get("via"),
        since=since and in_utc(since, zone),
        until=until and in_utc(until, zone),
    )


def _as_list(value: str | Sequence[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(value or ())
