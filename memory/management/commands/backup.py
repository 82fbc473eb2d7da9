"""`memsea backup`: writes the whole database to a file."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.template.defaultfilters import filesizeformat

from infra.backup_file import write_backup
from infra.commands import ServerCommand, has_users


class Command(ServerCommand):
    help = "Write the whole database to a file, and check it. The server may be running."
    needs_current_schema = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if not has_users():
            raise CommandError(
                "The database is empty. Use the server's MEMSEA_HOME or MEMSEA_DATABASE_URL."
            )
        write_backup(path := file.expanduser())
        self.stdout.write(f"Wrote and checked {path} ({filesizeformat(path.stat().st_size)}).")
