"""Real processes keeping a real folder in step."""

import json
import subprocess

import pytest

from benchmarks.servers import MEMSEA, Caller, Deployment, wait_for
from tests.system.conftest import deployment_in


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with deployment_in(tmp_path_factory.mktemp("home"), MEMSEA_MODEL="off") as server, server:
        yield server


@pytest.fixture(scope="module")
def token(server):
    return server.token("files")


@pytest.mark.parametrize("syncer", ["serve", "mcp", "watch"])
def test_a_running_process_keeps_a_linked_folder_in_step(server, token, project, tmp_path, syncer):
    settings = {"MEMSEA_URL": server.url, "MEMSEA_TOKEN": token}
    machine = server if syncer == "serve" else Deployment(tmp_path / "home", **settings)
    caller, root = Caller(server.url, token), tmp_path / "笔记 (2)"
    plain_locale = machine.environment | {"LC_ALL": "C", "PYTHONUTF8": "0"}
    linked = machine.run("folder", str(root), "--project", project, env=plain_locale)
    assert linked.stdout == f"{root / 'cards'} ({project}): Nothing changed.\n"
    command = {"serve": ["status"], "mcp": ["mcp"], "watch": ["folder", root, "--watch"]}[syncer]
    options = {"env": machine.environment, "cwd": tmp_path, "stdin": subprocess.PIPE}
    with subprocess.Popen([MEMSEA, *command], **options) as process:
        try:
            (root / "cards/mine.md").write_text("From a file")
            caller.call(project, "cards", {"id": "theirs", "text": "From an agent"})
            wait_for((root / "cards/theirs.md").exists, 30)
            wait_for(lambda: caller.call(project, "stats")["cards"] == 2, 30)
        finally:
            process.terminate()


def test_a_stop_shows_in_status_and_doctor_until_it_is_answered(tmp_path):
    machine, root = Deployment(tmp_path / "home", MEMSEA_PROJECT="kiln"), tmp_path / "notes"
    machine.run("add", "Local", "--id", "a")
    assert "1 file written" in machine.run("folder", str(root)).stdout
    root.rename(tmp_path / "moved")
    assert machine.run("folder", str(root)).returncode == 1
    assert "cards is missing" in machine.run("status").stdout
    checks = json.loads(machine.run("doctor", "--json", env=no_clients(machine)).stdout)["checks"]
    assert "folder_stopped" in [check["code"] for check in checks]
    assert machine.run("folder", str(root), "--missing", "restore").returncode == 0
    assert (root / "cards/a.md").exists()
    assert str(root) in machine.run("folder", "--list").stdout
    machine.run("folder", str(root), "--unlink")
    assert machine.run("folder", "--list").stdout == "No folder is linked.\n"


def no_clients(machine):
    return {"HOME": str(machine.home), "MEMSEA_HOME": str(machine.home)}
