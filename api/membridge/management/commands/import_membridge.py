"""`memsea import-membridge`: imports a MemBridge server's tokens and records."""

import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from accounts.provisioning import active_user
from api.membridge.importing import import_pages
from api.membridge.tables import read_pages
from api.membridge.token_file import import_tokens, read_token_file
from infra.commands import ServerCommand
from memsea.cli.display import inert
from memsea.importers.entries import Summary


class Command(ServerCommand):
    help = "Import a MemBridge server's tokens and records. It is safe to run again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--tokens", metavar="FILE", help="default: $MEMBRIDGE_TOKENS_FILE")
        parser.add_argument(
            "--mysql", metavar="URL", help="default: $MYSQL_URL, which other users cannot see"
        )
        parser.add_argument("--user", help="who gets the agents; default: the first admin")
        parser.add_argument("--dry-run", action="store_true", help="report, and change nothing")

    def handle(self, *args: Any, dry_run: bool, **options: Any) -> None:
        token_file = options["tokens"] or os.environ.get("MEMBRIDGE_TOKENS_FILE")
        url = options["mysql"] or os.environ.get("MYSQL_URL")
        if not (token_file or url):
            raise CommandError("Name the token file with --tokens, or set MYSQL_URL, or both.")
        user = active_user(options["user"]) if options["user"] else None
        credentials = read_token_file(Path(token_file)) if token_file else []

        skipped = 0
        # Records come first, so that no client finds its project half empty.
        if url:
            summary = import_pages(read_pages(url), user, dry_run=dry_run)
            counts = "created", "updated", "unchanged", "redacted", "skipped"
            self._report("Records", summary, *counts)
            skipped = summary.skipped
        if token_file:
            tokens = import_tokens(credentials, user, dry_run=dry_run)
            self._report("Tokens", tokens, "created", "unchanged")
        if dry_run:
            self.stdout.write("This was a dry run: nothing was changed.")
        if skipped:
            raise CommandError("Some records were skipped. MemBridge's tables still have them.")

    def _report(self, subject: str, summary: Summary, *counts: str) -> None:
        figures = ", ".join(f"{getattr(summary, name):,} {name}" for name in counts)
        self.stdout.write(f"{subject}: {figures}.")
        for label, remarks in ("Skipped", summary.problems), ("Note on", summary.notes):
            for remark in remarks:
                self.stdout.write(inert(f"  {label} {remark.origin}: {remark.reason}"))
