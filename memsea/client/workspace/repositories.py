"""Finds git's repositories, worktrees and submodules from their files, without running git."""

import os
import re
from pathlib import Path

MAX_FILE_BYTES = 1024 * 1024


def repository_of(directory: Path) -> Path | None:
    """The nearest, from the directory upwards."""
    folders = [directory, *directory.parents]
    # Dotfiles kept in git must not turn everything under the home folder into one project.
    not_workspaces = Path.home().resolve(), folders[-1]
    candidates = (each for each in folders if each not in not_workspaces)
    return next((each for each in candidates if (each / ".git").exists()), None)


def common_git_folder(repository: Path) -> Path:
    """The one that all of a repository's worktrees share."""
    link = repository / ".git"
    if not link.is_file():
        return link
    own = repository / _text(link).removeprefix("gitdir: ")
    return (own / _text(own / "commondir")).resolve()


def main_worktree(folder: Path) -> Path:
    """The folder itself, unless it is a linked worktree."""
    if not (folder / ".git").is_file():
        return folder
    common = common_git_folder(folder)
    if common.name == ".git":
        return common.parent
    # A submodule's git folder lies in its parent's, and names its worktree. A bare one has none.
    for name in "config.worktree", "config":
        for path in _values(common / name, "worktree"):
            return (common / path).resolve()
    return folder


def is_submodule(repository: Path) -> bool:
    parent = repository_of(repository.parent)
    if parent is None:
        return False
    return repository.relative_to(parent).as_posix() in _values(parent / ".gitmodules", "path")


def _values(path: Path, key: str) -> list[str]:
    """Of a key in any section of a git configuration file."""
    values = re.findall(rf"^[ \t]*{key}[ \t]*=(.*)", _text(path), re.MULTILINE)
    return [re.sub(r'\\(.)|"', r"\1", value.strip()) for value in values]


def _text(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return os.fsdecode(file.read(MAX_FILE_BYTES).replace(b"\0", b"")).strip()
