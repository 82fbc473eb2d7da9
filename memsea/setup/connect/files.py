"""Reads and replaces a client's file, and keeps its link, mode, line ends and byte order mark."""

import codecs
import itertools
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from memsea.core.errors import InvalidInput
from memsea.home import replacing
from memsea.setup.connect.entries import SERVER_NAME


@contextmanager
def reporting_file_errors(path: Path) -> Iterator[None]:
    """Turn an error in reading, parsing or writing a file into an InvalidInput that names it."""
    try:
        yield
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8. Save it as UTF-8, then try again.") from None
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InvalidInput(f"{path} was left as it is: {cause}. Fix it, then try again.") from None


@dataclass(frozen=True)
class SettingsFile:
    path: Path
    content: bytes | None  # None if there is no such file

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls(path, path.read_bytes())
        except FileNotFoundError:
            return cls(path, None)

    @property
    def text(self) -> str:
        text = (self.content or b"").decode("utf-8-sig")
        return text.replace("\r\n", "\n") if self._has_windows_line_ends else text

    def backups(self) -> list[Self]:
        paths = itertools.takewhile(Path.exists, self._backup_paths())
        return [self.read(path) for path in paths]

    def require_writable(self) -> None:
        target = self.path.resolve()
        folder = next(parent for parent in target.parents if parent.exists())
        is_locked = target.exists() and not target.stat().st_mode & stat.S_IWUSR
        if is_locked or not os.access(folder, os.W_OK):
            raise ValueError("it is read-only")

    def back_up(self) -> Path:
        """Write a private copy beside the path, unless there is an identical one, and return it.

        It may hold secrets, so it goes beside a symlink, not in the repository that it points to.
        """
        for backup in self.backups():
            if backup.content == self.content:
                return backup.path
        path = next(itertools.filterfalse(Path.exists, self._backup_paths()))
        _write(path, self.content or b"")
        return path

    def replace(self, text: str) -> None:
        if self._has_windows_line_ends:
            text = text.replace("\n", "\r\n")
        has_mark = (self.content or b"").startswith(codecs.BOM_UTF8)
        _write(self.path.resolve(), text.encode("utf-8-sig" if has_mark else "utf-8"))

    def delete(self) -> None:
        self.path.unlink()
        if self.path.parent.name == SERVER_NAME:
            with suppress(OSError):  # the user keeps something else in the skill's folder
                self.path.parent.rmdir()

    @property
    def _has_windows_line_ends(self) -> bool:
        content = self.content or b""
        return 0 < content.count(b"\n") == content.count(b"\r\n")

    def _backup_paths(self) -> Iterator[Path]:
        for number in itertools.count(1):
            yield self.path.with_name(f"{self.path.name}.memsea-{number}.bak")


def _write(path: Path, content: bytes) -> None:
    """Write atomically, since the client may be running. A new file is private to the user."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, keep_mode=True) as file:
        file.write(content)
