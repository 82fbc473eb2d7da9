"""Finds transcript files, under a given path or in each client's default folders."""

from collections.abc import Callable
from pathlib import Path

from memsea.capture import claude_code, codex
from memsea.core.errors import InvalidInput
from memsea.locations import claude_code_folder, codex_folder

SUFFIXES = (".jsonl", ".jsonl.zst")


def find_transcripts(path: Path) -> list[Path]:
    if not path.exists():
        raise InvalidInput(f"There is no file or folder {path}.")
    return _under(path) if path.is_dir() else [path]


def _under(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*.jsonl*") if path.name.endswith(SUFFIXES)]


DEFAULT_FINDERS: dict[str, Callable[[], list[Path]]] = {
    # Those of subagents lie deeper.
    claude_code.NAME: lambda: list(claude_code_folder().glob("projects/*/*.jsonl")),
    codex.NAME: lambda: (
        _under(codex_folder() / "sessions") + _under(codex_folder() / "archived_sessions")
    ),
}
