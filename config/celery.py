from celery import Celery

# Celery's Django fix-up would put the working directory, and so a user's `api.py`, on the path.
app = Celery("memsea", fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
