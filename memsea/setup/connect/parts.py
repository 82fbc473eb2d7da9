"""What Memsea keeps in a client's files, as edits of their text."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from memsea.setup.connect.launcher import shell_line

SERVER_NAME = "memsea"


@dataclass(frozen=True)
class Part(ABC):
    """A missing file is an empty text. A text that cannot be understood raises ValueError."""

    path: Path

    label: ClassVar[str]

    @property
    def detail(self) -> str:
        """What it runs, for people."""
        return ""

    @abstractmethod
    def add(self, text: str) -> str: ...

    @abstractmethod
    def remove(self, text: str) -> str: ...

    def is_in(self, text: str) -> bool:
        return self.remove(text) != text


@dataclass(frozen=True)
class Server(Part):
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
        """Empty unless there is an entry that starts a program."""
        match self.entry_in(text):
            case {"command": str(program), "args": list(arguments)}:
                return [program, *map(str, arguments)]
        return []


def member(container: Any, key: str, kind: type) -> Any:
    """An empty one where the key is missing."""
    if not isinstance(container, Mapping):
        raise ValueError(f'what should hold "{key}" is not an object')
    value = container.get(key, kind())
    if not isinstance(value, kind):
        raise ValueError(f'"{key}" is not {"a list" if kind is list else "an object"}')
    return value
