"""Repeats a transaction that MySQL rolled back to end a deadlock."""

import functools
import random
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from django.db import OperationalError, connection

P = ParamSpec("P")
T = TypeVar("T")

MYSQL_DEADLOCK = 1213
RETRIES = 4
FIRST_PAUSE_SECONDS = 0.02


def retry_on_deadlock(function: Callable[P, T]) -> Callable[P, T]:
    """Retries a function whose changes are one transaction.

    Inside another transaction it runs once: MySQL rolls back all of that, so its owner must retry.
    """

    @functools.wraps(function)
    def retrying(*args: P.args, **kwargs: P.kwargs) -> T:
        for attempt in range(0 if connection.in_atomic_block else RETRIES):
            try:
                return function(*args, **kwargs)
            except OperationalError as error:
                if not _is_deadlock(error):
                    raise
            time.sleep(random.uniform(0, FIRST_PAUSE_SECONDS * 2**attempt))
        return function(*args, **kwargs)

    return retrying


def _is_deadlock(error: BaseException | None) -> bool:
    """Looks through the chain too: in a nested transaction, a savepoint error hides it."""
    while error and error.args[:1] != (MYSQL_DEADLOCK,):
        error = error.__context__
    return error is not None
