"""Queues consolidation runs in the database. Any process may claim one, or retry a dead one."""

import logging
import threading
import time
import traceback
from datetime import timedelta
from typing import Annotated

import msgspec
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.access import Grant
from infra.db.deadlocks import retry_on_deadlock
from infra.db.watchdog import OUTAGE
from infra.yielding import pause_for_requests
from memory import task_runner
from memory.consolidation.run import Run
from memory.models import Job
from memory.services.transaction import writing
from memsea.core.parsing import Request
from memsea.core.text.statements import DEFAULT_THRESHOLD

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5
PRESUMED_DEAD_AFTER = timedelta(seconds=60)
MAX_ATTEMPTS = 3

_one_at_a_time = threading.Lock()


class Consolidation(Request):
    threshold: Annotated[float, msgspec.Meta(gt=0, le=1)] = DEFAULT_THRESHOLD
    dry_run: bool = False


class _Interrupted(Exception):
    pass


@retry_on_deadlock
def start(grant: Grant, asked: Consolidation) -> Job:
    """Queue a run, or return an equal one that is still waiting."""
    with writing(grant, may_create_project=True) as write:
        wanted = {"store": write.store, "threshold": asked.threshold, "dry_run": asked.dry_run}
        same = Job.objects.filter(status=Job.Status.QUEUED, is_nightly=False, **wanted)
        transaction.on_commit(lambda: task_runner.request(task_runner.CONSOLIDATE))
        return same.first() or Job.objects.create(**wanted)


def waiting() -> QuerySet[Job]:
    silent_since = timezone.now() - PRESUMED_DEAD_AFTER
    abandoned = Q(status=Job.Status.RUNNING, updated_at__lt=silent_since)
    return Job.objects.filter(Q(status=Job.Status.QUEUED) | abandoned)


def run_waiting() -> None:
    """Run the waiting jobs one at a time, which leaves the process room to embed and answer."""
    if _one_at_a_time.acquire(blocking=False):
        try:
            while not task_runner.stopping.is_set() and (job := _take_next()):
                _attempt(job)
        finally:
            _one_at_a_time.release()


def _take_next() -> Job | None:
    while job := waiting().order_by("is_nightly", "pk").first():
        if _update(job, status=Job.Status.RUNNING, attempts=job.attempts + 1):
            job.attempts += 1
            return job
    return None


def _attempt(job: Job) -> None:
    last_beat = time.monotonic()

    def checkpoint() -> None:
        nonlocal last_beat
        if task_runner.stopping.is_set():
            raise _Interrupted
        if time.monotonic() - last_beat > HEARTBEAT_SECONDS:
            last_beat = time.monotonic()
            if not _update(job):
                raise _Interrupted
        pause_for_requests()

    if job.attempts > MAX_ATTEMPTS:
        _update(job, status=Job.Status.FAILED, error="It was cut short each time it ran.")
        return
    try:
        report = Run(job, checkpoint).execute()
    except _Interrupted:
        _update(job, status=Job.Status.QUEUED)
    except OUTAGE:
        raise  # it stays claimed, and runs again once that lapses
    except Exception as error:
        # Without the message, which could quote a card.
        where = "".join(traceback.format_tb(error.__traceback__))
        logger.error("Consolidation failed with %s:\n%s", type(error).__name__, where)
        _update(job, status=Job.Status.FAILED, error=f"It failed with {type(error).__name__}.")
    else:
        _update(job, status=Job.Status.DONE, report=msgspec.to_builtins(report))


def _update(job: Job, **fields: object) -> bool:
    """Update a claimed job. False if another process has taken it since."""
    own = Job.objects.filter(pk=job.pk, attempts=job.attempts)
    return bool(own.update(updated_at=timezone.now(), **fields))
