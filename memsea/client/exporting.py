"""Writes a project's export to a file."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from memsea.client.memory import Memory
from memsea.core.errors import InvalidInput
from memsea.core.formats.records import FORMAT
from memsea.core.types import Json
from memsea.home import replacing


def export_file(memory: Memory, project: str, path: Path) -> int:
    """Returns the number of cards. An earlier file stays until the new one is whole."""
    count, encoder = 0, msgspec.json.Encoder()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as output:
            for lines in _pages(memory, project):
                output.write(encoder.encode_lines(lines))
                count += sum("text" in line for line in lines)
    except OSError as error:
        raise InvalidInput(f"{path} cannot be written: {error.strerror}") from None
    return count


def _pages(memory: Memory, project: str) -> Iterable[list[Json]]:
    if memory.account.config:
        memory.send_queued()
        return memory.account.api().export_pages(project)
    # With no server there is no history: each card is as it stands.
    return [[{"format": FORMAT, **card} for card in memory.account.replica.all_cards(project)]]
