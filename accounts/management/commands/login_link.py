"""`memsea login-link`: prints a single-use sign-in link."""

from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError

from accounts import provisioning
from accounts.links import login_links
from infra.commands import ServerCommand
from memsea.client.configuration import DEFAULT_URL, read_saved

LISTED_USERS = 10


class Command(ServerCommand):
    help = "Print a link that signs a user in once, within 15 minutes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", help="needed if the server has several")

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["user"]
        user = provisioning.active_user(name) if name else _only_user()
        saved = read_saved()
        # The link is a credential, so it must never point at some other server.
        local_url = saved["url"] if saved.get("local") else DEFAULT_URL
        self.stdout.write(login_links.create(user, settings.MEMSEA_PUBLIC_URL or local_url))
        # On stderr, so that scripts read the link alone.
        whose = f"{user}, a superuser" if user.is_superuser else user
        self.stderr.write(f"This link signs in as {whose}.", style_func=str)


def _only_user() -> User:
    users = list(User.objects.filter(is_active=True).order_by("pk")[: LISTED_USERS + 1])
    if len(users) > 1:
        names = ", ".join(map(str, users[:LISTED_USERS])) + ", ..." * (len(users) > LISTED_USERS)
        raise CommandError(f"There are several users. Say whose link it is with --user: {names}")
    return users[0] if users else provisioning.first_admin()
