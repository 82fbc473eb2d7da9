"""What hooks remember between runs. Any of it may be lost, as in a read-only home."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memsea.home import home, make_private_folder

MARK_SECONDS = 7 * 24 * 3600


class Run(NamedTuple):
    at: float
    problem: str


def capture_name(client: str) -> str:
    """A client's capture hook has a record apart from its other hooks'."""
    return f"{client}-capture"


def record(client: str, problem: str) -> None:
    with suppress(OSError):
        _touch(home() / "hooks" / client).write_text(problem, encoding="utf-8", errors="replace")


def last_runs() -> dict[str, Run]:
    return {
        path.name: Run(path.stat().st_mtime, path.read_text(encoding="utf-8", errors="replace"))
        for path in sorted((home() / "hooks").glob("*"))
    }


def mark(session: str, fact: str) -> bool:
    """False if it could not be recorded."""
    path = _mark_path(session, fact)
    try:
        if not path.exists():
            for other in _touch(path).parent.iterdir():
                if other.stat().st_mtime < time.time() - MARK_SECONDS:
                    other.unlink()
    except OSError:
        return False
    return True


def is_marked(session: str, fact: str) -> bool:
    return _mark_path(session, fact).is_file()


def _mark_path(session: str, fact: str) -> Path:
    return home() / "sessions" / f"{hashlib.sha256(session.encode()).hexdigest()[:32]}.{fact}"


def _touch(path: Path) -> Path:
    make_private_folder(path.parent)
    path.touch(mode=0o600)
    return path
