"""Remembers sessions that ran with memory off, since a workspace may be gone before a capture."""

import hashlib
from contextlib import suppress
from pathlib import Path

from memsea.client.workspace.workspace_file import memory_is_off
from memsea.core.errors import InvalidInput
from memsea.home import home, make_private_folder


def check_workspace(session: str, directory: Path) -> bool:
    """Return whether memory is off in a workspace, and if so record the session as excluded.

    Raises InvalidInput if its settings cannot be read.
    """
    try:
        is_off = memory_is_off(directory)
    except InvalidInput:
        _record(session, "unreadable")
        raise
    if is_off:
        _record(session, "off")
    return is_off


def is_excluded(session: str, directory: Path) -> bool:
    """Return whether memory is off for a session, or was when it ran.

    Unreadable settings that were since deleted with their folder count as off.
    """
    return (
        check_workspace(session, directory)
        or _path(session, "off").is_file()
        or (_path(session, "unreadable").is_file() and not directory.is_dir())
    )


def _record(session: str, state: str) -> None:
    if session:
        with suppress(OSError):  # a read-only home
            make_private_folder((path := _path(session, state)).parent)
            path.touch(mode=0o600)


def _path(session: str, state: str) -> Path:
    return home() / "excluded" / f"{hashlib.sha256(session.encode()).hexdigest()[:32]}.{state}"
