"""What each server and worker process does besides answering."""

import gc
import sys
import threading
from importlib import import_module

from celery import shared_task
from django.conf import settings
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.db import connection

from infra import scratch, traffic, yielding
from infra.db import watchdog
from memory.consolidation import jobs as consolidation
from memory.consolidation import schedule
from memory.context import usage
from memory.embedding import backlog, semantic
from memory.jobs import runner
from memory.search.index import registry
from memory.services import erasure
from memory.tasks import embed_pending


def start_serving() -> None:
    sys.setswitchinterval(yielding.SWITCH_SECONDS)
    request_started.connect(traffic.note_request)
    request_started.connect(yielding.request_began)
    request_finished.connect(yielding.request_ended)
    start_background_work()
    threading.Thread(target=_load_indexes, name="index", daemon=True).start()


def _load_indexes() -> None:
    # The model and an index both need the GIL, so they would load no sooner side by side.
    semantic.tried_loading.wait()
    import_module(settings.ROOT_URLCONF)
    gc.freeze()  # What is loaded by now stays, so full collections need not stop to walk it.
    try:
        registry.load_recent(semantic.status().model)
    finally:
        connection.close()


def start_background_work() -> None:
    watchdog.start_watching()
    semantic.start_loading(on_ready=lambda: runner.request(embed_pending))
    runner.start(_request_pending_work)


@shared_task
def do_nightly_work() -> None:
    """Sent by `memsea beat`. Without it, the sweep below still queues the runs."""
    schedule.queue_nightly_runs()
    call_command("clearsessions", skip_checks=True)


def _request_pending_work() -> None:
    # A killed restore also leaves the backup's pages in the journal.
    if scratch.remove_abandoned() or erasure.journal_may_hold_words.is_set():
        erasure.empty_journal()
    usage.save()
    model = semantic.status().model
    if model and backlog.backlog(model.encoder.space).exists():
        runner.request(embed_pending)
    schedule.queue_nightly_runs()
    if consolidation.waiting().exists():
        runner.request(consolidation.consolidate)
