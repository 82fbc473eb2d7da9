"""Limits password guesses, per user name and per address."""

import ipaddress
import math
from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.translation import ngettext

from accounts.tokens import sha256
from infra import counters
from memsea.core.errors import RateLimited

WINDOW_SECONDS = 15 * 60
FAILURES_PER_NAME = 10
FAILURES_PER_ADDRESS = 50


@contextmanager
def limited(username: str, address: str) -> Iterator[None]:
    """Wraps a password check, which fails by raising.

    The guess is counted before the check, so that parallel guesses cannot pass the limit.
    """
    address_key = f"memsea:guesses:address:{_network_of(address)}"
    _count(address_key, FAILURES_PER_ADDRESS)
    try:
        _count(_name_key(username), FAILURES_PER_NAME)
    except RateLimited:
        # One person who keeps trying must not lock out the rest of an office.
        _uncount(address_key)
        raise
    yield
    _uncount(address_key)
    reset_attempts(username)


def reset_attempts(username: str) -> None:
    counters.clear(_name_key(username))


def _count(key: str, limit: int) -> None:
    total, seconds_left = counters.add(key, window_seconds=WINDOW_SECONDS)
    if total > limit:
        minutes = math.ceil(seconds_left / 60)
        message = ngettext(
            "Too many failed attempts. Try again in %(minutes)d minute.",
            "Too many failed attempts. Try again in %(minutes)d minutes.",
            minutes,
        )
        raise RateLimited(message % {"minutes": minutes}, details={"retry_after": seconds_left})


def _uncount(key: str) -> None:
    counters.add(key, window_seconds=WINDOW_SECONDS, amount=-1)


def _name_key(username: str) -> str:
    # People sometimes type their password into the name field.
    return f"memsea:guesses:name:{sha256(username)}"


def _network_of(address: str) -> str:
    """The address, or for IPv6 its /64, all of which one subscriber has."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
