"""What a linked folder and its project last agreed on. It holds hashes, and no card's words.

It is saved after the files and the outbox have been changed. A crash in between is harmless,
because a file that already matches its card is simply adopted.
"""

import os
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from memsea.folder.digests import Digests, digest, text_digest
from memsea.home import write_private

PAST_KEPT = 100


class QueuedWrites(NamedTuple):
    """A card's queued writes, in brief."""

    last_sequence: int
    length: int
    refused: int


class Header(NamedTuple):
    """What a file says that it was made from."""

    id: str | None
    version: int | None
    hash: str


class RemoteCard(Struct, array_like=True, gc=False):
    """A card as it was last seen, with queued writes applied."""

    version: int
    state: str  # one of a card's states, forgotten or moved
    digests: Digests = b""
    queued: QueuedWrites | None = None

    @property
    def is_gone(self) -> bool:
        return self.state in ("forgotten", "moved")


class TrackedFile(Struct, array_like=True, gc=False):
    """A card's file."""

    name: bytes | None = None  # None once it is removed. Bytes, as not every name is Unicode
    stamp: bytes = b""  # of its size and times, if they can be trusted
    checksum: bytes = b""
    claimed_id: str | None = None  # the header's, which in a copied file is another card's
    version: int | None = None  # the header's, which stays put while edits are taken in
    file: Digests = b""
    card: Digests = b""  # the card that the file stands for. Empty if they are in conflict
    is_unsent: bool = False  # the server has not yet been seen to hold this
    made_card: bool = False
    past: list[tuple[int | None, Digests]] = []  # earlier values of `version` and `file`
    version_hash: str = ""

    @property
    def header(self) -> Header:
        return Header(self.claimed_id, self.version, self.version_hash)

    def note(self, name: str, checksum: bytes, header: Header, file: Digests) -> None:
        earlier = self.version, self.file
        if self.file and earlier not in [*self.past, (header.version, file)]:
            # The first is the likeliest to be in git.
            self.past = [*self.past[:1], *self.past[1:][-PAST_KEPT:], earlier]
        self.name, self.stamp, self.checksum = os.fsencode(name), b"", checksum
        self.claimed_id, self.version, self.version_hash = header
        self.file = file


class FormerFile(Struct, array_like=True):
    """What a file held when Memsea replaced or removed it."""

    header: Header
    file: Digests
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
    # Of files that are gone, and whose header would not tell an old copy: the card.
    former_texts: dict[bytes, str] = msgspec.field(default_factory=dict, name="forgotten_texts")
    former_names: dict[bytes, str] = {}  # hashes of those files' names: the card
    histories: dict[str, FileHistory] = {}  # by card id
    parked: dict[str, str] = {}  # card id: the copy that holds its own keys while it is not active

    def forgotten(self) -> set[str]:
        return {
            card_id
            for card_id, remote_card in self.cards.items()
            if remote_card.state == "forgotten"
        }

    def drop_file(self, card_id: str) -> None:
        """The card may be forgotten later, and an old copy must then be known."""
        tracked = self.files.pop(card_id)
        for version, digests in [*tracked.past, (tracked.version, tracked.file)]:
            if version is None or tracked.claimed_id != card_id:
                self.former_texts[text_digest(digests)] = card_id
                if tracked.name:
                    self.former_names[digest(tracked.name)] = card_id

    def reset(self) -> None:
        """The server, or the outbox, may lack what it had. So the files may be all that is left."""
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
