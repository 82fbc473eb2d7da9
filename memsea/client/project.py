"""Works out which project a working directory belongs to."""

import os
from pathlib import Path

from memsea.client.repositories import main_worktree, repository_of
from memsea.client.workspace_file import WORKSPACE_FILE, memory_is_off, read_settings
from memsea.client.workspaces import derived_name
from memsea.core.errors import InvalidInput
from memsea.core.names import PERSONAL, check_name


def resolve_project(given: str | None, directory: Path) -> str:
    if name := given or os.environ.get("MEMSEA_PROJECT"):
        return check_name(name, "project")
    directory = directory.resolve()
    if name := read_settings(directory).project:
        return name
    if directory in (Path.home().resolve(), directory.parent):
        return PERSONAL
    return derived_name(main_worktree(repository_of(directory) or directory))


def chosen_project(named: str | None) -> str:
    """For a command in the working directory."""
    if memory_is_off(Path.cwd()) and not named:
        raise InvalidInput(f"{WORKSPACE_FILE} switches memory off here. Name a --project.")
    return resolve_project(named, Path.cwd())
