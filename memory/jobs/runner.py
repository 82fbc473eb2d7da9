"""Starts Celery tasks: through the broker when there is one, else on this process's own thread.

A request only sets a flag, so no write waits for a broker or a model. Tasks take no arguments and
read their work from the database, so requests can be merged or lost.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from celery import Task
from django.conf import settings
from django.db import close_old_connections, connection
from kombu.exceptions import OperationalError as BrokerError
from redis import RedisError

from infra.db.watchdog import OUTAGE

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 5
# Lets a burst of writes become one batch.
GATHER_SECONDS = 0.05
MESSAGE_LIFETIME_SECONDS = 60

_requested: set[Task] = set()
_wake = threading.Event()

# Set once the process is told to stop, after which a task may fail through no fault of its input.
stopping = threading.Event()


def request(task: Task) -> None:
    _requested.add(task)
    _wake.set()


def start(sweep: Callable[[], None]) -> None:
    """`sweep` runs now and then, to request whatever the database shows to be pending."""
    threading.Thread(target=_serve, args=[sweep], name="jobs", daemon=True).start()


def _serve(sweep: Callable[[], None]) -> None:
    next_sweep = 0.0
    while not stopping.is_set():
        if _wake.wait(max(0, next_sweep - time.monotonic())):
            time.sleep(GATHER_SECONDS)
        _wake.clear()
        with _retried_later():
            close_old_connections()
            if time.monotonic() >= next_sweep:
                next_sweep = time.monotonic() + SWEEP_SECONDS
                sweep()
            for task in list(_requested):
                _requested.discard(task)
                _run(task)


@contextmanager
def _retried_later() -> Iterator[None]:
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
        threading.Thread(target=_run_apart, args=[task], name=task.name, daemon=True).start()
    else:
        task()


def _run_apart(task: Task) -> None:
    """So that new cards are still embedded meanwhile."""
    with _retried_later():
        task()
    connection.close()
