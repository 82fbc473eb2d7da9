"""The ASGI application that `memsea serve` runs. Importing it starts the background threads."""

import os
from typing import Any

from django.core.signals import request_started
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
django_application: Any = get_wsgi_application()

from api.traffic import note_request  # noqa: E402
from config.logs import log_uncaught_exceptions  # noqa: E402
from config.server.body_limit import BodyLimit  # noqa: E402
from config.server.wsgi_adapter import BufferedWSGIMiddleware  # noqa: E402
from memory.startup import start_serving  # noqa: E402

# Django's own ASGI handler would take a new thread, and so a new database connection, per request.
application = BodyLimit(BufferedWSGIMiddleware(django_application, workers=16))
log_uncaught_exceptions()
request_started.connect(note_request)
start_serving()
