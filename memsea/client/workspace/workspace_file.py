"""Reads the `.memsea.toml` files that apply in a directory."""

from pathlib import Path
from typing import Any, NamedTuple

from memsea.client.workspace.repositories import main_worktree
from memsea.core.errors import InvalidInput
from memsea.core.names import check_name

WORKSPACE_FILE = ".memsea.toml"
MAX_WORKSPACE_BYTES = 16 * 1024
# Never a URL: the file comes with a repository, which anyone may have written.
KEYS = ("enabled", "project")
MAX_KEYS_NAMED = 5


class Settings(NamedTuple):
    is_off: bool = False
    project: str = ""
    project_file: Path | None = None


def read_settings(directory: Path) -> Settings:
    """The nearest file that names a project decides it, and any file can switch memory off."""
    settings = Settings()
    for folder in _folders(directory.resolve()):
        if (path := folder / WORKSPACE_FILE).is_file():
            values = _read(path)
            if values.get("enabled") is False:
                settings = settings._replace(is_off=True)
            if "project" in values and not settings.project:
                name = check_name(str(values["project"]), f"project in {path}")
                settings = settings._replace(project=name, project_file=path)
    return settings


def memory_is_off(directory: Path) -> bool:
    return read_settings(directory).is_off


def _folders(directory: Path) -> list[Path]:
    """Nearest first. A place in a linked worktree also has those of its twin in the main one."""
    distances: dict[Path, int] = {}
    places = [directory]
    for place in places:
        for distance, folder in enumerate([place, *place.parents]):
            if folder not in distances and (main := main_worktree(folder)) != folder:
                places.append(main / place.relative_to(folder))
            distances[folder] = max(distance, distances.get(folder, 0))
    return sorted(distances, key=distances.__getitem__)


def _read(path: Path) -> dict[str, Any]:
    import tomllib  # slow to import, and most workspaces have no file

    try:
        if path.stat().st_size > MAX_WORKSPACE_BYTES:
            raise ValueError(f"it is over {MAX_WORKSPACE_BYTES // 1024} KB")
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} cannot be read: {error}") from None
    if unknown := [repr(key[:40]) for key in values if key not in KEYS]:
        raise InvalidInput(
            f"{path} has an unknown key: {', '.join(unknown[:MAX_KEYS_NAMED])}. "
            "It can set only `enabled` and `project`, outside any table."
        )
    if not isinstance(values.get("enabled", True), bool):
        raise InvalidInput.of_field(f"enabled in {path}", "use true or false, unquoted")
    return values
