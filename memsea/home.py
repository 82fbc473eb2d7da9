"""The folder that holds all of Memsea's state, and how private files are written."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def home() -> Path:
    return Path(os.environ.get("MEMSEA_HOME") or "~/.memsea").expanduser().absolute()


def make_private_folder(path: Path) -> None:
    """The home, or a folder in it."""
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    path.mkdir(mode=0o700, parents=True, exist_ok=True)


def write_private(path: Path, content: str | bytes) -> None:
    make_private_folder(path.parent)
    with replacing(path) as draft:
        draft.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path, draft_folder: Path | None = None) -> Iterator[BinaryIO]:
    """A file that only this user can read. It takes the other's place once it is whole."""
    import tempfile  # slow to import, and most commands write nothing

    descriptor, name = tempfile.mkstemp(dir=draft_folder or path.parent, prefix=".memsea-")
    try:
        with os.fdopen(descriptor, "w+b") as draft:
            yield draft
            draft.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    except BaseException:
        Path(name).unlink(missing_ok=True)
        raise
