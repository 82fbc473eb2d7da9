"""Scratch homes, so that no test reads or changes a real client's settings."""

import os
from pathlib import Path

from benchmarks.servers import Deployment

KEPT_VARIABLES = {"PATH", "LANG", "SYSTEMROOT", "PYTEST_CURRENT_TEST"}


def person_at(folder: Path, **variables: str) -> Deployment:
    """Someone whose home folder this is. The server is not started."""
    person = Deployment(folder / ".memsea")
    person.home.chmod(0o700)
    kept = {name: value for name, value in os.environ.items() if name in KEPT_VARIABLES}
    homes = {"HOME": str(folder), "USERPROFILE": str(folder)}
    person.environment = kept | homes | {"MEMSEA_MODEL": "off"} | variables
    return person


def contents(folder: Path) -> dict[str, bytes]:
    """Every file but the backups, and the shared memory in which SQLite's readers take locks."""
    paths = (path for path in folder.rglob("*") if not path.name.endswith((".bak", "-shm")))
    files = filter(Path.is_file, paths)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def script(path: Path, body: str) -> Path:
    write(path, f"#!/bin/sh\n{body}\n").chmod(0o755)
    return path
