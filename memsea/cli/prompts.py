"""Questions for a person at a terminal. Nothing here waits for an answer that cannot come."""

import getpass
import sys
from contextlib import suppress


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def agrees(question: str) -> bool:
    with suppress(EOFError):
        return can_ask() and input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    return False


def read_token() -> str:
    """From a hidden prompt, or else from what is piped in."""
    if not sys.stdin.isatty():
        return sys.stdin.buffer.readline().decode("utf-8-sig", "replace").strip()
    with suppress(EOFError):
        return getpass.getpass("Token: ").strip()
    return ""
