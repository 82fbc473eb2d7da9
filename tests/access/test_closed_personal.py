"""After an owner's password reset, `personal` opens only to proof of being its member."""

import json
import re
import uuid

import pytest
from django.contrib.auth import hashers
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client

from accounts.models import Token
from memsea.client.memory import Memory
from tests.accounts.test_login_link import home, login_link  # noqa: F401
from tests.agents import Agent, texts
from tests.console.conftest import owner, signed_in_as  # noqa: F401
from tests.console.test_members import invite, link_from, page_of
from tests.console.test_sign_in import is_signed_in, sign_in, twice
from tests.memsea.client.conftest import URL, network  # noqa: F401

SECRET = "I am looking for another job"
ACCOUNT, AGENTS, PERSONAL = (f"/n/default/{page}/" for page in ("account", "agents", "p/personal"))
OWNERS_CHOICE, MEMBERS_CHOICE = "chosen-by-the-owner", "chosen-by-the-member"


@pytest.fixture
def reset(owner, teammate):  # noqa: F811
    teammate.add(SECRET, project="personal")

    def use_a_link(password=OWNERS_CHOICE, **form):
        browser = Client()
        browser.post(link_from(owner, page_of("second")), twice(password) | form)
        return browser

    return use_a_link


def new_token(browser, **scope):
    form = {"once": uuid.uuid4().hex, "agent": "gemini", "access": "rw", "covers": "all"} | scope
    found = re.search(r"msea_[\w-]{43}", browser.post(AGENTS, form).text)
    return found and found[0]


def reads(holder, path="/api/v1/projects/personal/cards/"):
    """Whether a browser or a token gets the personal card."""
    if isinstance(holder, Client):
        return SECRET in holder.get(PERSONAL).text
    return SECRET in Client().get(path, headers={"Authorization": f"Bearer {holder}"}).text


def prove(browser, token, password=MEMBERS_CHOICE):
    return browser.post(ACCOUNT, {"earlier_token": token, **twice(password)})


def test_only_earlier_tokens_reach_it_and_the_member_is_told_why(reset, teammate):
    browser = reset()
    tokens = new_token(browser), Agent("by-the-operator", username="second").token
    assert [reads(each) for each in (browser, *tokens, teammate.token)] == [False] * 3 + [True]
    assert ACCOUNT in browser.get(PERSONAL).text.partition('id="refusal"')[2]
    assert "memsea login-link --user second" in browser.get("/", follow=True).text
    assert "All projects except personal" in browser.get(AGENTS).text
    assert not new_token(browser, covers="listed", new_projects="personal")
    with pytest.raises(CommandError, match="personal"):
        call_command("token", "create", "--agent=a", "--user=second", "--project=personal")


def test_shared_projects_do_not_lead_to_it(reset, agent):
    agent.add("Lunch is at noon", id="c", pinned=True)
    browser = reset()
    preview = browser.post("/n/default/p/kiln/preview/", {"prompt": SECRET[:-4]}).text
    assert "Lunch is at noon" in preview and SECRET not in preview
    move = {"action": "move", "card": "c@1", "target": "personal", "confirmed": 1}
    browser.post("/n/default/p/kiln/act/", move)
    assert agent.listed() == ["Lunch is at noon"]


def test_an_earlier_token_reopens_it_and_shuts_the_owner_out(reset, teammate):
    owners_browser, members_browser = reset(), Client()
    owners_token = new_token(owners_browser)
    members_browser.post("/sign-in/", {"username": "second", "password": OWNERS_CHOICE})
    assert "may know" in prove(members_browser, teammate.token, OWNERS_CHOICE).text
    assert not reads(members_browser)
    prove(members_browser, teammate.token)
    assert reads(members_browser) and reads(new_token(members_browser))
    assert not is_signed_in(owners_browser)
    assert sign_in(OWNERS_CHOICE, "second").status_code == 200

    row = Token.objects.get(agent__name="gemini", excludes_personal=True)
    members_browser.post(f"{AGENTS}tokens/{row.pk}/", {"access": "ro", "covers": "all"})
    assert not reads(owners_token)


def test_the_reset_page_takes_the_proof_too(reset, teammate):
    assert not is_signed_in(reset(earlier_token="msea_guess"))
    assert reads(reset(earlier_token=teammate.token))


def test_a_login_link_reopens_it_and_shuts_the_owner_out(reset, client):
    owners_browser = reset()
    owners_token = new_token(owners_browser)
    link, _ = login_link("--user", "second")
    assert not reads(owners_browser)
    client.get(link)
    assert [reads(each) for each in (client, owners_browser, owners_token)] == [True, False, False]
    assert sign_in(OWNERS_CHOICE, "second").status_code == 200


def test_no_other_token_is_proof(reset, agent, teammate):
    narrow = Agent("ci", username="second", projects=["kiln"]).token
    between_resets = new_token(reset())
    browser = reset()
    row = Token.objects.get(agent__name="ci")
    for scope in {"covers": "listed", "new_projects": "personal"}, {"covers": "all"}:
        browser.post(f"{AGENTS}tokens/{row.pk}/", {"access": "rw"} | scope)
        assert not reads(narrow)
    call_command("token", "revoke", teammate.token)
    for token in narrow, between_resets, new_token(browser), agent.token, teammate.token, "\0é", "":
        assert prove(browser, token).status_code == 200
        assert not reads(browser)


def test_neither_a_new_password_nor_a_new_invitation_reopens_it(reset, owner):  # noqa: F811
    browser = reset()
    browser.post(ACCOUNT, {"old_password": OWNERS_CHOICE, **twice(MEMBERS_CHOICE)})
    assert sign_in(MEMBERS_CHOICE, "second").status_code == 302
    owner.post(f"{page_of('second')}remove/")
    browser.post(invite(owner, "owner"))
    assert not reads(browser) and not reads(new_token(browser))


def test_a_password_change_under_way_does_not_outlive_the_reopening(reset, client, monkeypatch):
    owners_browser, (link, _) = reset(), login_link("--user", "second")

    def reopen_meanwhile(user, password):
        client.get(link)
        user.password = hashers.make_password(password)

    monkeypatch.setattr(User, "set_password", reopen_meanwhile)
    owners_browser.post(ACCOUNT, {"old_password": OWNERS_CHOICE, **twice("the-owners-second")})
    assert (reads(client), reads(owners_browser)) == (True, False)


def test_an_imported_token_does_not_reach_it(reset, tmp_path):
    reset()
    entry = {"namespace": "default", "agent": "a", "projects": ["personal"], "token": "t" * 32}
    (tmp_path / "tokens.json").write_text(json.dumps([entry]))
    with pytest.raises(CommandError, match="personal"):
        call_command("import_membridge", "--tokens", tmp_path / "tokens.json", "--user", "second")
    assert not reads("t" * 32)


def test_a_client_with_a_later_token_recalls_shared_cards(reset, agent, network, monkeypatch):  # noqa: F811
    agent.add("The job queue is Celery")
    monkeypatch.setenv("MEMSEA_URL", URL)
    monkeypatch.setenv("MEMSEA_TOKEN", new_token(reset()))
    found = Memory(via="test").search("kiln", {"query": "job"})
    assert texts(found["results"]) == ["The job queue is Celery"]
