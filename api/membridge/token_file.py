"""Imports MemBridge's token file, so that its tokens work here as they did there."""

import json
from pathlib import Path
from typing import Annotated, Literal

from django.contrib.auth.models import User
from django.db import transaction
from msgspec import Meta

from accounts import provisioning, tokens
from accounts.models import Member, Token
from api.membridge.models import ImportedToken
from memsea.core.cards import Name
from memsea.core.errors import InvalidInput
from memsea.core.membridge.requests import Message, Sha256, read
from memsea.core.names import PERSONAL
from memsea.importers.entries import Summary


class Credential(Message, kw_only=True):
    namespace: Name
    agent: Name
    # Never empty: here, a token that lists no project covers them all.
    projects: Annotated[list[Name], Meta(min_length=1)]
    access: Literal["ro", "rw"] = "rw"
    token: Annotated[str, Meta(min_length=32, max_length=256)] | None = None
    token_sha256: Sha256 | None = None

    def __post_init__(self) -> None:
        if (self.token is None) == (self.token_sha256 is None):
            raise ValueError("Give either `token` or `tokenSha256`")
        if self.token and not self.token.isascii():
            raise ValueError("A token must be ASCII to be sent in a header")

    @property
    def sha256(self) -> str:
        return self.token_sha256 or tokens.sha256(self.token or "")


def member_for(user: User | None, namespace: str) -> Member:
    """Who gets a namespace's agents, and so the `personal` project that they share."""
    # The admin comes first, to own a new namespace and see it in the console.
    admin = provisioning.ensure_member(provisioning.first_admin(), namespace)
    member = provisioning.ensure_member(user, namespace) if user else admin
    if not member.is_active:
        raise InvalidInput(f"{member.user} was removed from {namespace}. Name another --user.")
    return member


def read_token_file(path: Path) -> list[Credential]:
    """Parses the file, and refuses all of it if one entry is bad. No message quotes a token."""
    try:
        credentials = read(json.loads(path.read_text(encoding="utf-8-sig")), list[Credential])
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise InvalidInput(f"{path}: is not UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{path}: is not JSON ({error})") from None
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error.message}") from None
    holders: dict[str, Credential] = {}
    for each in credentials:
        if (first := holders.setdefault(each.sha256, each)) is not each:
            raise InvalidInput(f"{path}: {_label(first)} and {_label(each)} have the same token")
    return credentials


@transaction.atomic
def import_tokens(credentials: list[Credential], user: User | None, *, dry_run: bool) -> Summary:
    """Imports each token once. Later changes to it in Memsea are kept."""
    summary = Summary()
    for each in credentials:
        _, is_new = ImportedToken.objects.get_or_create(sha256=each.sha256)
        present = Token.objects.filter(sha256=each.sha256).first()
        if present or not is_new:
            summary.unchanged += 1
            if difference := _difference(each, present):
                summary.note(_label(each), difference)
            continue
        member = member_for(user, each.namespace)
        token = provisioning.new_token(member, each.agent, each.access, each.projects, None)
        if any(other.state == "active" for other in token.agent.tokens.all()):
            summary.note(_label(each), "the agent's other tokens go on working")
        if PERSONAL in each.projects:
            reach = f"the token reaches {member.user}'s {PERSONAL} project; --user names another's"
            summary.note(_label(each), reach)
        token.sha256 = each.sha256
        token.save()
        summary.created += 1
    transaction.set_rollback(dry_run)
    return summary


def _difference(credential: Credential, token: Token | None) -> str:
    if token is None or token.state != "active":
        return f"the token was {token.state if token else 'deleted'} here, and stays so"
    here = token.agent.member.namespace.name, token.agent.name, token.access, token.projects
    there = credential.namespace, credential.agent, credential.access, credential.projects
    return "" if here == there else "the token keeps the agent, access and projects it has here"


def _label(credential: Credential) -> str:
    return f"{credential.namespace}/{credential.agent}"
