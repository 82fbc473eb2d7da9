"""Reaches the server's commands through Django's management runner."""

import os
import sys


def run(name: str, summary: str, arguments: list[str]) -> None:
    manage(arguments if name == "manage" else [name.replace("-", "_"), *arguments])


def manage(arguments: list[str]) -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    # Not `setdefault`: the user's shell may be set up for a Django project of their own.
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    os.umask(0o077)
    try:
        django.setup()
    except (ImproperlyConfigured, OSError) as error:
        sys.exit(f"memsea: {error}")
    execute_from_command_line(["memsea", *arguments])
