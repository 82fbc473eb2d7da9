"""Derives a project's name from a workspace, and remembers it."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path

from memsea.home import home, write_private


def derived_name(workspace: Path) -> str:
    """It outlasts adding or renaming a remote, but not another repository in the same place."""
    path = home() / "workspaces" / _hash(str(workspace))
    known: dict[str, str] = {}
    with suppress(OSError, ValueError):
        known = json.loads(path.read_text(encoding="utf-8"))
    # Running git would double a hook's time, so it waits for its settings to change.
    settings = workspace / ".git" / "config"
    stamp = str(settings.stat().st_mtime_ns) if settings.is_file() else ""
    if known.get("stamp") == stamp:
        return known["name"]

    is_repository = (workspace / ".git").exists()
    url = _git(workspace, "config", "--get", "remote.origin.url") if is_repository else ""
    remote = _without_scheme_or_user(url)
    if not known or _is_another_repository(workspace, known, remote):
        identity = remote or workspace.as_posix()
        slug = re.sub("[^a-z0-9]+", "-", identity.rpartition("/")[2].lower())[:60].strip("-")
        known = {"name": f"{slug or 'project'}-{_hash(identity)[:8]}"}
    known["stamp"] = stamp
    if remote:
        known |= {
            "remote": remote,
            "commit": _git(workspace, "rev-parse", "--verify", "-q", "HEAD"),
        }
    with suppress(OSError):  # a read-only home derives the same name next time
        write_private(path, json.dumps(known))
    return known["name"]


def _is_another_repository(workspace: Path, known: dict[str, str], remote: str) -> bool:
    if not remote or known.get("remote", remote) == remote:
        return False
    return not (known["commit"] and _git(workspace, "cat-file", "-t", known["commit"]))


def _without_scheme_or_user(remote: str) -> str:
    """`git@host:team/repo.git` and `https://user:token@host/team/repo` become `host/team/repo`."""
    address = re.sub(r"^\w[\w+]*://", "", remote)
    address = re.sub(r"^[^/]*@", "", address)
    address = re.sub(r":\d+/|:/?", "/", address, count=1)
    return address.rstrip("/").removesuffix(".git").lower()


def _git(directory: Path, *arguments: str) -> str:
    import subprocess  # slow to import, and needed once for each workspace

    try:
        done = subprocess.run(
            ["git", *arguments], cwd=directory, stdin=subprocess.DEVNULL, capture_output=True
        )
    except FileNotFoundError:
        return ""
    return os.fsdecode(done.stdout).strip()


def _hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]
