"""Finds the files that are new, changed or missing since the last sync."""

import os
from typing import NamedTuple

from memsea.core.errors import InvalidInput
from memsea.folder.digests import digest, text_digest
from memsea.folder.disk.directory import Directory
from memsea.folder.markdown import FileParser, ParsedFile
from memsea.folder.state import State

MANY_FILES = 10


class Scan(NamedTuple):
    changed: dict[str, ParsedFile]  # by card id
    new: list[ParsedFile]
    missing: set[str]  # card ids. Some of these files are among the new, under another name
    unreadable: dict[str, str]  # name: why

    def removed(self, state: State) -> list[str]:
        """The active cards whose file is missing, and was not just renamed."""
        ids, texts = {each.id for each in self.new}, {text_digest(d.digests) for d in self.new}
        return [
            card_id
            for card_id in self.missing - ids
            if text_digest(state.files[card_id].file_digests) not in texts
            and (card_id not in state.cards or state.cards[card_id].is_active)
        ]


def is_mass_removal(removed: int, tracked: int) -> bool:
    return removed >= MANY_FILES or (removed >= 2 and 2 * removed > tracked + 1)


def scan_files(directory: Directory, state: State, parse_file: FileParser) -> Scan:
    signatures = directory.scan()
    owners = {os.fsdecode(file.name): card_id for card_id, file in state.files.items() if file.name}
    scan = Scan({}, [], {owners[name] for name in owners.keys() - signatures.keys()}, {})
    copies, state.copies = state.copies, {}
    for name, signature in signatures.items():
        card_id = owners.get(name, "")
        tracked = state.files.get(card_id)
        # A file whose card the server lacks is read again, to make that card anew.
        settled = tracked if card_id in state.cards else None
        if settled and signature and signature == settled.signature:
            continue
        try:
            content = directory.read(name)
            checksum = digest(content)
            if settled and checksum == settled.checksum:
                settled.signature = signature
                continue
            copy = copies.get(os.fsencode(name))
            if copy and copy[0] == checksum and _has_file(state, copy[1], scan.missing):
                state.copies[os.fsencode(name)] = copy
                continue
            parsed = parse_file(name, content)
        except InvalidInput as error:
            if directory.has(name):
                scan.unreadable[name] = error.message
            continue
        has_own_id = tracked and parsed.id in (None, card_id, tracked.claimed_id)
        if has_own_id or (tracked and _had_id(state, card_id, parsed)):
            scan.changed[card_id] = parsed
        else:
            scan.new.append(parsed)
            if tracked:
                scan.missing.add(card_id)
    return scan


def _had_id(state: State, card_id: str, parsed: ParsedFile) -> bool:
    """Whether the card's file once had this header, as a copy has until Memsea rewrites it."""
    history = state.histories.get(card_id)
    return bool(history and any(each.header == parsed.header for each in history.earlier))


def _has_file(state: State, card_id: str, missing: set[str]) -> bool:
    remote_card, tracked = state.cards.get(card_id), state.files.get(card_id)
    return bool(remote_card and remote_card.is_active and tracked and card_id not in missing)
