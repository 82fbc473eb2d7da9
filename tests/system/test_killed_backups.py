"""A killed backup, restore or upgrade leaves no copy of the database behind."""

import signal
import sys

import pytest

from benchmarks.servers import Caller, wait_for
from tests.system.conftest import deployment_in
from tests.system.test_backup import in_shell, succeeds

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")

# Enough that a copy takes a moment.
PAD = (
    "import os\n"
    "for key in range(40): Session.objects.create(session_key=key,"
    " session_data=os.urandom(250_000).hex(), expire_date='2100-01-01 00:00Z')"
)


@pytest.fixture
def home(tmp_path):
    with deployment_in(tmp_path / "home", MEMSEA_MODEL="off") as deployment:
        try:
            deployment.token("codex")
            in_shell(deployment, PAD)
            yield deployment
        finally:
            deployment.stop()


@pytest.fixture
def backup(home, tmp_path):
    succeeds(home, "backup", str(path := tmp_path / "memsea.zip"))
    return str(path)


def leftovers(tmp_path):
    return list(tmp_path.rglob(".memsea-scratch-*"))


def frozen_with_a_copy(home, folder, *arguments):
    process, _ = home.spawn(*arguments)
    wait_for(lambda: list(folder.glob(".memsea-scratch-*/memsea.sqlite3")), 60, pause=0.001)
    process.send_signal(signal.SIGSTOP)
    assert list(folder.glob(".memsea-scratch-*/memsea.sqlite3"))
    return process


def kill(process):
    process.kill()
    process.wait()


def test_the_next_command_removes_what_a_killed_restore_left(home, backup, tmp_path):
    kill(frozen_with_a_copy(home, home.home / "backups", "restore", backup, "--yes"))
    assert "codex" in succeeds(home, "token", "list")
    assert not leftovers(tmp_path)


def test_a_running_server_removes_what_a_killed_backup_left_anywhere(home, tmp_path):
    home.start()
    elsewhere = tmp_path / "elsewhere"
    kill(frozen_with_a_copy(home, elsewhere, "backup", str(elsewhere / "memsea.zip")))
    wait_for(lambda: not list(elsewhere.iterdir()), 60)


def test_an_upgrade_is_backed_up_and_a_killed_one_leaves_no_copy(home, tmp_path):
    succeeds(home, "manage", "migrate", "memory", "0002")
    kill(frozen_with_a_copy(home, home.home / "backups", "token", "list"))
    assert "Its backup is" in home.run("token", "list").stderr
    assert not leftovers(tmp_path)
    (backup,) = home.home.glob("backups/*")
    succeeds(home, "restore", str(backup), "--yes")


def test_a_living_restore_keeps_its_copy(home, backup, tmp_path):
    restoring = frozen_with_a_copy(home, home.home / "backups", "restore", backup, "--yes")
    succeeds(home, "token", "list")
    restoring.send_signal(signal.SIGCONT)
    assert restoring.wait(120) == 0
    assert not leftovers(tmp_path)


def test_a_copy_that_was_half_removed_goes_but_no_link_is_followed(tmp_path):
    with deployment_in(tmp_path / "home") as home:
        for folder in home.home / "backups/.memsea-scratch-a", tmp_path / "mine":
            folder.mkdir(parents=True)
            (folder / "draft").write_text("Words")
        (link := home.home / "backups/.memsea-scratch-b").symlink_to(tmp_path / "mine")
        home.token("codex")
    assert leftovers(tmp_path) == [link]
    assert [path.name for path in link.iterdir()] == ["draft"]


def test_a_killed_restore_leaves_no_forgotten_word_in_sqlites_journal(tmp_path):
    path = tmp_path / "memsea.zip"
    with deployment_in(tmp_path / "home", team=False, MEMSEA_MODEL="off") as home, home:
        caller, journal = Caller(home.url, home.token("codex")), home.home / "memsea.sqlite3-wal"
        caller.call("kiln", "cards", {"id": "secret", "text": "The secret pelican"})
        for start in range(0, 2000, 100):  # more than SQLite's cache, so that it spills
            cards = [{"text": f"{n} " + "釉" * 2000} for n in range(start, start + 100)]
            caller.call("ferry", "bulk", {"cards": cards})
        succeeds(home, "backup", str(path))
        caller.send("DELETE", "/api/v1/projects/kiln/cards/secret/?expected_version=1")
        restoring, _ = home.spawn("restore", str(path), "--yes")
        wait_for(lambda: b"secret pelican" in journal.read_bytes(), 120, pause=0.001)
        kill(restoring)
        wait_for(lambda: b"secret pelican" not in journal.read_bytes(), 60)
        assert b"secret pelican" not in (home.home / "memsea.sqlite3").read_bytes()
