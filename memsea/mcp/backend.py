"""What the tools need from a memory. The client and the server each implement it."""

from collections.abc import Sequence
from typing import Protocol

from memsea.core.types import Json


class Backend(Protocol):
    """Calls block, cards are as REST gives them, and refusals raise `MemseaError`.

    A search, list or timeline adds `origin` and `pending_ids` to the REST reply. A write adds
    `sync_status` and `access` to the card, and `error` unless it is `synced`.
    """

    def search(self, project: str, request: Json, *, refresh: bool = False) -> Json:
        """Looks in `personal` too, where the token covers it."""

    def cards(self, project: str, filters: Json, *, refresh: bool = False) -> Json: ...

    def timeline(self, project: str, card_id: str, depth: int) -> Json: ...

    def get(self, project: str, card_id: str) -> Json: ...

    def related(self, project: str, card: Json) -> list[Json]:
        """What a card just written probably repeats or replaces, each with its `relation`."""

    def add(self, project: str, fields: Json) -> Json: ...

    def edit(self, project: str, card_id: str, fields: Json) -> Json: ...

    def forget(self, project: str, card_id: str, expected_version: int) -> Json: ...


class QueuingBackend(Backend, Protocol):
    """One that keeps the writes which the server has not accepted."""

    def status(self) -> Json: ...

    def sync(self, *, retry_failed: bool = False, projects: Sequence[str] = ()) -> Json: ...

    def discard(self, project: str, card_id: str) -> int: ...

    def rebase(
        self,
        project: str,
        card_id: str,
        *,
        confirm_version: int | None = None,
        confirm_token: str | None = None,
    ) -> Json: ...
