"""What a server process keeps in memory between requests, in one object that can be reset.

A module declares a class for its state, and reads this process's instance as `runtime[TheClass]`.
"""

from typing import Any, TypeVar

T = TypeVar("T")


class Runtime:
    """Holds one instance of each state class, created without arguments on first use."""

    def __init__(self) -> None:
        self._states: dict[type, Any] = {}

    def __getitem__(self, state_class: type[T]) -> T:
        try:
            return self._states[state_class]
        except KeyError:
            # Threads that race here all get the instance that was stored first.
            return self._states.setdefault(state_class, state_class())

    def reset(self) -> None:
        """Drop all state, as if the process had just started."""
        self._states.clear()


runtime = Runtime()
