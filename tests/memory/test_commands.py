import os
import subprocess
import sys

STUCK = """
import django, threading
django.setup()
from memory import task_runner
from memory.management import base

class Stuck(base.LongRunningCommand):
    needs_current_schema = False

    def handle(self, **options):
        task_runner.stopping.set()
        threading.Event().wait()

base.STOP_SECONDS = 0.1
django.core.management.call_command(Stuck())
"""


def test_a_process_that_cannot_stop_is_ended():
    variables = os.environ | {"DJANGO_SETTINGS_MODULE": "config.settings"}
    done = subprocess.run(
        [sys.executable, "-c", STUCK], env=variables, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1 and "Stopping took too long" in done.stderr
