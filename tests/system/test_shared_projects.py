"""Forks, submodules and tokens that are limited to a project, against a real server."""

import json
import uuid

import pytest

from tests.memsea.client.test_project import git
from tests.memsea.mcp.relay import Relay
from tests.memsea.setup.homes import person_at, script, write
from tests.system.test_doctor import configure
from tests.system.test_workspace_file import (
    add_submodule,
    add_worktree,
    call_tools,
    committed,
    fire,
    saved_in,
)

TEAMS = "Invoices go out on the 3rd"
OWN = "Invoices are drafted in the sandbox"


@pytest.fixture
def name():
    return f"shop{uuid.uuid4().hex[:8]}"


@pytest.fixture
def relay(server):
    with Relay(server.url) as relay:
        yield relay


@pytest.fixture
def person(tmp_path, relay, token):
    person = person_at(tmp_path)
    configure(person, relay.url, token)
    return person


def save(person, folder, text):
    return json.loads(person.run("add", text, "--json", cwd=folder).stdout)


def findings(person, folder):
    checks = json.loads(person.run("doctor", "--json", cwd=folder).stdout)["checks"]
    return {check["code"]: check["message"] for check in checks if "project" in check["code"]}


@pytest.fixture
def team(tmp_path, name):
    return committed(tmp_path / "team" / name, f"git@git.example.com:team/{name}.git")


@pytest.fixture
def teams_card(tmp_path, team, server, token):
    teammate = person_at(tmp_path / "teammate")
    configure(teammate, server.url, token)
    return save(teammate, team, TEAMS)


@pytest.fixture
def fork(tmp_path, name):
    folder = committed(tmp_path / "mine" / name, f"git@git.example.com:me/{name}.git")
    git(folder, "remote", "add", "upstream", f"https://git.example.com/team/{name}")
    return folder


@pytest.fixture
def submodule(tmp_path, team):
    return add_submodule(team, committed(tmp_path / "library"), "vendor/library")


@pytest.fixture(params=["fork", "submodule"])
def folder(request):
    return request.getfixturevalue(request.param)


def assert_found(person, folder, *cards):
    ids = [card["id"] for card in cards]
    outputs = [
        str(
            fire(
                person,
                folder,
                uuid.uuid4().hex,
                hook_event_name="UserPromptSubmit",
                prompt="Invoices",
            )
        ),
        person.run("search", "invoices", cwd=folder).stdout,
        person.run("list", cwd=folder).stdout,
        "".join(person.run("show", each, cwd=folder).stdout for each in ids),
        *call_tools(
            person,
            folder,
            ("search", {"query": "invoices"}),
            ("recent", {}),
            ("get_memories", {"ids": ids}),
        ),
    ]
    for card in cards:
        assert [output.count(card["text"]) for output in outputs] == [1] * len(outputs)


def test_the_shared_project_is_read_and_written_once_chosen(person, folder, teams_card, relay):
    shared, own = teams_card["project"], save(person, folder, OWN)
    assert own["project"] != shared
    assert_found(person, folder, teams_card, own)

    person.run("project", shared, cwd=folder).check_returncode()
    git(folder, "config", "user.name", "Changed")
    assert saved_in(person, add_worktree(folder, person.home.parent / "linked")) == shared
    assert shared in call_tools(person, folder, ("remember", {"body": "From a tool"}))[0]
    relay.mode = "down"
    assert_found(person, folder, teams_card, own)


def test_the_person_is_told_once_and_status_and_doctor_say_it(person, folder, teams_card):
    command = f"`memsea project {teams_card['project']}`"
    assert [command in str(fire(person, folder, each)) for each in "ab"] == [True, False]
    assert [command in person.run("add", each, cwd=folder).stderr for each in "ab"] == [True, False]
    assert command in person.run("status", cwd=folder).stdout
    assert command in findings(person, folder)["project_not_shared"]
    person.run("project", saved_in(person, folder), cwd=folder).check_returncode()
    assert not findings(person, folder)
    assert TEAMS in person.run("search", "invoices", cwd=folder).stdout


def test_nothing_is_offered_where_there_is_no_shared_project(person, fork):
    assert "systemMessage" not in fire(person, fork)
    assert person.run("add", OWN, cwd=fork).stderr == ""
    assert "memsea project" not in person.run("status", cwd=fork).stdout
    assert not findings(person, fork)


def test_a_repository_that_only_lies_in_another_reads_nothing_of_it(person, team, teams_card):
    assert TEAMS not in person.run("search", "invoices", cwd=committed(team / "scratch")).stdout


def test_a_named_project_is_read_alone(person, fork, teams_card):
    own = save(person, fork, OWN)["project"]
    assert TEAMS not in person.run("search", "invoices", "--project", own, cwd=fork).stdout


def test_own_cards_are_found_after_a_file_names_the_shared_project(person, fork, teams_card):
    own = save(person, fork, OWN)
    write(fork / ".memsea.toml", f'project = "{teams_card["project"]}"')
    found = person.run("search", "invoices", cwd=fork).stdout
    assert TEAMS in found and OWN in found
    assert "names the project" in person.run("project", own["project"], cwd=fork).stderr


def test_a_worktrees_cards_are_found_under_the_main_ones_file(person, team, tmp_path, name):
    linked = add_worktree(team, tmp_path / "linked")
    save(person, linked, OWN)
    write(team / ".memsea.toml", f'project = "{name}"')
    assert saved_in(person, linked) == name
    assert OWN in person.run("search", "invoices", cwd=linked).stdout


def test_a_card_is_superseded_in_the_project_that_is_written(person, fork, teams_card):
    old = save(person, fork, "Invoices go out on the 1st")
    arguments = {"body": TEAMS, "supersedes": [{"id": old["id"], "version": 1}]}
    reply = json.loads(call_tools(person, fork, ("remember", arguments))[0])
    assert (reply["syncStatus"], reply["memory"]["project"]) == ("synced", old["project"])


@pytest.mark.parametrize("covers", ["shared", "own"])
def test_a_token_reads_those_of_the_projects_that_it_covers(
    person, server, fork, teams_card, covers
):
    cards = {"shared": teams_card, "own": save(person, fork, OWN)}
    card = cards.pop(covers)
    configure(person, server.url, server.token("narrow", "--project", card["project"]))
    for output in str(fire(person, fork)), person.run("list", cwd=fork).stdout:
        assert card["text"] in output and next(iter(cards.values()))["text"] not in output
    assert ("project_not_covered" in findings(person, fork)) == (covers == "shared")


@pytest.mark.parametrize("is_repository", [False, True])
def test_a_token_for_the_folders_name_works_there(
    person, server, relay, tmp_path, name, is_repository
):
    folder = write(tmp_path / name.upper() / "README", "").parent
    if is_repository:
        folder = committed(tmp_path / "checkout", f"git@git.example.com:team/{name}.git")
    narrow = server.token("narrow", "--project", name)
    configure(person, relay.url, narrow)
    card = save(person, folder, TEAMS)
    assert (card["project"], card["sync_status"]) == (name, "synced")
    assert TEAMS in str(fire(person, folder))
    assert TEAMS in call_tools(person, folder, ("search", {"query": "invoices"}))[0]
    assert not findings(person, folder)
    assert name in findings(person, committed(tmp_path / "other"))["project_not_covered"]

    configure(person, relay.url, server.token("narrow"))  # a wider token strands nothing
    assert TEAMS in person.run("search", "invoices", cwd=folder).stdout

    newcomer = person_at(tmp_path / "newcomer")
    newcomer.run("login", relay.url, "--token", narrow).check_returncode()
    relay.mode = "down"
    assert save(newcomer, folder, OWN)["project"] == name


def test_a_token_for_all_projects_keeps_namesakes_apart(person, server, token, tmp_path, name):
    narrow = server.token("narrow", "--project", name)
    configure(person, server.url, token, client_tokens={"codex": narrow})
    person.run("add", TEAMS, "--project", name).check_returncode()
    north, south = (committed(tmp_path / side / name) for side in ("north", "south"))
    own = save(person, north, OWN)["project"]
    assert len({name, own, saved_in(person, south)}) == 3

    found = findings(person, north)
    assert f"the token saves in {own} and codex's token saves in {name}" in found["projects_differ"]
    assert f"also a project {name}" in found["project_namesake"]
    person.run("project", name, cwd=north).check_returncode()
    assert not findings(person, north)
    listed = person.run("list", cwd=north).stdout
    assert TEAMS in listed and OWN in listed


def test_the_hook_runs_git_only_when_its_settings_change(person, folder, teams_card, tmp_path):
    linked = add_worktree(folder, tmp_path / "linked")
    fire(person, linked)
    script(tmp_path / "bin/git", f"echo >> {tmp_path}/calls")
    person.environment["PATH"] = str(tmp_path / "bin")
    assert TEAMS in str(fire(person, linked)) and not (tmp_path / "calls").exists()
    git(folder, "config", "user.name", "Changed")
    fire(person, linked)
    assert (tmp_path / "calls").exists()
