"""Uploads many new cards in bulk, bypassing the outbox. Until then, their files are the copy."""

import json
import math
import time
from contextlib import suppress
from functools import partial

from memsea.client.account import Account
from memsea.client.store.projection import iso_time
from memsea.client.sync import upkeep
from memsea.client.sync.sender import BATCH_BYTES
from memsea.client.transport.server import project_path
from memsea.core.batching import batched_by_size
from memsea.core.errors import MemseaError
from memsea.core.types import Json
from memsea.folder.links import VIA

BATCH_CARDS = 500


def upload(account: Account, project: str, cards: list[Json], queued_at: float) -> set[str]:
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
    batches = batched_by_size(cards, lambda card: len(json.dumps(card)), BATCH_CARDS, BATCH_BYTES)
    with suppress(MemseaError):
        for batch in batches:
            dated = [card | {"if_absent": True, "queued_at": iso_time(queued_at)} for card in batch]
            body = {"cards": dated, "sent_at": iso_time(time.time())}
            results = upkeep.patiently(partial(send, body))["results"]
            created.update(each["id"] for each in results if each.get("outcome") == "created")
    if created:
        upkeep.catch_up_after_upload(account, project)
    return created
