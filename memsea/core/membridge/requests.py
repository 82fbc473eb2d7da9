"""MemBridge's requests, checked as strictly as it checks them."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import UNSET, Meta, UnsetType

from memsea.core.cards import MAX_SOURCES, Name
from memsea.core.errors import InvalidInput
from memsea.core.membridge.ids import UUID_PATTERN
from memsea.core.membridge.text import check_length, sanitize
from memsea.core.names import NAME_PATTERN, NAME_RULE
from memsea.core.parsing import full_match

VIA = "membridge"

_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_SHA256 = "[0-9a-f]{64}"
_CLOCK = "(?:[01][0-9]|2[0-3]):[0-5][0-9]"

Kind = Literal["decision", "discovery", "bugfix", "summary", "preference"]
Uuid = Annotated[str, full_match(UUID_PATTERN)]
Date = Annotated[str, full_match(_DATE)]
Time = Annotated[
    str, full_match(rf"{_DATE}T{_CLOCK}(?::[0-5][0-9](?:\.[0-9]+)?)?(?:Z|[+-]{_CLOCK})")
]
Limit = Annotated[int, Meta(ge=1, le=30)]
Sha256 = Annotated[str, full_match(_SHA256)]
_PATTERN_MESSAGES = {
    NAME_PATTERN: f"In a name, {NAME_RULE}",
    UUID_PATTERN: "Expected a UUID",
    _CLOCK: "Expected an ISO 8601 time with a zone",
    _DATE: "Expected a date as YYYY-MM-DD",
    _SHA256: "Expected 64 lower-case hex digits",
}
_MAX_SAFE_INTEGER = 2**53 - 1


class Message(msgspec.Struct, kw_only=True, forbid_unknown_fields=True, rename="camel"):
    pass


class Draft(Message, kw_only=True):
    """The part of a record that its writer gives."""

    id: Uuid
    project: Name
    title: str
    body: str
    kind: Kind
    sources: Annotated[list[str], Meta(min_length=1, max_length=MAX_SOURCES)]
    evidence_date: Date | UnsetType = UNSET
    expires_at: Time | UnsetType | None = UNSET

    def __post_init__(self) -> None:
        self.title, self.body = sanitize(self.title), sanitize(self.body)
        self.sources = list(map(sanitize, self.sources))
        for value in self.evidence_date, self.expires_at:
            if isinstance(value, str):
                parse_time(value)

    def check_lengths(self) -> None:
        """Check the limits of a request. A stored or queued record may be longer, once masked."""
        check_length(self.title, "title")
        check_length(self.body, "body")
        for source in self.sources:
            check_length(source, "source")


class Put(Message):
    operation_id: Uuid
    memory: Draft
    expected_version: Annotated[int, Meta(ge=0, le=_MAX_SAFE_INTEGER)]


class Forget(Message):
    operation_id: Uuid
    project: Name
    id: Uuid
    expected_version: Annotated[int, Meta(ge=1, le=_MAX_SAFE_INTEGER)]


class Get(Message):
    project: Name
    ids: Annotated[list[Uuid], Meta(min_length=1, max_length=20)]


class Search(Message):
    project: Name
    query: str
    limit: Limit = 10

    def __post_init__(self) -> None:
        self.query = sanitize(self.query)
        check_length(self.query, "query")


class Recent(Message):
    project: Name
    kind: Kind | UnsetType = UNSET
    limit: Limit = 10


class Timeline(Message):
    project: Name
    anchor: Uuid
    depth: Annotated[int, Meta(ge=1, le=10)] = 3


T = TypeVar("T")


def read(data: Any, shape: type[T]) -> T:
    try:
        return msgspec.convert(data, shape)
    except msgspec.ValidationError as error:
        cause, found, location = str(error).rpartition(" - at ")
        if cause.startswith("Expected `str` matching regex"):
            cause = next(rule for pattern, rule in _PATTERN_MESSAGES.items() if pattern in cause)
        raise InvalidInput(f"{cause}{found}{location}") from None
    except UnicodeError:
        raise InvalidInput("A name or id has a lone surrogate") from None


def parse_time(value: str) -> datetime:
    """Parse a date, which stays naive, or a time. A year too early for the databases is raised."""
    year = int(value[:4])
    if year > 1000:
        return datetime.fromisoformat(value)
    datetime.fromisoformat(f"{2000 + year % 400}{value[4:]}")  # has the same leap days
    return datetime(1001, 1, 2, tzinfo=UTC)
