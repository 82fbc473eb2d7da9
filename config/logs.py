"""Keeps tokens, links, cards and prompts out of the log, whoever writes to it.

An exception's message may quote any of them, so the log shows its type and where it was raised.
"""

import logging
import sys
import threading
import time
import traceback
from collections.abc import Mapping
from typing import Any

from django.db import Error as DatabaseError
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from memsea.core.redaction import redact

REPEAT_AFTER_SECONDS = 5

# Their messages are known to quote no request. Of any other, only the origin is shown.
_TRUSTED_LOGGERS = (
    *("memsea", "infra", "accounts", "memory", "api", "console", "config"),
    *("uvicorn", "celery", "kombu"),
)
# Full disk, too many connections, refused, no such database, shutting down, locks, unreachable.
_MYSQL_CONDITIONS = {1021, 1040, 1044, 1045, 1049, 1053, 1114, 1205, 1213, *range(2000, 2100)}


class RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        text = f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {redact(_message(record)).text}"
        error = record.exc_info[1] if record.exc_info else None
        return f"{text}\n{_trace(error)}" if error else text


class RepeatFilter(logging.Filter):
    """Drops a warning that was just logged. In an outage, every request would repeat it."""

    def __init__(self) -> None:
        self._shown_at: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.exc_info or record.levelno < logging.WARNING:
            return True
        if record.name == "django.request":  # It only repeats the status of a logged failure.
            return False
        origin, now = (record.pathname, record.lineno), time.monotonic()
        if origin in self._shown_at and now < self._shown_at[origin] + REPEAT_AFTER_SECONDS:
            return False
        self._shown_at[origin] = now
        return True


def log_uncaught_exceptions() -> None:
    """Sends uncaught exceptions to the log. Python itself would print their messages."""

    def log(*exc_info: Any) -> None:
        logging.getLogger(__name__).error("Memsea failed unexpectedly.", exc_info=exc_info[:3])

    sys.excepthook = log
    threading.excepthook = lambda failure: log(*failure)
    logging.raiseExceptions = False  # or a line that cannot be written is printed raw


def _message(record: logging.LogRecord) -> str:
    if record.name == "django.request":  # A path can hold a link's secret, or a card's id.
        match = getattr(getattr(record, "request", None), "resolver_match", None)
        return f"A request failed: /{match.route}" if match else "A request failed."
    if record.name.partition(".")[0] not in _TRUSTED_LOGGERS:
        return f"{record.name} reported a problem, in {record.filename} at line {record.lineno}."
    if not record.args:
        return str(record.msg)
    if isinstance(record.args, Mapping):  # Celery has already made text of a task's exception.
        return str(record.msg) % {**record.args, "exc": "see below"}
    safe = (_describe(each) if isinstance(each, BaseException) else each for each in record.args)
    return str(record.msg) % tuple(safe)


def _trace(error: BaseException | None) -> str:
    chain: list[BaseException] = []
    while error and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return "\nwhich led to\n".join(
        "".join(["Traceback:\n", *traceback.format_tb(each.__traceback__), _describe(each)])
        for each in reversed(chain)
    )


def _describe(error: BaseException) -> str:
    detail = ""
    if isinstance(error, OSError):
        detail = error.strerror or ""
    elif isinstance(error, RedisError | BrokerError):  # Redis is given only digests and counts.
        detail = str(error)
    elif isinstance(error, DatabaseError) and error.args:
        code = error.args[0]
        if isinstance(code, int):
            detail = f"{code} {error.args[-1]}" if code in _MYSQL_CONDITIONS else str(code)
        else:
            detail = getattr(error.__cause__, "sqlite_errorname", "")
    return f"{type(error).__name__}: {redact(detail).text}" if detail else type(error).__name__
