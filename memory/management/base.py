"""Base classes of the commands that run until they are stopped: `serve`, `worker` and `beat`."""

import logging
import os
import threading
import time
from typing import Any

from celery import current_app
from django.conf import settings
from django.core.checks import run_checks
from django.core.management import CommandError

from infra.commands import ServerCommand
from memory import checks, task_runner

logger = logging.getLogger(__name__)

# Under the 30 s that supervisors are told to allow.
STOP_SECONDS = 27


class LongRunningCommand(ServerCommand):
    """Refuses unsafe settings, and exits within STOP_SECONDS of a stop, even if stuck."""

    def execute(self, *args: Any, **options: Any) -> Any:
        if problems := run_checks(tags=[checks.TAG], include_deployment_checks=True):
            raise CommandError("\n".join(f"{each.msg} {each.hint}" for each in problems))
        threading.Thread(target=_exit_at_deadline, name="deadline", daemon=True).start()
        try:
            return super().execute(*args, **options)
        finally:
            task_runner.stopping.set()


class CeleryCommand(LongRunningCommand):
    def execute(self, *args: Any, **options: Any) -> Any:
        if not settings.MEMSEA_REDIS_URL:
            raise CommandError(
                "This needs MEMSEA_REDIS_URL. Without it, `memsea serve` runs the jobs itself."
            )
        return super().execute(*args, **options)

    def run_celery(self, command: str, *arguments: str) -> None:
        os.chdir(settings.MEMSEA_HOME)  # Celery imports from the working directory
        self.stdout.write(f"The Memsea {command} has started.")
        self.stdout.flush()
        current_app.start(["--quiet", command, *arguments])


def _exit_at_deadline() -> None:
    task_runner.stopping.wait()
    time.sleep(STOP_SECONDS)
    logger.error("Stopping took too long, so unfinished work was dropped.")
    os._exit(1)
