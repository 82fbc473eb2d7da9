"""What a client process takes from outside: the way to the server, and the time of day."""

import time
from collections.abc import Callable
from typing import Protocol

from memsea.client.configuration import ServerConfig

Request = tuple[str, str, bytes, dict[str, str]]  # method, target, body, headers


class Transport(Protocol):
    def exchange(self, request: Request, seconds: float) -> tuple[int, bytes]:
        """Return the reply's status and body within `seconds`, or raise Unavailable."""


class Runtime:
    """Tests set these, and call `reset` afterwards."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.open_transport: Callable[[ServerConfig], Transport] | None = None  # None for HTTP
        self.now: Callable[[], float] = time.time


runtime = Runtime()
