"""Several clients on one machine, each with the token that was meant for it."""

import asyncio
import html
import json
import os
import re
import shlex
import subprocess
import uuid
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener

import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from benchmarks.servers import MEMSEA
from tests.memsea.setup.homes import person_at


@pytest.fixture
def person(tmp_path):
    return person_at(tmp_path)


def saved(person):
    return json.loads((person.home / "client.json").read_bytes())


def follow_new_token_page(person, server, url, **form):
    browser = build_opener(HTTPCookieProcessor())
    link = server.run("login-link", "--user", "admin").stdout.strip()
    browser.open(link.replace(server.url, url)).close()
    with browser.open(f"{url}/n/default/agents/") as page:
        csrf = re.search(r'name="csrfmiddlewaretoken" value="(.*?)"', page.read().decode())[1]
    form |= {"csrfmiddlewaretoken": csrf, "once": uuid.uuid4().hex}
    with browser.open(page.url, urlencode(form).encode()) as page:
        steps = re.findall(r'class="command">\s*<code>(.*?)</code>', page.read().decode())
    login, secret, connect = map(html.unescape, steps)
    for command in login, connect:
        done = person.run(*shlex.split(command)[1:], input=secret)
        assert done.returncode == 0, done.stderr


async def remember(person, client, project):
    """Through the program that `connect` puts in the client's settings."""
    arguments = ["mcp", "--client", client]
    program = StdioServerParameters(command=str(MEMSEA), args=arguments, env=person.environment)
    async with stdio_client(program) as streams, ClientSession(*streams) as session:
        await session.initialize()
        await session.call_tool("remember", {"body": f"From {client}", "project": project})


def give_two_tokens(person, server, url, project):
    one_project = {"access": "rw", "covers": "listed", "new_projects": project}
    follow_new_token_page(person, server, url, agent="codex", **one_project)
    follow_new_token_page(person, server, url, agent="gemini-reader", access="ro", covers="all")
    for client in "codex", "gemini":
        asyncio.run(remember(person, client, project))
    cards = json.loads(person.run("list", "--project", project, "--json").stdout)["results"]
    assert [(card["text"], card["author"]) for card in cards] == [("From codex", "codex")]


def test_the_page_gives_each_client_its_own_token(person, server, project):
    give_two_tokens(person, server, server.url, project)


def test_the_page_leaves_the_local_token_alone(person, project):
    with person:
        before = saved(person)
        give_two_tokens(person, person, person.url.replace("127.0.0.1", "localhost"), project)
    assert saved(person) | {"client_tokens": {}} == before


def test_a_client_does_not_get_the_shells_token(person, server, token):
    person.environment["MEMSEA_TOKEN"] = token
    own = server.token("gemini")
    person.run("login", server.url, "--client", "gemini", input=own).check_returncode()
    assert saved(person)["client_tokens"] == {"gemini": own}


@pytest.fixture
def connected(person, server):
    """Cursor uses the shared token."""
    person.run("login", server.url, input=server.token("laptop")).check_returncode()
    person.run("connect", "cursor").check_returncode()
    return person


@pytest.mark.parametrize(
    ("other", "consent"), [(["other"], "--replace"), (["laptop", "--access", "ro"], "--yes")]
)
def test_a_script_must_agree_to_change_a_clients_identity(connected, server, other, consent):
    before, token = saved(connected), server.token(*other)
    refused = connected.run("login", server.url, input=token)
    assert refused.returncode == 1 and re.search("cursor.*--client.*--replace", refused.stderr)
    assert saved(connected) == before
    connected.run("login", server.url, consent, input=token).check_returncode()
    assert saved(connected)["token"] == token


def test_a_script_renews_a_token_unasked(connected, server):
    connected.run("login", server.url, input=server.token("laptop")).check_returncode()
    server.run("token", "revoke", saved(connected)["token"]).check_returncode()
    assert "agent other" in connected.run("login", server.url, input=server.token("other")).stdout


def test_a_clients_token_for_another_server_does_not_move_the_others(connected, server, token):
    elsewhere = saved(connected) | {"url": "https://memory.example.com"}
    (connected.home / "client.json").write_text(json.dumps(elsewhere))
    refused = connected.run("login", server.url, "--client", "codex", input=token)
    assert "cursor" in refused.stderr and saved(connected) == elsewhere


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
@pytest.mark.parametrize("answer", ["y", "n"])
def test_a_person_is_asked(connected, server, token, answer):
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    command = [MEMSEA, "login", server.url, "--token", token]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    subprocess.run(command, env=connected.environment, timeout=120, **streams)
    os.close(terminal)
    with os.fdopen(keyboard, "rb", buffering=0) as screen:
        assert b"cursor" in screen.read(4096)
    assert (saved(connected)["token"] == token) == (answer == "y")
