"""Works out which project a working directory belongs to."""

import os
from pathlib import Path
from typing import Any

from memsea.client.workspaces import derived_name, main_worktree
from memsea.core.errors import InvalidInput
from memsea.core.names import PERSONAL, check_name

WORKSPACE_FILE = ".memsea.toml"
MAX_WORKSPACE_BYTES = 16 * 1024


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
    return derived_name(main_worktree(repository) if repository else directory)


def chosen_project(named: str | None) -> str:
    """For a command in the working directory."""
    if not named and memory_is_off(Path.cwd()):
        raise InvalidInput(f"{WORKSPACE_FILE} switches memory off here. Name a --project.")
    return resolve_project(named, Path.cwd())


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
                # It comes with a repository, which anyone may have written.
                if path.stat().st_size > MAX_WORKSPACE_BYTES:
                    raise ValueError(f"it is over {MAX_WORKSPACE_BYTES // 1024} KB")
                settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            except (OSError, ValueError, RecursionError) as error:
                raise InvalidInput(f"{path} cannot be read: {error}") from None
            if name in settings:
                return settings[name]
    return None
