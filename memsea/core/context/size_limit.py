"""Keeps a block within the size that an agent client passes on uncut."""

from collections.abc import Callable, Sequence

from memsea.core.context import block
from memsea.core.context.block import Entry

Measure = Callable[[str], int]

_WRAPPER = "\n".join([block.OPENING, block.STANDING_HEADING, block.RELEVANT_HEADING, block.CLOSING])


def utf8_bytes(text: str) -> int:
    return len(text.encode())


def trim(
    standing: Sequence[Entry],
    relevant: Sequence[Entry],
    limit: int,
    measure: Measure,
    shorten: Callable[[Entry, int], Entry],
) -> tuple[list[Entry], list[Entry]]:
    """Drop entries until the block is within `limit`. Each section may keep half of it.

    Whole entries are dropped, so that they can be sent later. One that would not fit even alone is
    cut, by `shorten(entry, characters)`.
    """
    room = limit - measure(_WRAPPER)

    def size(*entries: Entry) -> int:
        return sum(measure(entry.line) + 1 for entry in entries)

    def shortened_to_fit(entry: Entry) -> Entry:
        if size(entry) > room:
            characters = room // 2
            while size(entry) > room // 2 and characters:
                entry, characters = shorten(entry, characters), characters * 3 // 4
        return entry

    def take(entries: list[Entry], space: int) -> list[Entry]:
        taken = []
        for entry in entries:
            if size(entry) <= space:
                space -= size(entry)
                taken.append(entry)
        return taken

    pins, matches = list(map(shortened_to_fit, standing)), list(map(shortened_to_fit, relevant))
    # The best match goes however long it is: unlike a pin, it may not be wanted again.
    matches = take(matches, max(room // 2, room - size(*pins), size(*matches[:1])))
    return take(pins, room - size(*matches)), matches
