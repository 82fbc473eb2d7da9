import json

import pytest

from benchmarks.servers import Caller, Deployment, wait_for
from tests.membridge import draft, put_request
from tests.memsea.importers.test_membridge_files import OldClient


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
    (notes / "legacy.md").write_bytes("周五开窑".encode("gbk"))
    assert imported(server, notes, "--project", project, status=1) == [3, 0, 2]
    assert imported(server, notes, "--project", project, "--encoding", "gbk") == [1, 3, 1]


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


def test_a_database_among_notes_does_not_keep_them_out(notes, tmp_path):
    OldClient(notes / "mail.db").database.close()
    assert imported(Deployment(tmp_path / "home"), notes, "--project", "kiln") == [3, 0, 2]


def test_an_export_rebuilds_the_project_on_an_empty_server_and_back(server, project, tmp_path):
    """With a team deployment as `server`, this goes from MySQL to SQLite and back."""
    caller = Caller(server.url, server.token("claude"))
    route = f"/api/v1/projects/{project}/cards"
    for card in [
        {"id": "pinned", "text": "每晚备份 🦀", "pinned": True, "tags": ["运维", "Ops"]},
        {"id": "expired", "text": "The freeze", "expires_at": "2020-01-01T00:00:00.123456Z"},
        {"id": "old", "text": "We build with Gradle"},
        {"id": "new", "text": "We build with Bazel", "supersedes": [{"id": "old", "version": 1}]},
        {"id": "copy-1", "text": "Invoices go out on the third", "tags": ["a"]},
        {"id": "copy-2", "text": "Invoices go out on the third", "tags": ["b"]},
        {"id": "gone", "text": "The vault is under the stairs"},
    ]:
        caller.call(project, "cards", card)
    caller.send("PATCH", f"{route}/pinned/", {"expected_version": 1, "title": "Backups"})
    caller.send("DELETE", f"{route}/gone/?expected_version=1")
    job = caller.call(project, "consolidate", {})["job"]
    wait_for(lambda: caller.send("GET", job).body["state"] == "done", 60)

    def exported(deployment, name):
        path = tmp_path / "export.jsonl"
        assert deployment.run("export", str(path), "--project", name).returncode == 0
        return path, path.read_bytes()

    path, original = exported(server, project)
    actions = {json.loads(line).get("action") for line in original.splitlines()}
    assert {"edit", "supersede", "merge"} <= actions
    assert b"stairs" not in original

    with Deployment(tmp_path / "empty", MEMSEA_MODEL="off") as sqlite:
        for target in sqlite, server:
            for counted in [7, 0, 0], [0, 7, 0]:
                assert imported(target, path, "--project", f"{project}-copy") == counted
            assert exported(target, f"{project}-copy")[1] == original

    # The merge still binds: a forget reaches the copy too.
    kept = next(card for card in caller.call(project, "cards")["results"] if "copy" in card["id"])
    server.run("forget", kept["id"], "--project", f"{project}-copy")
    assert b"Invoices" not in exported(server, f"{project}-copy")[1]


def test_membridges_files_go_to_the_projects_that_they_name(server, caller, project, tmp_path):
    old = OldClient(tmp_path / "cache.db")
    old.queue(put_request(draft(project=project, body="Unsent")))
    old.database.close()
    assert "name their own projects" in server.run("import", tmp_path, "--project", "a").stderr
    assert imported(server, tmp_path) == [1, 0, 0]
    assert [card["text"] for card in caller.call(project, "cards")["results"]] == ["Unsent"]
