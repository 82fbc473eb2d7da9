"""Lets a long stretch of Python, such as loading an index, give way to requests.

A search gives up the GIL hundreds of times. Beside a busy thread it waits for each return.
"""

import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

# How long that wait is. Python's default is 5 ms.
SWITCH_SECONDS = 0.0005
# An older request is a long job itself, or is waiting for one.
_URGENT_SECONDS = 0.05
_POLL_SECONDS = 0.001
_ITEMS_PER_STEP = 32

_Item = TypeVar("_Item")

_urgent_until: dict[int, float] = {}  # by thread
_turn_ends = 0.0


def request_began(**_: Any) -> None:
    _urgent_until[threading.get_ident()] = time.monotonic() + _URGENT_SECONDS


def request_ended(**_: Any) -> None:
    _urgent_until.pop(threading.get_ident(), None)


def giving_way(items: Iterable[_Item]) -> Iterator[_Item]:
    for number, item in enumerate(items, start=1):
        if not number % _ITEMS_PER_STEP and _urgent_until:
            give_way()
        yield item


def give_way() -> None:
    """Waiting earns a turn of half its length, so that no crowd of requests stops the work."""
    global _turn_ends
    began = now = time.monotonic()
    if now < _turn_ends:
        return
    while now < began + _URGENT_SECONDS and _is_another_urgent(now):
        time.sleep(_POLL_SECONDS)
        now = time.monotonic()
    _turn_ends = now + (now - began) / 2


def _is_another_urgent(now: float) -> bool:
    own = threading.get_ident()
    return any(until > now for thread, until in _urgent_until.copy().items() if thread != own)
