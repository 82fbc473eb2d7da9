"""`.memsea.toml`, as the command line, the hook, the MCP tools and capture follow it."""

import json
import shutil

import anyio
import pytest
from mcp import Client, StdioServerParameters

from benchmarks.servers import MEMSEA
from tests.memsea.capture.lines import append, said
from tests.memsea.client.test_project import git, repository
from tests.memsea.setup.homes import person_at, write

RULE = "Never push to main"


def committed(folder, remote=None):
    git(repository(folder, remote), "commit", "--allow-empty", "-m", "start")
    return folder


def add_submodule(parent, source, path):
    git(parent, "-c", "protocol.file.allow=always", "submodule", "add", str(source), path)
    git(parent, "commit", "-m", "add a submodule")
    return parent / path


def add_worktree(main, folder):
    git(main, "worktree", "add", "--detach", str(folder))
    return folder


def fire(person, folder, session="s1", **fields):
    event = {"hook_event_name": "SessionStart", "session_id": session, "cwd": str(folder)} | fields
    done = person.run("hook", "claude-code", input=json.dumps(event))
    assert done.returncode == 0
    return json.loads(done.stdout or "{}")


def call_tools(person, folder, *calls):
    server = StdioServerParameters(command=MEMSEA, args=["mcp"], cwd=folder, env=person.environment)

    async def call():
        async with Client(server) as client:
            return [(await client.call_tool(*each)).content[0].text for each in calls]

    return anyio.run(call)


def chat_in(tmp_path, folder):
    return append(tmp_path / ".claude/projects/p/s1.jsonl", said("Private", cwd=str(folder)))


def capture(person):
    return json.loads(person.run("capture", "--json").stdout)


def saved_in(person, folder):
    return json.loads(person.run("add", "A note", "--json", cwd=folder).stdout)["project"]


@pytest.fixture
def person(tmp_path):
    person = person_at(tmp_path)
    person.run("add", RULE, "--pin", "--project", "personal").check_returncode()
    return person


@pytest.fixture
def main(tmp_path):
    return committed(tmp_path / "work/shop")


@pytest.fixture
def linked(main, tmp_path):
    return add_worktree(main, tmp_path / "trees/feature")


def test_the_main_worktrees_file_switches_a_linked_one_off(person, main, linked, tmp_path):
    folder = write(linked / "src/README", "").parent
    assert RULE in str(fire(person, folder, "earlier"))
    write(main / ".memsea.toml", "enabled = false")
    assert "switches memory off" in person.run("add", "x", cwd=folder).stderr
    assert "memory_off" in call_tools(person, folder, ("remember", {"body": "x"}))[0]
    assert fire(person, folder, "other") == {}
    chat_in(tmp_path, folder)
    assert (capture(person)["left_out"], capture(person)["created"]) == (1, 0)


@pytest.mark.parametrize("place", ["work", "work/shop", "work/shop/src", "trees"])
@pytest.mark.parametrize("nearer", ["enabled = true", 'project = "kiln"'])
def test_no_nearer_file_switches_memory_on_again(person, linked, tmp_path, place, nearer):
    write(tmp_path / place / ".memsea.toml", "enabled = false")
    assert fire(person, write(linked / "src/.memsea.toml", nearer).parent) == {}


def test_submodules_and_their_worktrees_are_switched_off_too(person, main, tmp_path):
    submodule = add_submodule(main, committed(tmp_path / "source"), "libs/#1 库")
    of_submodule = add_worktree(submodule, tmp_path / "trees/library")
    linked = add_worktree(main, tmp_path / "trees/feature")
    git(linked, "-c", "protocol.file.allow=always", "submodule", "update", "--init")
    folders = submodule, of_submodule, linked / "libs/#1 库"
    assert all(RULE in str(fire(person, folder)) for folder in folders)
    for holder in main, submodule:
        setting = write(holder / ".memsea.toml", "enabled = false")
        assert [fire(person, folder) for folder in folders] == [{}] * 3
        setting.unlink()


def test_the_main_worktrees_project_applies_unless_a_nearer_file_names_one(
    person, main, linked, tmp_path
):
    write(tmp_path / ".memsea.toml", 'project = "everything"')
    write(main / ".memsea.toml", 'project = "shop"')
    write(main / "docs/.memsea.toml", 'project = "manual"')
    for name in "docs", "src":
        (linked / name).mkdir()
    assert [saved_in(person, linked / name) for name in ("src", "docs")] == ["shop", "manual"]
    write(linked / ".memsea.toml", 'project = "trial"')
    assert saved_in(person, linked / "src") == "trial"


@pytest.mark.parametrize(
    ("content", "key"),
    [
        ("enable = false", "enable"),
        ('project = "kiln"\nEnabled = false', "Enabled"),
        ("[memsea]\nenabled = false", "memsea"),
        ('url = "https://elsewhere.example"', "url"),
    ],
)
def test_an_unknown_key_is_named_and_nothing_is_saved(person, tmp_path, content, key):
    write(tmp_path / "shop/.memsea.toml", content)
    folder = write(tmp_path / "shop/src/.memsea.toml", 'project = "kiln"\nenabled = true').parent
    named = f"unknown key: '{key}'"
    for options in [], ["--project", "kiln"]:
        done = person.run("add", "x", *options, cwd=folder)
        assert done.returncode == 1 and named in done.stderr
    assert named in call_tools(person, folder, ("remember", {"body": "x", "project": "kiln"}))[0]
    assert named in (output := fire(person, folder)).pop("systemMessage") and not output

    event = {"hook_event_name": "Stop", "transcript_path": str(chat_in(tmp_path, folder))}
    person.run("hook", "claude-code", "--capture", input=json.dumps(event))
    assert named in capture(person)["problems"][0]["reason"]
    assert json.loads(person.run("status", "--json").stdout)["local_cards"] == 1


@pytest.mark.parametrize("content", ["enabled = false", "enable = false"])
def test_chat_stays_out_when_its_worktree_is_removed_before_a_capture(
    person, main, linked, tmp_path, content
):
    write(main / ".memsea.toml", content)
    fire(person, linked)
    chat_in(tmp_path, linked)
    shutil.rmtree(linked)
    report = capture(person)
    assert (report["left_out"], report["created"]) == (1, 0)


@pytest.mark.parametrize(("content", "created"), [("enabled = false", 0), ('projct = "kiln"', 1)])
def test_chat_is_captured_after_a_correction_but_not_after_switching_on(
    person, main, tmp_path, content, created
):
    setting = write(main / ".memsea.toml", content)
    fire(person, main)
    chat_in(tmp_path, main)
    setting.unlink()
    assert RULE in str(fire(person, main))
    assert capture(person)["created"] == created
