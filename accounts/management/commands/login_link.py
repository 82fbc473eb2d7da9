from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from accounts import login_links, provisioning
from accounts.commands import ServerCommand
from memsea.client.configuration import DEFAULT_URL, read_saved


class Command(ServerCommand):
    help = "Print a link that signs you in once, within 15 minutes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", help="default: the first admin")

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["user"]
        user = provisioning.active_user(name) if name else provisioning.first_admin()
        saved = read_saved()
        # The link is a credential, so it must never point at some other server.
        local_url = saved["url"] if saved.get("local") else DEFAULT_URL
        self.stdout.write(login_links.create(user, settings.MEMSEA_PUBLIC_URL or local_url))
