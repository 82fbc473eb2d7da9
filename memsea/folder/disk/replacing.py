"""Replaces and removes files without losing a save that comes too late.

No check can rule out a save just before the rename, or a later write through an open descriptor.
So the old file is moved to a hidden folder, and deleted only once nobody can write to it.
"""

import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memsea.core.formats.card_file import MAX_FILE_BYTES
from memsea.core.names import CARD_ID_PATTERN
from memsea.folder.digests import digest
from memsea.folder.disk import syscalls

# For systems that do not tell whether a file is open.
KEPT_NANOSECONDS = 7 * 86_400 * 10**9

_NAME = re.compile(
    rf"(?P<time>[0-9]{{1,20}})\.(?P<sums>[0-9a-f-]+)\.(?P<id>{CARD_ID_PATTERN})\.old"
)


class OldFile(NamedTuple):
    """A replaced or removed file, waiting in the hidden folder."""

    path: Path
    card_id: str
    moved_at: int  # in nanoseconds
    checksums: list[str]  # of the contents that are safe elsewhere

    def has_unsaved_content(self) -> bool:
        status = self.path.lstat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
            return True
        content = self.path.read_bytes()
        return bool(content) and digest(content).hex() not in self.checksums

    def may_be_written(self, *, is_unlinking: bool) -> bool:
        if not stat.S_ISREG(self.path.lstat().st_mode):
            return False
        is_open = syscalls.is_open_for_writing(self.path)
        if is_open is None:
            return not is_unlinking and time.time_ns() - self.moved_at < KEPT_NANOSECONDS
        return is_open


class Replacer:
    def __init__(self, cards: Path):
        self.cards = cards
        self.folder = cards / ".memsea"
        self.incoming = self.folder / "incoming"  # new files, under the names that they will have
        self._ignore = self.folder / ".gitignore"

    def replace(self, card_id: str, target: Path, old: bytes, temp: Path, new: bytes) -> bool:
        """Put `temp` in the place of `target`. False if a save got there first."""
        path = self._reserve(card_id, old, new).path
        temp.rename(path)
        if syscalls.exchange(path, target):
            return True
        # In two steps, then. After a crash between them, `finish_replacements` takes the second.
        self.incoming.mkdir(exist_ok=True)
        path.replace(incoming := self.incoming / target.name)
        try:
            target.rename(path)
        except OSError:
            incoming.unlink()
            raise
        return self._move_in(incoming)

    def remove(self, card_id: str, target: Path, old: bytes) -> bool:
        """Remove `target`. False if it was saved meanwhile, in which case it is put back."""
        file = self._reserve(card_id, old)
        target.rename(file.path)
        return not (file.has_unsaved_content() and syscalls.move_if_free(file.path, target))

    def finish_replacements(self) -> None:
        for path in list(self.incoming.glob("*")):
            self._move_in(path)

    def files(self) -> Iterator[OldFile]:
        for path in sorted(self.folder.glob("*.old")):
            if name := _NAME.fullmatch(path.name):
                yield OldFile(path, name["id"], int(name["time"]), name["sums"].split("-"))

    def remove_folder_if_empty(self) -> None:
        with suppress(OSError):
            self.incoming.rmdir()
        with suppress(OSError):
            if set(self.folder.iterdir()) <= {self._ignore}:
                self._ignore.unlink(missing_ok=True)
                self.folder.rmdir()

    def _reserve(self, card_id: str, *contents: bytes) -> OldFile:
        """Choose a name for an old file. It encodes all its metadata, so a crash loses none."""
        if not os.path.lexists(self._ignore):
            self.folder.mkdir(exist_ok=True)
            self._ignore.write_bytes(b"*\n")
        now, checksums = time.time_ns(), [digest(content).hex() for content in contents]
        while os.path.lexists(path := self.folder / f"{now}.{'-'.join(checksums)}.{card_id}.old"):
            now += 1
        return OldFile(path, card_id, now, checksums)

    def _move_in(self, incoming: Path) -> bool:
        if not (is_moved := syscalls.move_if_free(incoming, self.cards / incoming.name)):
            incoming.unlink()
        return is_moved
