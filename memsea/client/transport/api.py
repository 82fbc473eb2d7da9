"""The REST routes that the client calls, with the types of their replies."""

import math
import time
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from memsea.client.runtime import runtime
from memsea.client.transport.server import Server, error_from
from memsea.client.types import (
    Block,
    Card,
    Changes,
    History,
    Identity,
    Results,
    Revision,
    SavedCard,
    Tombstone,
)
from memsea.core.errors import MemseaError, RateLimited, Unauthorized, Unavailable
from memsea.core.names import check_name
from memsea.core.timestamps import iso_time
from memsea.core.types import Json

LONGEST_REQUEST_SECONDS = 10
MAX_RATE_LIMIT_WAITS = 10
FEED_PAGE_CARDS = 500
# Under the 1 MB that proxies commonly allow.
BATCH_BYTES = 500_000

Headers = dict[str, str]


def project_path(project: str, *parts: str) -> str:
    segments = [check_name(project, "project"), *parts]
    return "/api/v1/projects/" + "".join(
        quote(segment, safe="", errors="replace") + "/" for segment in segments
    )


class Api:
    """Calls that share one deadline. Without one, they wait out the server's rate limit."""

    def __init__(
        self,
        server: Server | None,
        seconds: float = math.inf,
        on_token_checked: Callable[[Unauthorized | None], None] = lambda refusal: None,
    ):
        self._server = server
        self._deadline = time.monotonic() + seconds
        self._on_token_checked = on_token_checked

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def health(self) -> Json:
        return self._call("GET", "/healthz", expect="status")

    def readiness(self) -> Json:
        return self._call("GET", "/readyz", expect="status")

    def identity(self) -> Identity:
        return self._call("GET", "/api/v1/me/", expect="agent_uid")

    def project_names(self) -> list[str]:
        return [each["name"] for each in self._call("GET", "/api/v1/projects/")["results"]]

    def search(self, project: str, request: Json) -> Results:
        return self._call("POST", project_path(project, "search"), request)

    def context(self, project: str, request: Json) -> Block:
        return self._call("POST", project_path(project, "context"), request, expect="text")

    def cards(self, project: str, filters: Json) -> Results:
        return self._call("GET", project_path(project, "cards"), query=filters)

    def card(self, project: str, card_id: str) -> Card:
        return self._call("GET", project_path(project, "cards", card_id), expect="version")

    def timeline(self, project: str, card_id: str, depth: int) -> Results:
        path = project_path(project, "cards", card_id, "timeline")
        return self._call("GET", path, query={"depth": depth})

    def related(self, project: str, card_id: str) -> Results:
        return self._call("GET", project_path(project, "cards", card_id, "related"))

    def history(self, project: str, card_id: str, **query: Any) -> History:
        """One page of a card's versions, newest first."""
        return self._call("GET", project_path(project, "cards", card_id, "revisions"), query=query)

    def revisions(
        self, project: str, card_id: str, *, until: Callable[[Revision], bool]
    ) -> list[Revision]:
        """A card's versions from the newest back to the one that `until` accepts, or else all."""
        revisions, page = [], self.history(project, card_id)
        while True:
            for revision in page["results"]:
                revisions.append(revision)
                if until(revision):
                    return revisions
            if not page["next"]:
                return revisions
            page = self.history(project, card_id, **dict(parse_qsl(urlsplit(page["next"]).query)))

    def stats(self, project: str) -> Json:
        return self._call("GET", project_path(project, "stats"), expect="cards")

    def changes(self, project: str, cursor: str, limit: int = FEED_PAGE_CARDS) -> Changes:
        """Raises Conflict if the server does not take the cursor, as after a restore."""
        query = {"cursor": cursor, "limit": limit}
        return self._call("GET", project_path(project, "changes"), query=query, expect="cursor")

    def export_pages(self, project: str) -> Iterator[list[Json]]:
        path: str | None = project_path(project, "records")
        while path:
            page = self._call("GET", path)
            yield page["results"]
            path = page["next"]

    def create(self, project: str, fields: Json, headers: Headers) -> SavedCard:
        path = project_path(project, "cards")
        return self._call("POST", path, fields, headers=headers, expect="version")

    def create_many(
        self, project: str, cards: list[Json], headers: Headers, *, whole: bool = True
    ) -> list[SavedCard | MemseaError]:
        """Without `whole`, an answer has only `id`, `version` and `outcome`."""

        def body() -> Json:  # made anew after a wait, which would pass for a wrong clock
            return {"cards": cards, "sent_at": iso_time(runtime.now())}

        path = project_path(project, "bulk")
        reply = self._call("POST", path, body, query={"full": int(whole)}, headers=headers)
        return [
            error_from(each["status"], each["error"]) if "error" in each else each
            for each in reply["results"]
        ]

    def edit(self, project: str, card_id: str, fields: Json, headers: Headers) -> Card:
        path = project_path(project, "cards", card_id)
        return self._call("PATCH", path, fields, headers=headers, expect="version")

    def set_state(
        self, project: str, card_id: str, action: str, fields: Json, headers: Headers
    ) -> Card:
        path = project_path(project, "cards", card_id, action)
        return self._call("POST", path, fields, headers=headers, expect="version")

    def forget(self, project: str, card_id: str, version: int, headers: Headers) -> Tombstone:
        path, query = project_path(project, "cards", card_id), {"expected_version": version}
        return self._call("DELETE", path, query=query, headers=headers, expect="version")

    def import_lines(self, project: str, lines: bytes, dry_run: bool, headers: Headers) -> Json:
        path, query = project_path(project, "import"), {"dry_run": int(dry_run)}
        return self._call("POST", path, lines, query=query, headers=headers, expect="created")

    def consolidate(self, project: str, request: Json) -> str:
        """Start a run, and return the path of its job."""
        return self._call("POST", project_path(project, "consolidate"), request, expect="job")[
            "job"
        ]

    def job(self, path: str) -> Json:
        return self._call("GET", path, expect="state")

    def _call(
        self, method: str, path: str, body: Any = None, *, expect: str = "results", **options: Any
    ) -> Any:
        if self._server is None:
            raise Unavailable("No server is configured. See `memsea login`.", code="not_configured")
        waits_left = MAX_RATE_LIMIT_WAITS if self._deadline == math.inf else 0
        while True:
            seconds = min(self._deadline - time.monotonic(), LONGEST_REQUEST_SECONDS)
            try:
                reply = self._server.call(
                    method,
                    path,
                    body() if callable(body) else body,
                    expect=expect,
                    seconds=seconds,
                    **options,
                )
            except Unauthorized as refusal:
                self._on_token_checked(refusal)
                raise
            except RateLimited as refusal:
                if not waits_left or "retry_after" not in refusal.details:
                    raise
                waits_left -= 1
                time.sleep(min(refusal.details["retry_after"], 60))
            else:
                self._on_token_checked(None)
                return reply
