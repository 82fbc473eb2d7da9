"""Writes a project's export to a file."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec

from memsea.client.memory import Memory
from memsea.client.sync import upkeep
from memsea.client.transport.server import project_path
from memsea.core.errors import InvalidInput
from memsea.core.formats.records import FORMAT
from memsea.core.types import Json
from memsea.home import replacing


def export_file(memory: Memory, project: str, path: Path) -> int:
    """Returns the number of cards. An earlier file stays until the new one is whole."""
    pages = _server_pages if memory.account.connection else _local_pages
    count, encoder = 0, msgspec.json.Encoder()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as output:
            for lines in pages(memory, project):
                output.write(encoder.encode_lines(lines))
                count += sum("text" in line for line in lines)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be written: {error.strerror}") from None
    return count


def _server_pages(memory: Memory, project: str) -> Iterator[list[Json]]:
    upkeep.send_briefly(memory.account, memory.read_seconds)
    route: str | None = project_path(project, "records")
    while route:
        page = upkeep.patiently(
            partial(memory.account.call, "GET", route, expect="results", deadline=math.inf)
        )
        yield page["results"]
        route = page["next"]


def _local_pages(memory: Memory, project: str) -> Iterator[list[Json]]:
    """With no server there is no history: each card is as it stands."""
    rows = memory.account.replica.database.rows(
        "SELECT coalesce(local, server) FROM cards WHERE project = ? ORDER BY row", project
    )
    yield [{"format": FORMAT} | msgspec.json.decode(card) for (card,) in rows]
