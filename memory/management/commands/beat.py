"""`memsea beat`: runs Celery's scheduler."""

from typing import Any

from celery import current_app
from celery.schedules import crontab
from django.db import connection

from memory.consolidation.schedule import NIGHTLY_HOUR
from memory.management.base import CeleryCommand
from memory.tasks import do_nightly_work


class Command(CeleryCommand):
    help = "Send the nightly work to the workers."

    def handle(self, *args: Any, **options: Any) -> None:
        connection.close()
        current_app.add_periodic_task(crontab(hour=NIGHTLY_HOUR, minute=0), do_nightly_work.s())
        # This scheduler keeps no file. The database knows which nights were missed.
        self.run_celery("beat", "--scheduler=celery.beat:Scheduler")
