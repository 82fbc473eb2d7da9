"""Where other programs look for their settings."""

import os
import sys
from pathlib import Path


def folder_from(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def claude_code_folder() -> Path:
    return folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude")


def codex_folder() -> Path:
    return folder_from("CODEX_HOME", Path.home() / ".codex")


def settings_folder() -> Path:
    """Return the user's configuration folder, as Electron applications and systemd find it."""
    if sys.platform == "win32":
        return folder_from("APPDATA", Path.home() / "AppData" / "Roaming")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    return folder_from("XDG_CONFIG_HOME", Path.home() / ".config")
