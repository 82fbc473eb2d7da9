"""The folder that holds all of Memsea's state, and how private files are written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def home() -> Path:
    return Path(os.environ.get("MEMSEA_HOME") or "~/.memsea").expanduser().absolute()


def make_private_folder(path: Path) -> None:
    """Create Memsea's home, or a folder in it, for this user only."""
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    path.mkdir(mode=0o700, parents=True, exist_ok=True)


def write_private(path: Path, content: str | bytes) -> None:
    make_private_folder(path.parent)
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(
    path: Path, draft_folder: Path | None = None, *, keep_mode: bool = False
) -> Iterator[BinaryIO]:
    """Write `path` atomically: yield a temporary file, and rename it to `path` on success.

    Only this user can read the new file, unless `keep_mode` gives it the old one's permissions.
    """
    import tempfile  # slow to import, and most commands write nothing

    descriptor, name = tempfile.mkstemp(dir=draft_folder or path.parent, prefix=".memsea-")
    try:
        with os.fdopen(descriptor, "w+b") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        if keep_mode and path.exists():
            Path(name).chmod(path.stat().st_mode)
        Path(name).replace(path)
    except BaseException:
        Path(name).unlink(missing_ok=True)
        raise
