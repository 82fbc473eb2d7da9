"""The MCP entry in Codex's config.toml."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from memsea.setup.connect.entries import SERVER_NAME, McpEntry, get_container

SECTION = "mcp_servers"

_HEADER = re.compile(rf"(?:^\r?\n)?^[ \t]*\[{SECTION}\.{SERVER_NAME}[.\]].*\n?", re.MULTILINE)


@dataclass(frozen=True)
class TomlMcpEntry(McpEntry):
    def entry_in(self, text: str) -> Mapping[str, Any] | None:
        servers = get_container(tomllib.loads(text), SECTION, dict)
        return get_container(servers, SERVER_NAME, dict) if SERVER_NAME in servers else None

    def add(self, text: str) -> str:
        if self.command_in(text) == self.command:
            return text
        has_command = "command" in (self.entry_in(text) or {})
        document: Any = tomlkit.parse(text if has_command else self.remove(text))
        if has_command:
            document[SECTION][SERVER_NAME].update(self.launch)
        elif isinstance(document.get(SECTION), InlineTable):
            document[SECTION][SERVER_NAME] = self.launch
        else:
            # At the end, where it comes between no comment and the table that it describes.
            table = tomlkit.dumps({SECTION: {SERVER_NAME: self.launch}})
            rest = document.as_string()
            return rest + ("\n" if rest.endswith("\n") else "\n\n" if rest else "") + table
        return _checked(text, document.as_string())

    def remove(self, text: str) -> str:
        if self.entry_in(text) is None:
            return text
        document: Any = tomlkit.parse(text)
        if _HEADER.search(text):
            # Deleting the table would take along the comments that introduce the next one.
            _clear(document[SECTION][SERVER_NAME])
            return _checked(text, _HEADER.sub("", document.as_string()))
        del document[SECTION][SERVER_NAME]
        return _checked(text, document.as_string())


def _clear(table: Any) -> None:
    for key, value in list(table.items()):
        if isinstance(value, Mapping) and not isinstance(value, InlineTable):
            _clear(value)
        else:
            del table[key]


def _checked(before: str, after: str) -> str:
    if _other_settings(before) != _other_settings(after):
        raise ValueError(f"[{SECTION}.{SERVER_NAME}] cannot be edited without touching the rest")
    return after


def _other_settings(text: str) -> dict[str, Any]:
    settings = tomllib.loads(text)
    settings.setdefault(SECTION, {}).pop(SERVER_NAME, None)
    return settings
