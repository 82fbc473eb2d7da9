"""Detects an unresponsive MySQL server, and frees the threads that wait for it.

A timeout on every query would also cut off migrations, backups and waits for a lock. So one thread
pings instead, at no cost to requests, and shuts down every connection when it gets no answer.
"""

import socket
import threading
import time
import weakref
from contextlib import closing, suppress
from typing import Any

from django.db import InterfaceError, OperationalError, connection

# What Django raises when the database cannot be used.
OUTAGE = (InterfaceError, OperationalError)
PING_EVERY_SECONDS = 0.5
TIMEOUT_SECONDS = 2

_is_down = threading.Event()
_is_unresponsive = threading.Event()
_lock = threading.Lock()
# Duplicates of the drivers' sockets, since the number of a closed one may have been reused.
_sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()


class DatabaseUnresponsive(OperationalError):
    """Raised in place of waiting for the server. It has no message, since logs show its name."""


def database_is_down() -> bool:
    return _is_down.is_set()


def raise_if_unresponsive() -> None:
    if _is_unresponsive.is_set():
        raise DatabaseUnresponsive


def watch_socket(descriptor: int) -> socket.socket:
    """Registers a connection's socket. The caller closes the duplicate with its connection."""
    duplicate = socket.socket(fileno=socket.dup(descriptor))
    with _lock:
        _sockets.add(duplicate)
    return duplicate


def start_watching() -> None:
    if connection.vendor == "mysql":
        threading.Thread(target=_watch, name="database", daemon=True).start()


def short_timeouts() -> dict[str, Any]:
    """The parameters for a connection that does not wait for an unresponsive server."""
    timeouts = dict.fromkeys(["connect_timeout", "read_timeout", "write_timeout"], TIMEOUT_SECONDS)
    return connection.get_connection_params() | timeouts


def _watch() -> None:
    backend: Any = connection
    parameters = short_timeouts()
    while True:
        asked_at = time.monotonic()
        with (
            suppress(backend.Database.Error),
            closing(backend.get_unwatched_connection(parameters)) as own,
        ):
            while True:
                _is_down.clear()
                _is_unresponsive.clear()
                time.sleep(PING_EVERY_SECONDS)
                asked_at = time.monotonic()
                own.ping()
        _is_down.set()
        if time.monotonic() - asked_at > TIMEOUT_SECONDS * 0.9:
            _is_unresponsive.set()
            _shut_down_sockets()
        else:  # a refusal reaches every thread by itself
            _is_unresponsive.clear()
            time.sleep(PING_EVERY_SECONDS)


def _shut_down_sockets() -> None:
    with _lock:
        for duplicate in _sockets:
            with suppress(OSError):
                duplicate.shutdown(socket.SHUT_RDWR)
