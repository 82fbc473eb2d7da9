"""Starts Celery tasks: through the broker when there is one, else on this process's own thread.

A request only sets a flag, so no write waits for a broker or a model. Tasks take no arguments and
read their work from the database, so requests can be merged or lost.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from celery import Task, current_app
from django.conf import settings
from django.db import close_old_connections, connection
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from infra.db.watchdog import OUTAGE

logger = logging.getLogger(__name__)

EMBED_PENDING = "memory.tasks.embed_pending"
CONSOLIDATE = "memory.tasks.consolidate"

POLL_SECONDS = 5
# Lets a burst of writes become one batch.
DEBOUNCE_SECONDS = 0.05
MESSAGE_LIFETIME_SECONDS = 60

_requested: set[str] = set()
_wake = threading.Event()

# Set once the process is told to stop, after which a task may fail through no fault of its input.
stopping = threading.Event()


def request(name: str) -> None:
    """Have the task of this name run soon."""
    _requested.add(name)
    _wake.set()


def start(poll: Callable[[], None]) -> None:
    """Start the thread. It calls `poll` regularly, to request the database's pending work."""
    threading.Thread(target=_loop, args=[poll], name="jobs", daemon=True).start()


def _loop(poll: Callable[[], None]) -> None:
    next_poll = 0.0
    while not stopping.is_set():
        if _wake.wait(max(0, next_poll - time.monotonic())):
            time.sleep(DEBOUNCE_SECONDS)
        _wake.clear()
        with _logging_errors():
            close_old_connections()
            if time.monotonic() >= next_poll:
                next_poll = time.monotonic() + POLL_SECONDS
                poll()
            for name in list(_requested):
                _requested.discard(name)
                _run(current_app.tasks[name])


@contextmanager
def _logging_errors() -> Iterator[None]:
    try:
        yield
    except (BrokerError, RedisError) as error:
        logger.warning("Redis is unavailable, so background work waits: %s", error)
    except OUTAGE as error:
        logger.warning("The database is unavailable, so background work waits: %s", error)
    except Exception:
        if not stopping.is_set():
            logger.exception("Background work failed, and will be tried again.")


def _run(task: Task) -> None:
    if settings.MEMSEA_REDIS_URL:
        task.apply_async(expires=MESSAGE_LIFETIME_SECONDS)
    elif getattr(task, "is_long", False):
        threading.Thread(target=_run_long, args=[task], name=task.name, daemon=True).start()
    else:
        task()


def _run_long(task: Task) -> None:
    """Run a long task off the main loop, so that new cards are still embedded meanwhile."""
    with _logging_errors():
        task()
    connection.close()
