"""Settings, URLs, the HTTP server and the Celery app."""

# Imported with the settings, so that shared tasks bind to this app.
from config.celery import app as celery_app

__all__ = ["celery_app"]
