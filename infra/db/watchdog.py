"""Notices a MySQL server that has gone silent, and frees the threads that wait for it.

A timeout on every query would also cut off migrations, backups and waits for a lock. So one thread
pings instead, at no cost to requests, and hangs up every connection when its ping goes unanswered.
"""

import socket
import threading
import time
import weakref
from contextlib import closing, suppress
from typing import Any

from django.db import InterfaceError, OperationalError, connection

OUTAGE = (InterfaceError, OperationalError)
PING_EVERY_SECONDS = 0.5
SILENT_SECONDS = 2

_is_down = threading.Event()
_is_silent = threading.Event()
_lock = threading.Lock()
# Duplicates of the drivers' sockets, since the number of a closed one may have been reused.
_lines: weakref.WeakSet[socket.socket] = weakref.WeakSet()


class Silence(OperationalError):
    """Has no message, since logs show only its name."""


def database_is_down() -> bool:
    return _is_down.is_set()


def refuse_if_silent() -> None:
    if _is_silent.is_set():
        raise Silence


def watched_line(descriptor: int) -> socket.socket:
    """The caller keeps it for as long as its connection, and then closes it."""
    line = socket.socket(fileno=socket.dup(descriptor))
    with _lock:
        _lines.add(line)
    return line


def start_watching() -> None:
    if connection.vendor == "mysql":
        threading.Thread(target=_watch, name="database", daemon=True).start()


def short_timeouts() -> dict[str, Any]:
    """The parameters for a connection that does not wait for a silent server."""
    timeouts = dict.fromkeys(["connect_timeout", "read_timeout", "write_timeout"], SILENT_SECONDS)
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
                _is_silent.clear()
                time.sleep(PING_EVERY_SECONDS)
                asked_at = time.monotonic()
                own.ping()
        _is_down.set()
        if time.monotonic() - asked_at > SILENT_SECONDS * 0.9:
            _is_silent.set()
            _hang_up()
        else:  # a refusal reaches every thread by itself
            _is_silent.clear()
            time.sleep(PING_EVERY_SECONDS)


def _hang_up() -> None:
    with _lock:
        for line in _lines:
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)
