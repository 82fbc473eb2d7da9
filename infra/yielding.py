"""Pauses a long batch loop, such as loading an index, while requests are being answered.

A search releases the GIL hundreds of times, and beside a busy thread it waits to get it back each
time. Use this only in the outer loop of a batch job, never in a helper that requests also call.
"""

import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

from infra.runtime import runtime

# How long each of those waits is, for `sys.setswitchinterval`. Python's default is 5 ms.
SWITCH_SECONDS = 0.0005
# An older request is a long job itself, or is waiting for one.
_PRIORITY_SECONDS = 0.05
_POLL_SECONDS = 0.001

_Item = TypeVar("_Item")


@dataclass
class Priorities:
    until: dict[int, float] = field(default_factory=dict)  # by the request's thread
    no_pause_until: float = 0.0


def request_began(**_: Any) -> None:
    runtime[Priorities].until[threading.get_ident()] = time.monotonic() + _PRIORITY_SECONDS


def request_ended(**_: Any) -> None:
    runtime[Priorities].until.pop(threading.get_ident(), None)


def yield_to_requests(items: Iterable[_Item]) -> Iterator[_Item]:
    """Iterate over `items`, pausing for requests before each."""
    for item in items:
        pause_for_requests()
        yield item


def pause_for_requests() -> None:
    """Sleep while another thread is answering a recent request.

    After a pause the work runs for half as long, so that constant requests cannot starve it.
    """
    priorities = runtime[Priorities]
    began = now = time.monotonic()
    if now < priorities.no_pause_until:
        return
    while now < began + _PRIORITY_SECONDS and _other_request_has_priority(now):
        time.sleep(_POLL_SECONDS)
        now = time.monotonic()
    priorities.no_pause_until = now + (now - began) / 2


def _other_request_has_priority(now: float) -> bool:
    own, deadlines = threading.get_ident(), runtime[Priorities].until.copy()
    return any(until > now for thread, until in deadlines.items() if thread != own)
