import json

import pytest

from benchmarks.servers import Deployment
from tests.client.test_membridge_files import OldClient
from tests.membridge import draft, put_request


@pytest.fixture
def notes(tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    (folder / "2026-03-04.md").write_text("- 09:30 点火\n- Glazed\n- Fired\n", encoding="utf-8")
    (folder / "photo\x1b[2J.png").touch()
    return folder


def imported(deployment, *arguments, status=0):
    done = deployment.run("import", *map(str, arguments), "--json")
    assert done.returncode == status, done.stderr
    reply = json.loads(done.stdout)
    return [reply[name] for name in ("created", "unchanged", "skipped")]


def test_a_dry_run_an_import_and_another_after_a_forget(server, caller, project, notes):
    target = [notes, "--project", project]
    assert imported(server, *target, "--dry-run") == [3, 0, 1]
    assert caller.call(project, "cards")["results"] == []

    done = server.run("import", *map(str, target))
    assert done.stdout.splitlines() == [
        f"Skipped: {notes}/photo\\x1b[2J.png: is not Markdown, text or JSON Lines",
        f"Import into {project}: 3 created, 0 unchanged, 0 redacted, 1 skipped.",
    ]
    assert done.stderr == ""  # no progress bar without a terminal
    fired, glazed, lit = caller.call(project, "cards")["results"]
    assert [card["text"] for card in (lit, glazed, fired)] == ["09:30 点火", "Glazed", "Fired"]

    server.run("forget", glazed["id"], "--project", project)
    assert imported(server, *target) == [0, 2, 2]


def test_an_unreadable_file_fails_the_command_and_the_rest_import(server, project, notes):
    (legacy := notes / "legacy.md").write_bytes("周五开窑".encode("gbk"))
    assert imported(server, notes, "--project", project, status=1) == [3, 0, 2]
    assert imported(server, legacy, "--project", project, "--encoding", "gbk") == [1, 0, 0]


def test_a_linked_folder_takes_imported_files_for_the_same_cards(tmp_path):
    local = Deployment(tmp_path / "home")  # never started, so there is no server
    (cards := tmp_path / "memory" / "cards").mkdir(parents=True)
    (cards / "by-hand.md").write_text("The password is Qwxz77x!", encoding="utf-8")

    def ids(project):
        listed = json.loads(local.run("list", "--project", project, "--json").stdout)
        return [card["id"] for card in listed["results"]]

    assert imported(local, cards.parent, "--project", "imported") == [1, 0, 0]
    local.run("folder", str(cards.parent), "--project", "linked")
    assert ids("imported") == ids("linked")


def test_membridges_files_go_to_the_projects_that_they_name(server, caller, project, tmp_path):
    old = OldClient(tmp_path / "cache.db")
    old.queue(put_request(draft(project=project, body="Unsent")))
    old.database.close()
    assert "name their own projects" in server.run("import", tmp_path, "--project", "a").stderr
    assert imported(server, tmp_path) == [1, 0, 0]
    assert [card["text"] for card in caller.call(project, "cards")["results"]] == ["Unsent"]
