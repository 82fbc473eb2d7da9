import os
from argparse import ArgumentParser
from typing import Any

from celery import current_app
from celery.signals import task_prerun
from django.conf import settings
from django.core.management import CommandError
from django.db import close_old_connections

from accounts.commands import ServerCommand
from memory.background import start_background_work


class Command(ServerCommand):
    help = "Run background jobs from Redis."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--concurrency", type=int, default=2, help="jobs at a time")

    def handle(self, *args: Any, concurrency: int, **options: Any) -> None:
        if not settings.MEMSEA_REDIS_URL:
            raise CommandError(
                "A worker needs MEMSEA_REDIS_URL. Without it, `memsea serve` runs the jobs itself."
            )
        os.chdir(settings.MEMSEA_HOME)  # Celery imports from the working directory
        task_prerun.connect(_drop_broken_connections)
        start_background_work()
        self.stdout.write("The Memsea worker has started.")
        self.stdout.flush()
        # Threads share one copy of the model, and work on every system.
        current_app.start(
            [
                *("--quiet", "worker", "--pool=threads", f"--concurrency={concurrency}"),
                *("--without-gossip", "--without-mingle", "--without-heartbeat"),
            ]
        )


def _drop_broken_connections(**_: Any) -> None:
    close_old_connections()
