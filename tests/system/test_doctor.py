import json
import socket

import pytest

from tests.memsea.setup.homes import contents, person_at, write


@pytest.fixture
def person(tmp_path):
    return person_at(tmp_path)


def configure(person, url, token, **more):
    path = write(person.home / "client.json", json.dumps({"url": url, "token": token} | more))
    path.chmod(0o600)
    return path


def findings(person):
    """Each code's status. Every run also shows that doctor changes nothing and names the fixes."""
    before = contents(person.home.parent)
    done = person.run("doctor", "--json")
    report = json.loads(done.stdout)
    assert contents(person.home.parent) == before
    assert all(check["fix"] for check in report["checks"] if check["status"] != "ok")
    statuses = {check["code"]: check["status"] for check in report["checks"]}
    assert done.returncode == ("error" in statuses.values()) == (not report["ok"])
    return statuses


def test_a_new_installation_has_warnings_only(person):
    assert findings(person) == {
        "not_configured": "warning",
        "permissions": "ok",
        "queue": "ok",
        "no_clients": "warning",
    }


def test_a_working_set_up(person, server, token):
    configure(person, server.url, token)
    person.run("connect", "codex").check_returncode()
    assert findings(person)["hook_never_ran"] == "warning"
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(person.home.parent)}
    person.run("hook", "codex", input=json.dumps(event))
    codes = "configuration server semantic identity access permissions queue client hook"
    assert findings(person) == dict.fromkeys(codes.split(), "ok")
    text = person.run("doctor").stdout
    assert "The hook of codex last ran just now" in text and token not in text


def test_each_token_is_checked(person, server, project):
    narrow = server.token("reader", "--access", "ro", "--project", project)
    configure(person, server.url, narrow, client_tokens={"gemini": "revoked"})
    expected = {"read_only": "warning", "personal_not_covered": "warning", "token_refused": "error"}
    assert findings(person).items() >= expected.items()


def test_an_outage_and_what_waits_behind_it(person):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        configure(person, f"http://127.0.0.1:{closed.getsockname()[1]}", "token")
        person.run("add", "Saved offline", "--project", "kiln")
        person.run("hook", "gemini", input=json.dumps({"hook_event_name": "SessionStart"}))
        expected = {"server_unreachable": "error", "queue_pending": "warning"}
        assert findings(person).items() >= (expected | {"hook_failed": "warning"}).items()
    (person.home / "client.json").unlink()
    assert findings(person)["queue_stranded"] == "warning"


def test_broken_files_are_named(person, tmp_path):
    write(person.home / "client.json", "{").chmod(0o644)
    person.home.chmod(0o755)
    gone = {"command": str(tmp_path / "gone" / "memsea"), "args": ["mcp"]}
    write(tmp_path / ".cursor/mcp.json", json.dumps({"mcpServers": {"memsea": gone}}))
    write(tmp_path / ".codex/config.toml", "[")
    elsewhere = person.environment | {"MEMSEA_HOME": str(tmp_path / "elsewhere")}
    person.run("connect", "claude-desktop", env=elsewhere).check_returncode()
    assert findings(person) == {
        "configuration_invalid": "error",
        "files_not_private": "error",
        "queue": "ok",
        "client_program_missing": "error",
        "client_unreadable": "warning",
        "client_other_home": "warning",
    }


@pytest.mark.parametrize(
    ("client", "file", "event"),
    [
        ("cursor", ".cursor/hooks.json", "preCompact"),
        ("vscode", ".copilot/hooks/memsea.json", "PreCompact"),
    ],
)
def test_connecting_again_adds_a_missing_compaction_hook(person, tmp_path, client, file, event):
    person.run("connect", client).check_returncode()
    settings = json.loads((tmp_path / file).read_text())
    del settings["hooks"][event]
    write(tmp_path / file, json.dumps(settings))
    assert findings(person)["hook_missing"] == "warning"
    person.run("connect", client).check_returncode()
    assert "hook_missing" not in findings(person)

    person.run("add", "Never push to main", "--pin", cwd=tmp_path).check_returncode()
    events = [{"prompt": "ok"}, {"prompt": "ok"}, {"hook_event_name": event}, {"prompt": "ok"}]
    inputs = (json.dumps(each | {"session_id": "s", "cwd": str(tmp_path)}) for each in events)
    sent = ["Never push" in person.run("hook", client, input=each).stdout for each in inputs]
    assert sent == [True, False, False, True]
