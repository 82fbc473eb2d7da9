"""What each server and worker process does besides answering."""

from memory import erasure, jobs, semantic, usage, vectors
from memory.consolidation import jobs as consolidation
from memory.consolidation import schedule
from memory.tasks import embed_pending


def start_background_work() -> None:
    semantic.start_loading(on_ready=lambda: jobs.request(embed_pending))
    jobs.start(_request_pending_work)


def _request_pending_work() -> None:
    usage.save()
    if erasure.journal_may_hold_words.is_set():
        erasure.empty_journal()
    model = semantic.status().model
    if model and vectors.backlog(model.encoder.space).exists():
        jobs.request(embed_pending)
    schedule.queue_nightly_runs()
    if consolidation.waiting().exists():
        jobs.request(consolidation.consolidate)
