"""The folder that holds all of Memsea's state."""

import os
from pathlib import Path


def home() -> Path:
    return Path(os.environ.get("MEMSEA_HOME") or "~/.memsea").expanduser().absolute()


def make_private_folder(path: Path) -> None:
    """The home, or a folder in it."""
    home().mkdir(mode=0o700, parents=True, exist_ok=True)
    path.mkdir(mode=0o700, parents=True, exist_ok=True)


def write_private(path: Path, content: str | bytes) -> None:
    """Replace a file atomically with one that only this user can read."""
    import tempfile  # slow to import, and most commands write nothing

    make_private_folder(path.parent)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(content.encode() if isinstance(content, str) else content)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
