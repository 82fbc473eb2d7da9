import time

from celery import shared_task

from infra import traffic
from memory.embedding import backlog, semantic
from memory.jobs import runner

# A task hands over after this long, so that a worker can stop promptly and others can join in.
TASK_SECONDS = 3
# While requests arrive, new cards gather for this long, because every commit holds some up.
BUSY_ROUND_SECONDS = 0.5


@shared_task
def embed_pending() -> None:
    if model := semantic.status().model:
        deadline = time.monotonic() + TASK_SECONDS
        while (began := time.monotonic()) < deadline:
            if not backlog.embed_one_round(model.encoder, deadline):
                return
            if traffic.is_busy():
                time.sleep(max(0, began + BUSY_ROUND_SECONDS - time.monotonic()))
        runner.request(embed_pending)
