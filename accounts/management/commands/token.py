"""`memsea token`: creates, lists and revokes agents' tokens."""

import json
from argparse import ArgumentParser
from datetime import datetime, timedelta
from typing import Any

from django.core.management import CommandError
from django.utils import timezone

from accounts import provisioning, tokens
from accounts.models import Token
from infra.commands import ServerCommand, setup_lock
from memsea.core.parsing import bounded_integer, in_utc, parse_iso_datetime

COLUMNS = ("id", "namespace", "user", "agent", "access", "projects", "state", "last_used_at")


class Command(ServerCommand):
    help = "Create, list and revoke agents' tokens."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="print a new token, which is not shown again")
        create.add_argument("--agent", required=True)
        create.add_argument("--namespace", default=provisioning.DEFAULT_NAMESPACE)
        create.add_argument("--user", help="default: the first admin")
        create.add_argument(
            "--project", action="append", default=[], help="may be repeated; default: all"
        )
        create.add_argument("--access", choices=Token.Access.values, default="rw")
        create.add_argument("--expires", metavar="WHEN", help="days from now, or an ISO 8601 time")

        listing = actions.add_parser("list", help="list tokens, without their secrets")
        listing.add_argument("--namespace")
        listing.add_argument("--json", action="store_true")

        revoke = actions.add_parser("revoke", help="stop a token at once")
        revoke.add_argument("token", help="its id in `token list`, or the token itself")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        getattr(self, f"_{action}")(options)

    def _create(self, options: dict[str, Any]) -> None:
        expires_at = _parse_expiry(options["expires"]) if options["expires"] else None
        with setup_lock():
            secret = provisioning.create_token(
                agent=options["agent"],
                namespace=options["namespace"],
                username=options["user"],
                projects=options["project"],
                access=options["access"],
                expires_at=expires_at,
            )
        self.stdout.write(secret)
        if Token.objects.get(sha256=tokens.sha256(secret)).excludes_personal:
            self.stderr.write(
                "It will never cover personal, which a password reset has closed. The link from "
                f"`memsea login-link --user {options['user']}` reopens that for later tokens."
            )

    def _list(self, options: dict[str, Any]) -> None:
        rows = Token.objects.select_related("agent__member__namespace", "agent__member__user")
        if options["namespace"]:
            rows = rows.filter(agent__member__namespace__name=options["namespace"])
        described = [_describe(token) for token in rows.order_by("pk")]
        if options["json"]:
            self.stdout.write(json.dumps({"results": described}, ensure_ascii=False, indent=2))
            return
        table = [[name.upper() for name in COLUMNS]]
        for row in described:
            every = "all but personal" if row["excludes_personal"] else "all"
            row["projects"] = every if row["projects"] is None else ",".join(row["projects"])
            table.append([str(row[name] or "-") for name in COLUMNS])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        for cells in table:
            self.stdout.write("  ".join(map(str.ljust, cells, widths)).rstrip())

    def _revoke(self, options: dict[str, Any]) -> None:
        given = options["token"]
        pk = bounded_integer(given)
        rows = Token.objects.filter(**{"pk": pk} if pk else {"sha256": tokens.sha256(given)})
        if (token := rows.first()) is None:
            raise CommandError("There is no such token. See `memsea token list`.")
        tokens.revoke(rows)
        self.stdout.write(f"{token} is revoked.")


def _parse_expiry(when: str) -> datetime:
    if (days := bounded_integer(when, digits=5)) is not None:
        return timezone.now() + timedelta(days=days)
    return in_utc(parse_iso_datetime(when, "--expires"), timezone.get_default_timezone())


def _describe(token: Token) -> dict[str, Any]:
    times = {name: getattr(token, name) for name in ("created_at", "expires_at", "last_used_at")}
    return {
        "id": token.pk,
        "namespace": token.agent.member.namespace.name,
        "user": token.agent.member.user.get_username(),
        "agent": token.agent.name,
        "access": token.access,
        "projects": token.projects,
        "excludes_personal": token.excludes_personal,
        "state": token.state,
        **{name: time and time.isoformat(timespec="seconds") for name, time in times.items()},
    }
