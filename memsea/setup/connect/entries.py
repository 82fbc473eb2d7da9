"""The base classes of the entries that Memsea adds to a client's configuration files."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from memsea.setup.launcher import shell_line

SERVER_NAME = "memsea"


@dataclass(frozen=True)
class ConfigEntry(ABC):
    """Something that Memsea adds to a file, and removes again, by editing its text.

    A missing file is an empty text. A text that cannot be parsed raises ValueError.
    """

    path: Path

    label: ClassVar[str]

    @property
    def detail(self) -> str:
        """The command that it runs, to show to the user."""
        return ""

    @abstractmethod
    def add(self, text: str) -> str: ...

    @abstractmethod
    def remove(self, text: str) -> str: ...

    def is_in(self, text: str) -> bool:
        return self.remove(text) != text


@dataclass(frozen=True)
class McpEntry(ConfigEntry):
    """The entry that starts `memsea mcp`. Settings that the user added to it stay."""

    command: list[str]

    label = "MCP server"

    @property
    def detail(self) -> str:
        return shell_line(self.command)

    @property
    def launch(self) -> dict[str, Any]:
        return {"command": self.command[0], "args": self.command[1:]}

    @abstractmethod
    def entry_in(self, text: str) -> Mapping[str, Any] | None: ...

    def command_in(self, text: str) -> list[str]:
        """Return the command of the entry in a file's text, or [] if it has none."""
        match self.entry_in(text):
            case {"command": str(program), "args": list(arguments)}:
                return [program, *map(str, arguments)]
        return []


def get_container(container: Any, key: str, kind: type) -> Any:
    """Return the list or object at `key`, or an empty one. Raises ValueError for another type."""
    if not isinstance(container, Mapping):
        raise ValueError(f'what should hold "{key}" is not an object')
    value = container.get(key, kind())
    if not isinstance(value, kind):
        raise ValueError(f'"{key}" is not {"a list" if kind is list else "an object"}')
    return value
