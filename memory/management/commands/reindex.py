"""`memsea reindex`: rebuilds the search indexes and the vectors."""

from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from infra.commands import ServerCommand
from memory.models import Store
from memory.services.projects import reindex


class Command(ServerCommand):
    help = "Rebuild search indexes and embed every card again. Search works meanwhile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--project", help="default: all")
        parser.add_argument("--namespace", help="default: all")

    def handle(self, *args: Any, **options: Any) -> None:
        stores = Store.objects.all()
        if options["project"]:
            stores = stores.filter(project__name=options["project"])
        if options["namespace"]:
            stores = stores.filter(project__namespace__name=options["namespace"])
        if not stores and (options["project"] or options["namespace"]):
            raise CommandError("There is no such project.")
        self.stdout.write(
            f"Queued {reindex(stores)} cards. The server or a worker embeds them; "
            "`memsea stats` shows what is left."
        )
