"""Derives a workspace's project names, and remembers them and the person's choice."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memsea.client.workspace.repositories import common_git_folder
from memsea.home import home, write_private


class Workspace(NamedTuple):
    name: str  # outlasts adding or renaming a remote, but not another repository in its place
    upstream: str  # the name that a clone of the remote `upstream` has
    chosen: str
    token_names: tuple[str, ...]  # what limited tokens have used in place of these


def load(root: Path, *, remember: bool = True) -> Workspace:
    known = _record(root, remember=remember)
    token_names = tuple(known.get("token_names", "").split())
    return Workspace(known["name"], known["upstream"], known.get("chosen", ""), token_names)


def is_known(root: Path) -> bool:
    return _path(root).is_file()


def choose(root: Path, project: str) -> None:
    write_private(_path(root), json.dumps(_record(root, remember=False) | {"chosen": project}))


def remember_token_name(root: Path, project: str) -> None:
    known = _record(root, remember=False)
    known["token_names"] = f"{known.get('token_names', '')} {project}".strip()
    with suppress(OSError):
        write_private(_path(root), json.dumps(known))


def was_told(*topic: str) -> bool:
    return _told_path(topic).is_file()


def record_told(*topic: str) -> bool:
    """False in a home that cannot be written."""
    with suppress(OSError):
        write_private(_told_path(topic), "")
    return was_told(*topic)


def slug(name: str) -> str:
    return re.sub("[^a-z0-9]+", "-", name.lower())[:60].strip("-")


def _record(root: Path, *, remember: bool) -> dict[str, str]:
    known: dict[str, str] = {}
    with suppress(OSError, ValueError):
        known = json.loads(_path(root).read_text(encoding="utf-8"))
    # Running git would double a hook's time, so it waits for its settings to change.
    settings = common_git_folder(root) / "config"
    stamp = str(settings.stat().st_mtime_ns) if settings.is_file() else ""
    if known.get("stamp") == stamp and "upstream" in known:
        return known

    remotes = _remotes(root) if (root / ".git").exists() else {}
    origin, upstream = remotes.get("origin", ""), remotes.get("upstream", "")
    if not known or _is_another_repository(root, known, origin):
        known = {"name": _name_of(origin or root.as_posix())}
    known |= {"stamp": stamp, "upstream": upstream and _name_of(upstream)}
    if origin:
        known |= {"remote": origin, "commit": _git(root, "rev-parse", "--verify", "-q", "HEAD")}
    if remember:
        with suppress(OSError):  # a read-only home derives the same name next time
            write_private(_path(root), json.dumps(known))
    return known


def _path(root: Path) -> Path:
    return home() / "workspaces" / _hash(str(root))


def _told_path(topic: tuple[str, ...]) -> Path:
    return home() / "workspaces" / f"{_hash(' '.join(topic))}.told"


def _name_of(identity: str) -> str:
    return f"{slug(identity.rpartition('/')[2]) or 'project'}-{_hash(identity)[:8]}"


def _remotes(root: Path) -> dict[str, str]:
    listed = _git(root, "config", "--get-regexp", r"^remote\..*\.url$")
    urls = re.findall(r"^remote\.(\S+)\.url (.*)", listed, re.MULTILINE)
    return {name: _without_scheme_or_user(url) for name, url in urls}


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
