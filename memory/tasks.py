"""All the Celery tasks. They take no arguments, and read their work from the database.

Code that these tasks import starts one by name, through `memory.task_runner`.
"""

import time

from celery import shared_task
from django.core.management import call_command

from infra import traffic
from memory import task_runner
from memory.consolidation import jobs, schedule
from memory.embedding import backlog, semantic

# A task hands over after this long, so that a worker can stop promptly and others can join in.
TASK_SECONDS = 3
# While requests arrive, new cards gather for this long, because every commit holds some up.
BUSY_ROUND_SECONDS = 0.5


@shared_task(name=task_runner.EMBED_PENDING)
def embed_pending() -> None:
    if model := semantic.status().model:
        deadline = time.monotonic() + TASK_SECONDS
        while (began := time.monotonic()) < deadline:
            if not backlog.embed_one_round(model.encoder, deadline):
                return
            if traffic.is_busy():
                time.sleep(max(0, began + BUSY_ROUND_SECONDS - time.monotonic()))
        task_runner.request(task_runner.EMBED_PENDING)


@shared_task(name=task_runner.CONSOLIDATE, is_long=True)
def consolidate() -> None:
    jobs.run_waiting()


@shared_task
def do_nightly_work() -> None:
    """Queue the nightly consolidation runs and delete expired sessions. `memsea beat` sends it."""
    schedule.queue_nightly_runs()
    call_command("clearsessions", skip_checks=True)
