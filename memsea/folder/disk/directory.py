"""Reads and writes the files in cards/ and conflicts/. Symbolic links are never followed."""

import itertools
import os
import shutil
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memsea.client.types import Card
from memsea.core.errors import InvalidInput
from memsea.core.formats.card_file import MAX_FILE_BYTES, file_name
from memsea.folder.digests import digest
from memsea.folder.disk.replacing import Replacer
from memsea.folder.disk.syscalls import move_if_free

# FAT keeps times to 2 s. Until then, another save could leave them as they are.
SETTLED_NANOSECONDS = 2_100_000_000
ABANDONED_SECONDS = 60
# Flushing each of thousands of new files would be slow, and they can be written again.
FLUSHED_NEW_FILES = 100

_TEMP_PREFIX = ".memsea-draft-"


class FileChanged(Exception):
    """The file was saved since it was read. The next sync handles that save."""


@contextmanager
def file_errors(name: object) -> Iterator[None]:
    """Turn an OSError into InvalidInput that names the file."""
    try:
        yield
    except OSError as error:
        raise InvalidInput(f"{name}: {error.strerror}.") from None


class Directory:
    def __init__(self, root: Path):
        self.cards = root / "cards"
        self.conflicts = root / "conflicts"
        self.subfolders: set[str] = set()  # skipped by `scan`
        self._written = itertools.count()
        self._temp_files: list[Path] = []  # found by `scan`
        self._replacer = Replacer(self.cards)
        for folder in self.cards, self.conflicts, self._replacer.folder, self._replacer.incoming:
            if folder.is_symlink():
                raise InvalidInput(f"{folder} is a link. Make it a real folder.")

    def create(self) -> None:
        with file_errors(self.cards):
            self.cards.mkdir(parents=True, exist_ok=True)

    def scan(self) -> dict[str, bytes]:
        """Map each Markdown file to its size and times. Empty if they are too recent to trust."""
        signatures, settled = {}, time.time_ns() - SETTLED_NANOSECONDS
        with file_errors(self.cards), os.scandir(self.cards) as entries:
            for entry in entries:
                try:
                    if entry.is_dir(follow_symlinks=False):
                        self.subfolders.add(entry.name)
                    elif _is_card_name(entry.name):
                        status = entry.stat(follow_symlinks=False)
                        signatures[entry.name] = _signature(status, settled)
                    elif entry.name.startswith(_TEMP_PREFIX):
                        self._temp_files.append(Path(entry))
                        _delete_if_abandoned(Path(entry))
                except FileNotFoundError:
                    continue
        return signatures

    def has(self, name: str) -> bool:
        return os.path.lexists(self.cards / name)

    def read(self, name: str) -> bytes:
        path = self.cards / name
        with file_errors(name):
            status = path.lstat()
            if not stat.S_ISREG(status.st_mode):
                raise InvalidInput(f"{name}: it is a link, or no ordinary file, so it is skipped.")
            if status.st_size > MAX_FILE_BYTES:
                raise InvalidInput(f"{name}: it is over 1 MB. `memsea import` splits notes.")
            return path.read_bytes()

    def free_name(self, card: Card) -> str:
        return next(itertools.filterfalse(self.has, _names(_stem(card["id"]))))

    def write(
        self, card_id: str, name: str, content: bytes, *, replacing: bytes | None = None
    ) -> None:
        """Write a file atomically. Raises FileChanged unless it is absent or holds `replacing`."""
        target = self.cards / name
        flush = replacing is not None or next(self._written) < FLUSHED_NEW_FILES
        with file_errors(name), self._temp_file(card_id, content, flush=flush) as temp:
            if replacing is None:
                is_written = move_if_free(temp, target)
            else:
                shutil.copymode(target, temp)
                self._check_unchanged(name, replacing)
                is_written = self._replacer.replace(card_id, target, replacing, temp, content)
            if not is_written:
                raise FileChanged

    def remove(self, card_id: str, name: str, content: bytes) -> None:
        self._check_unchanged(name, content)
        with file_errors(name):
            if not self._replacer.remove(card_id, self.cards / name, content):
                raise FileChanged

    def copy_to_conflicts(self, card_id: str, name: str, content: bytes) -> str:
        """Save a copy of a file in conflicts/, and return its name there."""
        # Named by card and content, so that a forget finds it and a retry adds nothing.
        stem = f"{_stem(card_id)}.{digest(content).hex()}"
        if self.read_copy(f"{stem}.md"):
            return f"{stem}.md"
        with file_errors(self.conflicts), self._temp_file(card_id, content, flush=True) as temp:
            shutil.copymode(self.cards / name, temp)
            return self._move_to_conflicts(temp, stem)

    def recover(self) -> None:
        """Finish what a crash interrupted, before a missing file is taken for a removal."""
        with file_errors(self._replacer.folder):
            self._replacer.finish_replacements()

    def keep_late_saves(self, *, is_unlinking: bool = False) -> list[str]:
        """Move the old files that were written to into conflicts/, and return their names there.

        The others are deleted once nobody can write to them.
        """
        copies = []
        for old in self._replacer.files():
            with file_errors(old.path), suppress(FileNotFoundError):
                # Asked before it is read, or a write and a close could come in between.
                is_done = not old.may_be_written(is_unlinking=is_unlinking)
                if old.has_unsaved_content():  # moved and not copied, as its writer may go on
                    copies.append(self._move_to_conflicts(old.path, f"{_stem(old.card_id)}.late"))
                elif is_done:
                    old.path.unlink()
        self._replacer.remove_folder_if_empty()
        return copies

    def read_copy(self, copy: str) -> bytes:
        """Read a file in conflicts/. Empty if a person has removed or changed it."""
        path = self.conflicts / copy
        with file_errors(path):
            content = path.read_bytes() if path.is_file() and not path.is_symlink() else b""
        return content if digest(content).hex() in copy else b""

    def remove_copy(self, copy: str) -> None:
        with file_errors(self.conflicts / copy):
            (self.conflicts / copy).unlink()

    def conflict_copies(self) -> list[Path]:
        return sorted(self.conflicts.glob("*.*.md"))

    def erase_copies(self, card_ids: Collection[str]) -> None:
        """Delete these cards' files in conflicts/, their old files and their temporary files."""
        conflicts = self.conflict_copies()
        copies = [(path.name.lstrip("_").partition(".")[0], path) for path in conflicts]
        copies += [(old.card_id, old.path) for old in self._replacer.files()]
        copies += [(path.stem.removeprefix(_TEMP_PREFIX), path) for path in self._temp_files]
        for card_id, path in copies:
            if card_id in card_ids:
                with file_errors(path):
                    path.unlink(missing_ok=True)

    def _move_to_conflicts(self, path: Path, stem: str) -> str:
        self.conflicts.mkdir(exist_ok=True)
        return next(name for name in _names(stem) if move_if_free(path, self.conflicts / name))

    def _check_unchanged(self, name: str, content: bytes) -> None:
        if not self.has(name) or self.read(name) != content:
            raise FileChanged

    @contextmanager
    def _temp_file(self, card_id: str, content: bytes, *, flush: bool) -> Iterator[Path]:
        temp = self.cards / f"{_TEMP_PREFIX}{card_id}.{os.urandom(6).hex()}"
        try:
            with temp.open("xb") as stream:
                stream.write(content)
                if flush:
                    stream.flush()
                    os.fsync(stream.fileno())
            yield temp
        except BaseException:
            temp.unlink(missing_ok=True)
            raise


def _stem(card_id: str) -> str:
    return file_name({"id": card_id}).removesuffix(".md")


def _names(stem: str) -> Iterator[str]:
    yield f"{stem}.md"
    yield from (f"{stem}.{number}.md" for number in itertools.count(2))


def _is_card_name(name: str) -> bool:
    """Whether it names a Markdown file, and not an editor's lock or temporary file."""
    lowered = name.lower()
    is_temporary = lowered.startswith((".", "~$")) or lowered.endswith(".tmp.md")
    return lowered.endswith(".md") and not is_temporary


def _signature(status: os.stat_result, settled: int) -> bytes:
    if max(status.st_mtime_ns, status.st_ctime_ns) > settled:
        return b""
    return b"%x %x %x" % (status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _delete_if_abandoned(temp: Path) -> None:
    """Delete a temporary file that a crash left, since it holds a card's text."""
    if time.time() - temp.lstat().st_mtime > ABANDONED_SECONDS:
        temp.unlink()
