"""Works out which project a working directory belongs to."""

import hashlib
import os
import re
import subprocess
import tomllib
from contextlib import suppress
from pathlib import Path

from memsea.core.errors import InvalidInput
from memsea.core.names import PERSONAL, check_name
from memsea.home import home, write_private

WORKSPACE_FILE = ".memsea.toml"


def resolve_project(given: str | None, directory: Path) -> str:
    if name := given or os.environ.get("MEMSEA_PROJECT"):
        return check_name(name, "project")
    directory = directory.resolve()
    folders = [directory, *directory.parents]
    for folder in folders:
        if name := _named_in(folder / WORKSPACE_FILE):
            return name
    if directory in (Path.home().resolve(), folders[-1]):
        return PERSONAL
    repository = next((folder for folder in folders if (folder / ".git").exists()), None)
    return _derived_name(_main_worktree(repository) if repository else directory)


def _named_in(path: Path) -> str | None:
    try:
        name = tomllib.loads(path.read_text(encoding="utf-8-sig")).get("project")
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise InvalidInput(f"{path} cannot be read: {error}") from None
    return None if name is None else check_name(str(name), f"project in {path}")


def _main_worktree(repository: Path) -> Path:
    if (repository / ".git").is_dir():
        return repository
    common = Path(_git(repository, "rev-parse", "--path-format=absolute", "--git-common-dir"))
    return common.parent if common.name == ".git" else repository


def _derived_name(workspace: Path) -> str:
    """Remembered, so that adding a remote later strands no cards."""
    record = home() / "workspaces" / _hash(str(workspace))
    with suppress(FileNotFoundError):
        return record.read_text(encoding="utf-8")
    remote = _git(workspace, "config", "--get", "remote.origin.url")
    identity = _without_scheme_or_user(remote) if remote else workspace.as_posix()
    slug = re.sub("[^a-z0-9]+", "-", identity.rpartition("/")[2].lower())[:60].strip("-")
    name = f"{slug or 'project'}-{_hash(identity)[:8]}"
    with suppress(OSError):  # a read-only home derives the same name next time
        write_private(record, name)
    return name


def _without_scheme_or_user(remote: str) -> str:
    """`git@host:team/repo.git` and `https://user:token@host/team/repo` become `host/team/repo`."""
    address = re.sub(r"^\w[\w+]*://", "", remote)
    address = re.sub(r"^[^/]*@", "", address)
    address = re.sub(r":\d+/|:/?", "/", address, count=1)
    return address.rstrip("/").removesuffix(".git").lower()


def _git(directory: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=directory, stdin=subprocess.DEVNULL, capture_output=True
        )
    except FileNotFoundError:
        return ""
    return os.fsdecode(done.stdout).strip()


def _hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]
