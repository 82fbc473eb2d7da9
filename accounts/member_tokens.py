"""What members may do to tokens: anything to their own, and as owners, revoke the others'."""

from datetime import datetime

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from accounts import provisioning, tokens
from accounts.access import Actor, actor_for
from accounts.models import Member, Token
from memsea.core.errors import Forbidden, NotFound


def visible(actor: Actor) -> QuerySet[Token]:
    found = Token.objects.filter(agent__member__namespace=actor.namespace_id)
    if not actor.is_owner:
        found = found.filter(agent__member=actor.member_id or 0)
    return found.select_related("agent__member__user").order_by("-pk")


def access_levels(actor: Actor) -> list[Token.Access]:
    return [Token.Access.READ_WRITE] * actor.can_write + [Token.Access.READ_ONLY]


def create(
    member: Member, *, agent: str, access: str, projects: list[str], expires_at: datetime | None
) -> str:
    """Creates a token and returns its secret. With no `projects` it covers them all."""
    _check_access(actor_for(member), access)
    return tokens.issue(provisioning.new_token(member, agent, access, projects, expires_at))


def find_own(actor: Actor, token_id: int) -> Token:
    token = _find(actor, token_id)
    if token.agent.member_id != actor.member_id:
        raise Forbidden(_("Only its own member may change a token."))
    if token.state != "active":
        raise Forbidden(_("This token has ended. Create a new one."))
    return token


def change_scope(actor: Actor, token_id: int, *, access: str, projects: list[str]) -> None:
    _check_access(actor, access)
    token = find_own(actor, token_id)
    covered_personal, token.access = token.covers_personal, access
    # Saving the form must not quietly extend a merged project's token to the merge's target.
    kept = token.projects or ()
    token.projects = provisioning.project_scope(token.agent.member, projects, kept=kept)
    if actor.excludes_personal and token.covers_personal and not covered_personal:
        token.excludes_personal = True
    tokens.check_scope(token)
    # Saving every column could undo a revocation made meanwhile.
    token.save(update_fields=["access", "projects", "excludes_personal"])


def revoke(actor: Actor, token_id: int) -> Token:
    token = _find(actor, token_id)
    tokens.revoke(Token.objects.filter(pk=token.pk))
    return token


def _find(actor: Actor, token_id: int) -> Token:
    if token := visible(actor).filter(pk=token_id).first():
        return token
    raise NotFound(_("There is no such token."))


def _check_access(actor: Actor, access: str) -> None:
    if access not in access_levels(actor):
        raise Forbidden(_("A viewer's tokens only read."))
