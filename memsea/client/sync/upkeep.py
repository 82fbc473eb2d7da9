"""Keeps the outbox empty and the replica current."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from memsea.client.account import Account
from memsea.client.store import snapshots
from memsea.client.sync import feed
from memsea.client.sync.sender import Sender, set_status
from memsea.core.errors import MemseaError, RateLimited, Unauthorized
from memsea.core.names import PERSONAL

INTERVAL_SECONDS = 30
CATCH_UP_SECONDS = 0.3
MAX_RATE_LIMIT_WAITS = 10
# `pulled_at` is renewed no more often than this while nothing changes.
FRESH_SECONDS = 20

T = TypeVar("T")


def sync(account: Account, projects: Iterable[str], *, retry_failed: bool = False) -> None:
    """Send everything and pull everything. Raises the outage or refusal that stops it."""
    replica = account.replica
    if retry_failed:
        failed = (each for each in replica.outbox.all() if each.status in ("blocked", "rejected"))
        retried = [each for each in failed if each.error and each.error["code"] != "forgotten"]
        set_status(replica, retried, "pending")
    try:
        names = [*projects, *replica.project_names()]
        patiently(lambda: _round(account, names, ignore_backoff=True))
    finally:
        account.replica.database.scrub_if_planned()


def patiently(work: Callable[[], T]) -> T:
    """Waits out the rate limit, which a large job may well reach."""
    for _ in range(MAX_RATE_LIMIT_WAITS):
        try:
            return work()
        except RateLimited as refusal:
            if "retry_after" not in refusal.details:
                raise
            time.sleep(min(refusal.details["retry_after"], 60))
    return work()


def catch_up(account: Account, cursors: dict[str, str | None], seconds: float) -> None:
    """After an answer from the server, for a process too short-lived to have a thread for it."""
    replica, deadline = account.replica, time.monotonic() + seconds
    if replica.database.problem:
        return
    with suppress(MemseaError):
        send_briefly(account, seconds)
        for project, cursor in cursors.items():
            known = replica.project(project)
            if known.cursor != cursor or time.time() - (known.pulled_at or 0) > FRESH_SECONDS:
                feed.pull(account, project, deadline=deadline)
    with suppress(MemseaError):
        replica.database.scrub_if_planned()


def catch_up_after_upload(account: Account, project: str) -> None:
    """Cards that went past the outbox are in neither the replica nor its snapshots."""
    snapshots.clear(account.replica.database, project)
    catch_up(account, {project: None}, CATCH_UP_SECONDS)


def send_briefly(account: Account, seconds: float) -> None:
    with suppress(MemseaError):
        account.take_over_early_writes()
    if account.connection and account.replica.outbox.oldest():
        with suppress(MemseaError):
            Sender(account, time.monotonic() + seconds).send_all(ignore_backoff=True)


class Background:
    """Syncs at once, every half minute, and when woken."""

    def __init__(self, current_account: Callable[[], Account], projects: Iterable[str]):
        self._current_account = current_account
        self._projects = set(projects)
        self._woken = threading.Event()
        threading.Thread(target=self._run, name="upkeep", daemon=True).start()

    def notice(self, account: Account, cursors: dict[str, str | None]) -> None:
        """The server has just answered, and its feeds end at these cursors."""
        self._projects = self._projects | cursors.keys()
        is_behind = any(account.replica.project(name).cursor != cursors[name] for name in cursors)
        if is_behind or account.replica.outbox.ready(due_by=math.inf, limit=1):
            self._woken.set()

    def _run(self) -> None:
        ignore_backoff = True
        while True:
            with suppress(MemseaError):
                account = self._current_account()
                if account.connection:
                    _round(account, self._projects, ignore_backoff=ignore_backoff)
                account.replica.database.scrub_if_planned()
            if ignore_backoff := self._woken.wait(INTERVAL_SECONDS):
                time.sleep(0.2)  # lets a burst of writes share one pull
                self._woken.clear()


def _round(account: Account, projects: Iterable[str], *, ignore_backoff: bool) -> None:
    sender = Sender(account, math.inf)
    with suppress(Unauthorized):  # the sender meets it too, and marks the queue
        account.confirm(math.inf, again=True)
    sender.send_all(ignore_backoff=ignore_backoff)
    for project in sorted(filter(account.covers, {*projects, PERSONAL})):
        feed.pull(account, project, deadline=math.inf)
    sender.send_all(ignore_backoff=ignore_backoff)  # a pull can release writes, or queue forgets
