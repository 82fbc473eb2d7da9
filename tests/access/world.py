"""A namespace with one of everything, and a marker in all that outsiders must not read."""

from django.apps import apps
from django.contrib.auth.models import Group, User
from django.contrib.contenttypes.models import ContentType
from django.contrib.sessions.models import Session

from accounts.access import actor_for
from accounts.links import invitations, login_links, password_resets
from accounts.models import Invitation, Member, Namespace, PasswordReset, Token
from memory.models import Card, Store
from tests.agents import Agent
from tests.consolidating import consolidate, decide, proposals
from tests.membridge import Bridge, new_uuid

MARKER = "quokka"
UUID = new_uuid()


def build(agent):
    """The values for the placeholders in paths and forms, for `kiln` and for `personal`."""
    agent.add("Lunch is at noon", project="ferry")
    Agent(MARKER)
    token = Token.objects.get(agent__name=MARKER)
    Agent("gemini", username="second")
    Agent("cursor", username="visitor").add("I prefer tabs", project="personal")
    Agent("codex", namespace="elsewhere", username="third").add("Lunch is at one")
    owner, member = (Member.objects.get(user__username=name) for name in ("admin", "second"))
    shared = {
        "namespace": "default",
        "namespace_pk": owner.namespace_id,
        "other_namespace_pk": Namespace.objects.get(name="elsewhere").pk,
        "token_pk": token.pk,
        "agent_pk": token.agent_id,
        "member_pk": member.pk,
        "user_pk": member.user_id,
        "group_pk": Group.objects.create(name=MARKER).pk,
        "card_type": ContentType.objects.get_for_model(Card).pk,
        "invitation": invitations.issue(actor_for(owner), role="editor", note=MARKER),
        "invitation_pk": Invitation.objects.get().pk,
        "reset": password_resets.issue(actor_for(owner), member.pk),
        "reset_pk": PasswordReset.objects.get().pk,
        "login": login_links.create(User.objects.get(username="admin"), "").split("/")[2],
    }
    return [shared | _fill(agent, project) for project in ("kiln", "personal")]


def _fill(agent, project):
    def add(key, text, **fields):
        return agent.add(f"The {MARKER} {text}", id=key, project=project, **fields)

    add("older", "standup is at 09:15", occurred_at="2020-03-01", tags=[MARKER])
    add("newer", "standup is at 10:45", occurred_at="2020-06-01", tags=[MARKER])
    add("port", "gateway listens on port 8080", occurred_at="2020-03-01")
    add("new-port", "gateway listens on port 9090", occurred_at="2020-06-01")
    add("old", "vault is under the stairs")
    agent.ok("POST", "cards/old/archive/", project=project)
    add("c", "pager rotates weekly", pinned=True)
    agent.ok("PATCH", "cards/c/", {"expected_version": 1, "title": MARKER}, project=project)
    Bridge(agent.token).add(id=UUID, project=project, title=MARKER, body="Deploys need a review")
    job = consolidate(agent, project)
    pairs = {each["cards"][0]: each for each in proposals(agent, project=project)}
    agent.project, usual = project, agent.project
    decide(agent, pairs["new-port"], "keep_newer")
    agent.project = usual
    card = Card.objects.get(key="c", store__project__name=project)
    Card.objects.filter(pk=card.pk).update(embed_retry_at=card.updated_at)
    return {
        "project": project,
        "project_pk": card.store.project_id,
        "store_pk": card.store_id,
        "card_pk": card.pk,
        "archived_pk": Card.objects.get(key="old", store=card.store).pk,
        "job": job["id"],
        "pair": pairs["newer"]["id"],
        "decided_pair": pairs["new-port"]["id"],
    }


def contents(without_store=None):
    """Every row of every table, apart from sessions, tokens' last use and one project's cards."""
    rows = set()
    for model in apps.get_models(include_auto_created=True):
        if model is Session or model._meta.label in ("auth.Permission", "contenttypes.ContentType"):
            continue
        names = [field.attname for field in model._meta.fields if field.name != "last_used_at"]
        found = model._base_manager.values_list(*names)
        paths = {
            "pk": model is Store,
            "store": "store_id" in names,
            "card__store": "card_id" in names,
        }
        if without_store and (path := next(filter(paths.get, paths), None)):
            found = found.exclude(**{path: without_store})
        rows |= {f"{model.__name__}{row}" for row in found}
    return rows
