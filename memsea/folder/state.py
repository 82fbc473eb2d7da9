"""The state of a folder and its project after the last sync, as hashes and never as card text.

It is saved after the files and the outbox have been changed. A crash in between is harmless,
because a file that already matches its card is simply adopted.

The stored format depends on the names of `State`'s fields, and on the order of the others' fields.
"""

import os
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from memsea.client.store.outbox import QueueSummary
from memsea.folder.digests import Digests, digest, text_digest
from memsea.home import write_private

MAX_PAST = 100
IN_CONFLICT: Digests = b""  # as `TrackedFile.card_digests`


class Header(NamedTuple):
    """The card and version that a file's front matter names."""

    id: str | None
    version: int | None
    hash: str


class RemoteCard(Struct, array_like=True, gc=False):
    """A card as it was last seen, with queued writes applied."""

    version: int
    state: str  # one of a card's states, forgotten or moved
    digests: Digests = b""
    queued: QueueSummary | None = None

    @property
    def is_active(self) -> bool:
        return self.state == "active"

    @property
    def is_gone(self) -> bool:
        return self.state in ("forgotten", "moved")


class TrackedFile(Struct, array_like=True, gc=False):
    """A card's file, as it was last read or written."""

    name: bytes | None = None  # None once it is removed. Bytes, as not every name is Unicode
    signature: bytes = b""  # its size and times, if they can be trusted
    checksum: bytes = b""
    claimed_id: str | None = None  # the header's, which in a copied file is another card's
    version: int | None = None  # the header's, which stays the same while edits are pushed
    file_digests: Digests = b""
    card_digests: Digests = b""  # of the card that the file is in sync with, or IN_CONFLICT
    is_unsent: bool = False  # the server has not yet confirmed the file's last change
    made_card: bool = False  # the card was created from this file
    past: list[tuple[int | None, Digests]] = []  # earlier values of `version` and `file_digests`
    version_hash: str = ""

    @property
    def header(self) -> Header:
        return Header(self.claimed_id, self.version, self.version_hash)

    def update(self, name: str, checksum: bytes, header: Header, file: Digests) -> None:
        earlier = self.version, self.file_digests
        if self.file_digests and earlier not in [*self.past, (header.version, file)]:
            # The first is the likeliest to be in git.
            self.past = [*self.past[:1], *self.past[1:][-MAX_PAST:], earlier]
        self.name, self.signature, self.checksum = os.fsencode(name), b"", checksum
        self.claimed_id, self.version, self.version_hash = header
        self.file_digests = file


class FormerFile(Struct, array_like=True):
    """What a file held when Memsea replaced or removed it."""

    header: Header
    digests: Digests
    pairs: bytes  # hashes of its text's word pairs
    is_conflict: bool = False
    changed: set[str] = set()  # the fields that have been changed elsewhere since


class FileHistory(Struct, array_like=True):
    earlier: list[FormerFile] = []
    written: bytes = b""  # hashes of the word pairs in the text that Memsea wrote last


class State(Struct):
    cursor: str = ""
    zone: str = ""
    last_sequence: int = 0  # of the outbox. A lower one means that its file was replaced
    cards: dict[str, RemoteCard] = {}
    files: dict[str, TrackedFile] = {}  # by card id
    copies: dict[bytes, tuple[bytes, str]] = {}  # name: its checksum, and the card it repeats
    # Text hash: card id, for removed files whose header would not identify an old copy.
    former_texts: dict[bytes, str] = msgspec.field(default_factory=dict, name="forgotten_texts")
    former_names: dict[bytes, str] = {}  # name hash: card id, for the same files
    histories: dict[str, FileHistory] = {}  # by card id
    # Id of an inactive card: the file in conflicts/ that holds the user's own header keys.
    header_copies: dict[str, str] = msgspec.field(default_factory=dict, name="parked")

    def forgotten(self) -> set[str]:
        return {card_id for card_id, card in self.cards.items() if card.state == "forgotten"}

    def drop_file(self, card_id: str) -> None:
        """Stop tracking a file. Its hashes are kept, to recognise an old copy after a forget."""
        tracked = self.files.pop(card_id)
        for version, digests in [*tracked.past, (tracked.version, tracked.file_digests)]:
            if version is None or tracked.claimed_id != card_id:
                self.former_texts[text_digest(digests)] = card_id
                if tracked.name:
                    self.former_names[digest(tracked.name)] = card_id

    def reset(self) -> None:
        """Drop the cursor and mark every file as unsent, after a restore or a lost outbox."""
        self.cursor = ""
        self.cards = {
            card_id: RemoteCard(card.version, card.state)
            for card_id, card in self.cards.items()
            if card.is_gone
        }
        for tracked in self.files.values():
            tracked.is_unsent = True


class StateFile:
    def __init__(self, path: Path):
        self.path = path
        try:
            self._saved = path.read_bytes()
            self.state = msgspec.msgpack.decode(self._saved, type=State)
        except (FileNotFoundError, msgspec.DecodeError):
            self._saved, self.state = b"", State()  # files are then matched as in a fresh clone

    def save(self) -> None:
        if (encoded := msgspec.msgpack.encode(self.state)) != self._saved:
            write_private(self.path, encoded)
            self._saved = encoded
