"""Sends a great many new cards past the outbox. Their files keep them safe until they land."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from memsea.client import snapshots, upkeep
from memsea.client.account import Account
from memsea.client.http import Json, project_path
from memsea.client.memory import CATCH_UP_SECONDS
from memsea.client.sender import BATCH_BYTES
from memsea.core.errors import MemseaError
from memsea.sync.folder.links import VIA

BATCH_CARDS = 500


def upload(account: Account, project: str, cards: list[Json]) -> set[str]:
    """Returns the ids of those created. The outbox must take the others, and learns the cause."""
    created: set[str] = set()
    send = partial(
        account.call,
        "POST",
        project_path(project, "bulk"),
        headers={"Memsea-Via": VIA},
        expect="results",
        deadline=math.inf,
    )
    with suppress(MemseaError):
        for batch in _batches(cards):
            results = upkeep.patiently(partial(send, {"cards": batch}))["results"]
            created.update(each["id"] for each in results if each.get("outcome") == "created")
    if created:
        snapshots.clear(account.replica.database, project)
        upkeep.catch_up(account, {project: None}, CATCH_UP_SECONDS)
    return created


def _batches(cards: list[Json]) -> Iterator[list[Json]]:
    batch: list[Json] = []
    size = 0
    for card in cards:
        length = len(json.dumps(card))
        if batch and (len(batch) == BATCH_CARDS or size + length > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(card | {"if_absent": True})
        size += length
    if batch:
        yield batch
