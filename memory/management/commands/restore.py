"""`memsea restore`: replaces the database with a backup."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from infra.backup_file import open_backup, write_automatic_backup
from infra.commands import ServerCommand, has_users, setup_lock
from memory.backup.restore import restore
from memory.models import Card, State
from memsea.cli import prompts


class Command(ServerCommand):
    help = "Replace the database with a backup. Later forgets and revocations are kept."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--yes", "--force", "-y", action="store_true", help="replace what is there, unasked"
        )

    def handle(self, *args: Any, file: Path, yes: bool, **options: Any) -> None:
        with open_backup(file.expanduser()) as backup:
            if has_users():
                present = f"The database has accounts and {_count_cards()} cards."
                if not (yes or prompts.agrees(f"{present} Replace them with the backup's?")):
                    message = f"{present} Nothing was changed. To replace them, add --yes."
                    raise CommandError(message)
            with setup_lock():
                forgotten = restore(backup, save_present=self._save_present)
        kept = f" {forgotten} that were forgotten since stay forgotten." if forgotten else ""
        self.stdout.write(f"Restored {_count_cards()} cards.{kept}")

    def _save_present(self) -> None:
        if has_users():
            self.stdout.write(f"What was there is in {write_automatic_backup('restore')}.")


def _count_cards() -> int:
    return Card.objects.exclude(state=State.FORGOTTEN).count()
