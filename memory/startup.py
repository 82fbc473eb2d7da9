"""Starts the background threads of a server or worker, and polls for pending work."""

import sys
import threading
from importlib import import_module

from django.conf import settings
from django.core.signals import request_finished, request_started
from django.db import connection

from infra import temp_dirs, yielding
from infra.db import watchdog
from infra.runtime import runtime
from memory import task_runner, tasks
from memory.consolidation import jobs as consolidation
from memory.consolidation import schedule
from memory.context import usage
from memory.embedding import backlog, semantic
from memory.search.index import registry
from memory.services import erasure


def start_serving() -> None:
    sys.setswitchinterval(yielding.SWITCH_SECONDS)
    request_started.connect(yielding.request_began)
    request_finished.connect(yielding.request_ended)
    start_background_work()
    threading.Thread(target=_load_indexes, name="index", daemon=True).start()


def _load_indexes() -> None:
    # The model and an index both need the GIL, so they would load no sooner side by side.
    runtime[semantic.ModelState].tried_loading.wait()
    import_module(settings.ROOT_URLCONF)  # so that the first request need not import the views
    try:
        registry.load_recent(semantic.status().model)
    finally:
        connection.close()


def start_background_work() -> None:
    watchdog.start_watching()
    semantic.start_loading(on_ready=lambda: task_runner.request(tasks.embed_pending.name))
    task_runner.start(_request_pending_work)


def _request_pending_work() -> None:
    # A killed restore also leaves the backup's pages in the journal.
    if temp_dirs.remove_abandoned() or erasure.wal_needs_purge.is_set():
        erasure.purge_wal()
    usage.save()
    model = semantic.status().model
    if model and backlog.backlog(model.encoder.space).exists():
        task_runner.request(tasks.embed_pending.name)
    schedule.queue_nightly_runs()
    if consolidation.waiting().exists():
        task_runner.request(tasks.consolidate.name)
