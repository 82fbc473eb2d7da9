"""What the tools need from a memory. The client's `Memory` and the server each implement it."""

from typing import Protocol

from memsea.client.types import Hit, Page, Written
from memsea.core.types import Json


class Backend(Protocol):
    """Calls block, and refusals raise `MemseaError`."""

    def search(self, project: str, request: Json, *, refresh: bool = False) -> Page:
        """Looks in `personal` too, where the token covers it."""

    def cards(self, project: str, filters: Json, *, refresh: bool = False) -> Page: ...

    def timeline(self, project: str, card_id: str, depth: int) -> Page: ...

    def get(self, project: str, card_id: str) -> Hit: ...

    def related(self, project: str, written: Written) -> list[Hit]:
        """What a card just written probably repeats or replaces, each with its `relation`."""

    def add(self, project: str, fields: Json) -> Written: ...

    def edit(self, project: str, card_id: str, fields: Json) -> Written: ...

    def forget(self, project: str, card_id: str, expected_version: int) -> Written: ...
