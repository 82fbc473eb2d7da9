"""`memsea worker`: runs a Celery worker."""

from argparse import ArgumentParser
from typing import Any

from celery.signals import task_prerun, worker_shutting_down
from django.db import close_old_connections

from memory import task_runner
from memory.management.base import CeleryCommand
from memory.startup import start_background_work


class Command(CeleryCommand):
    help = "Run background jobs from Redis."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--concurrency", type=int, default=2, help="jobs at a time")

    def handle(self, *args: Any, concurrency: int, **options: Any) -> None:
        task_prerun.connect(close_old_connections)
        worker_shutting_down.connect(_interrupt_jobs)
        start_background_work()
        # Threads share one copy of the model, and work on every system.
        self.run_celery(
            *("worker", "--pool=threads", f"--concurrency={concurrency}"),
            *("--without-gossip", "--without-mingle", "--without-heartbeat"),
        )


def _interrupt_jobs(**_: Any) -> None:
    task_runner.stopping.set()
