"""Gives people and their clients tokens for one real server."""

import json
import stat

import pytest

from tests.memsea.setup.homes import contents, person_at, write

UNUSED_URL = "https://memory.example.com"


@pytest.fixture
def person(tmp_path):
    return person_at(tmp_path)


def saved(person):
    return json.loads((person.home / "client.json").read_bytes())


def test_a_token_is_saved_only_once_the_server_accepts_it(person, server, token):
    for arguments, piped, cause in [
        ([], "", "No server is saved"),
        ([server.url], "", "No token was given"),
        ([server.url], "wrong\n", "token"),
        (["http://memory.example.com"], token, "unencrypted"),
    ]:
        refused = person.run("login", *arguments, input=piped)
        assert refused.returncode == 1 and cause in refused.stderr
    assert not contents(person.home)

    done = person.run("login", f"{server.url}/", input=f"\ufeff{token}\r\n")
    assert "as the agent codex" in done.stdout and token not in done.stdout
    assert saved(person) == {"url": server.url, "token": token}
    assert stat.S_IMODE((person.home / "client.json").stat().st_mode) == 0o600


def test_nothing_of_another_server_is_carried_over(person, server, token):
    earlier = {"url": UNUSED_URL, "token": "old", "local": True, "ca_file": "/old.pem"}
    earlier |= {"client_tokens": {"gemini": "old"}, "cache_ttl": 5}
    write(person.home / "client.json", json.dumps(earlier))
    assert "No token was given" in person.run("login", server.url).stderr
    assert "tokens of gemini" in person.run("login", server.url, "--token", token).stdout
    assert saved(person) == {"url": server.url, "token": token, "cache_ttl": 5}


def test_local_cards_are_uploaded_only_with_consent(person, server, token, caller, project):
    person.run("add", "Saved before there was a server", "--project", project).check_returncode()
    reader = server.token("reader", "--access", "ro")
    assert "read-only" in person.run("login", server.url, "--upload", input=reader).stderr

    listed = person.run("login", server.url, input=token).stdout
    assert "Saved before there was a server" in listed and "memsea login --upload" in listed
    assert caller.call(project, "cards")["results"] == []

    assert "Uploaded: 1" in person.run("login", "--upload").stdout
    assert "without a server" not in person.run("login", "--upload").stdout
    cards = caller.call(project, "cards")["results"]
    assert [card["text"] for card in cards] == ["Saved before there was a server"]


def test_a_clients_token_stays_out_of_its_files(person, tmp_path, server, token):
    assert "needs a server" in person.run("connect", "gemini", "--token", token).stderr
    person.run("login", server.url, input=token).check_returncode()
    assert "--token" in person.run("connect", "gemini", "--own-token").stderr
    assert person.run("connect", "gemini", "--token", "wrong").returncode == 1
    assert not (tmp_path / ".gemini").exists()

    own = server.token("gemini")
    assert "the agent gemini" in person.run("connect", "gemini", "--token", "-", input=own).stdout
    holders = [name for name, content in contents(tmp_path).items() if own.encode() in content]
    assert holders == [".memsea/client.json"]
    person.run("disconnect", "gemini").check_returncode()
    assert saved(person)["client_tokens"] == {}


def test_the_local_server_issues_a_client_one_token(person):
    with person:
        assert "the agent cursor" in person.run("connect", "cursor", "--own-token").stdout
        first = saved(person)["client_tokens"]
        person.run("connect", "cursor", "--own-token").check_returncode()
    assert saved(person)["client_tokens"] == first
    assert first["cursor"] != saved(person)["token"]
