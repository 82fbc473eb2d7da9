import time

from celery import shared_task

from memory import erasure, jobs, semantic, usage, vectors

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


def start_background_work() -> None:
    """Called once by each server and worker process."""
    semantic.start_loading(on_ready=lambda: jobs.request(embed_pending))
    jobs.start(_request_pending_work)


def _request_pending_work() -> None:
    usage.save()
    if erasure.journal_may_hold_words.is_set():
        erasure.empty_journal()
    model = semantic.status().model
    if model and vectors.backlog(model.encoder.space).exists():
        jobs.request(embed_pending)
