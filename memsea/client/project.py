"""Works out which project a working directory belongs to."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from memsea.core.errors import InvalidInput
from memsea.core.names import PERSONAL, check_name
from memsea.home import home, write_private

WORKSPACE_FILE = ".memsea.toml"


def resolve_project(given: str | None, directory: Path) -> str:
    if name := given or os.environ.get("MEMSEA_PROJECT"):
        return check_name(name, "project")
    directory = directory.resolve()
    if (name := _workspace_setting(directory, "project")) is not None:
        return check_name(str(name), f"project in {WORKSPACE_FILE}")
    folders = [directory, *directory.parents]
    not_workspaces = Path.home().resolve(), folders[-1]
    if directory in not_workspaces:
        return PERSONAL
    # Dotfiles kept in git must not turn everything under the home folder into one project.
    repositories = (each for each in folders if each not in not_workspaces)
    repository = next((each for each in repositories if (each / ".git").exists()), None)
    return _derived_name(_main_worktree(repository) if repository else directory)


def memory_is_off(directory: Path) -> bool:
    enabled = _workspace_setting(directory.resolve(), "enabled")
    if not isinstance(enabled, bool | None):
        raise InvalidInput.of_field(f"enabled in {WORKSPACE_FILE}", "use true or false, unquoted")
    return enabled is False


def _workspace_setting(directory: Path, name: str) -> Any:
    """From the nearest workspace file that sets it. No other key is ever read, such as a URL."""
    for path in (folder / WORKSPACE_FILE for folder in [directory, *directory.parents]):
        if path.is_file():
            import tomllib  # slow to import, and most workspaces have no file

            try:
                settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            except (OSError, ValueError) as error:
                raise InvalidInput(f"{path} cannot be read: {error}") from None
            if name in settings:
                return settings[name]
    return None


def _main_worktree(repository: Path) -> Path:
    if (repository / ".git").is_dir():
        return repository
    common = Path(_git(repository, "rev-parse", "--path-format=absolute", "--git-common-dir"))
    return common.parent if common.name == ".git" else repository


def _derived_name(workspace: Path) -> str:
    """Remembered, so that adding a remote later strands no cards."""
    record = home() / "workspaces" / _hash(str(workspace))
    with suppress(OSError):
        return record.read_text(encoding="utf-8")
    is_repository = (workspace / ".git").exists()
    remote = _git(workspace, "config", "--get", "remote.origin.url") if is_repository else ""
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
