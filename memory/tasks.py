import time

from celery import shared_task

from memory import jobs, semantic, vectors

# A task hands over after this long, so that a worker can stop promptly and others can join in.
TASK_SECONDS = 3


@shared_task
def embed_pending() -> None:
    if model := semantic.status().model:
        deadline = time.monotonic() + TASK_SECONDS
        while vectors.embed_one_round(model.encoder, deadline):
            if time.monotonic() >= deadline:
                jobs.request(embed_pending)
                return
