"""The Celery app. Its tasks are in `memory.tasks`."""

import os
from typing import Any

from celery import Celery
from celery.signals import setup_logging

# These would override the settings, and send Memsea's jobs to another project's broker.
for _name in [name for name in os.environ if name.startswith("CELERY_")]:
    del os.environ[_name]

# Celery's Django fix-up would put the working directory, and so a user's `api.py`, on the path.
app = Celery("memsea", fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


@setup_logging.connect
def _keep_own_logging(**_: Any) -> None:
    """Celery sets up none of its own once this signal has a receiver."""
    from config.logs import log_uncaught_exceptions

    log_uncaught_exceptions()
